"""Write docs/commands.md from the commands' help: python scripts/command_reference.py"""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from threadtopics.api.keywords import ModelKeywords, ReadKeywords
from threadtopics.cli import app

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
INTRODUCTION = """# Command reference

This page is made from the commands' own help by `python scripts/command_reference.py`.

Every command takes `--help`, and `--json` to print its result as JSON. Results go to standard
output, while progress, warnings and errors go to standard error. After an error, the exit code is
not 0. Each command has [a twin in Python](api.md).
"""
SHARED = {"Reading options": ReadKeywords, "Model options": ModelKeywords}


def commands(group: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path}{name} ")
        else:
            yield path + name, command


def reference() -> str:
    parts, shared = [INTRODUCTION], {}
    for name, command in commands(app):
        own = {each.name: each for each in command.params}
        del own["as_json"]
        arguments = [_spelling(each) for each in own.values() if isinstance(each, click.Argument)]
        usage = " ".join(["threadtopics", name, *arguments])
        parts += [f"## {name}\n", f"```text\n{usage}\n```\n", f"{inspect.cleandoc(command.help)}\n"]
        links = []
        for title, group in SHARED.items():
            if group.__annotations__.keys() <= own.keys():
                shared[title] = [own.pop(keyword) for keyword in group.__annotations__]
                links.append(f"[{title.lower()}](#{title.lower().replace(' ', '-')})")
        if own:
            parts.append(_table(list(own.values())))
        if links:
            parts.append(f"It also takes the {' and the '.join(links)}.\n")
    for title, group in SHARED.items():
        parts += [f"## {title}\n", f"{group.__doc__}\n", _table(shared[title])]
    return "\n".join(parts)


def _table(parameters: list[Any]) -> str:
    rows = ["| Argument or option | Default | Meaning |", "|---|---|---|"]
    for each in parameters:
        default = "required" if each.required else ""
        value = each.to_info_dict()["default"]
        if value not in (None, "") and not isinstance(value, bool):
            default = f"`{value}`"
        rows.append(f"| `{_spelling(each).replace('|', ' or ')}` | {default} | {each.help or ''} |")
    return "\n".join(rows) + "\n"


def _spelling(parameter: Any) -> str:
    if isinstance(parameter, click.Argument):
        return parameter.human_readable_name
    flags = ", ".join(sorted(parameter.opts + parameter.secondary_opts, key=len))
    if parameter.is_flag:
        return flags
    return f"{flags} {'VALUE' if parameter.metavar.startswith('<') else parameter.metavar}"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
