"""Arguments and options that several commands share."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import argument, option

import threadtopics
from threadtopics.api.keywords import About, keywords_of
from threadtopics.errors import SettingError, flag_of

if TYPE_CHECKING:
    from threadtopics.api.run import ByTheme, Run

Callback = Callable[..., None]
Decorator = Callable[[Callback], Callback]


class GivenPath(str):
    """An input as it was typed, which the API must never take for the text of a message."""

    def __fspath__(self) -> str:
        return str(self)


class OrderedGroup(click.Group):
    """Its help lists the commands in the order of a study, not of the alphabet."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


PATH = click.Path(path_type=Path)

inputs_argument = partial(
    argument,
    "inputs",
    type=GivenPath,
    nargs=-1,
    metavar="INPUT...",
    help="Files, folders, zip archives, globs, or - for stdin.",
)
output_option = partial(
    option, "--output", "-o", type=PATH, metavar="<path>", help="Where to write the result."
)
run_argument = argument("run", type=PATH, help="A run folder.")
json_option = option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
force_option = option(
    "--force", is_flag=True, help="Replace a run even if it has renames or merges."
)
seed_option = option(
    "--seed", default=0, metavar="<int>", help="The same input and seed give the same result."
)
jobs_option = option(
    "--jobs",
    type=int,
    metavar="<int>",
    help="Cores to use. All by default; no effect on the result.",
)
scheduler_option = option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
level_option = option(
    "--level", default="topic", metavar="topic|theme", help="Work by topic, or by broader theme."
)
baseline_option = option(
    "--baseline", metavar="GROUP", help="The group that the others are compared with."
)
weight_option = option(
    "--weight",
    default="message",
    metavar="NAME",
    help="What counts once: message, thread or author.",
)


def load_at(run: Path, level: str) -> "Run | ByTheme":
    level = level.lower().removesuffix("s")
    if level not in ("topic", "theme"):
        raise SettingError(f"Set --level to topic or theme, not '{level}'.")
    opened = threadtopics.load(run)
    return opened.by_theme() if level == "theme" else opened


def with_options(group: type) -> Decorator:
    """Give a command a flag for each keyword of a group, and pass them to its `**options`."""

    def decorate(command: Callback) -> Callback:
        for name, _, about in reversed(list(keywords_of(group))):
            command = _keyword_option(name, about)(command)
        return command

    return decorate


def _keyword_option(name: str, about: About) -> Decorator:
    flag, told = flag_of(name), about.help
    settings: dict[str, Any]
    if about.default is True:
        flag, told = f"--no-{flag[2:]}", f"Do not {told[0].lower()}{told[1:]}"
        settings = {"is_flag": True, "callback": lambda _, __, given: not given}
    elif about.metavar is None:
        settings = {"is_flag": True}
    elif parse := _PARSERS.get(about.metavar):
        settings = {
            "multiple": True,
            "callback": lambda _, __, given: parse(given) if given else None,
        }
    else:
        settings = {"type": _TYPES.get(about.metavar, str), "default": about.default}
    return option(flag, name, metavar=about.metavar, help=told, **settings)


def comma_list(values: Iterable[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


def _name_and_value(setting: str) -> tuple[str, Any]:
    name, _, value = setting.partition("=")
    if not value:
        raise SettingError(f"Write --set as NAME=VALUE, not '{setting}'.")
    try:
        return name.replace("-", "_"), json.loads(value.lower())
    except ValueError:
        return name.replace("-", "_"), value


# By metavar: the type of a flag's value, or else how the values of a repeatable flag are read.
_TYPES = {"N": int, "X": float, "FILE": PATH}
_PARSERS: dict[str, Callable[[Iterable[str]], Any]] = {
    "A,B": comma_list,
    "A,B|none": lambda codes: [
        code for code in map(str.lower, comma_list(codes)) if code != "none"
    ],
    "COLUMN=VALUE": list,
    "NAME=VALUE": lambda settings: dict(map(_name_and_value, settings)),
}
