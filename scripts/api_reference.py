"""Write docs/api.md from the docstrings: python scripts/api_reference.py"""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import NoneType
from typing import Any, Union, get_args, get_origin

import threadtopics
from threadtopics.api.keywords import FitKeywords, ModelKeywords, ReadKeywords, keywords_of

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
INTRODUCTION = """# Python reference

This page is made from the docstrings by `python scripts/api_reference.py`, and the tests run its
examples. In them, `posts.csv` is the made-up forum that `threadtopics demo --csv posts.csv` writes,
and `study` is a rating study of `run` to which one rater has replied.

```python
import numpy as np
import polars as pl

import threadtopics

posts = pl.read_csv("posts.csv")
run = threadtopics.demo("run")
model = threadtopics.ThreadTopics(6).fit(posts)
```
"""
RESULTS = {
    "threadtopics.api.results": None,
    "threadtopics.api.run.contents": ["ProbabilityBlock"],
    "threadtopics.workflows.studies.coding": ["ToCode"],
    "threadtopics.analysis.coding.context": ["MessageToCode"],
    "threadtopics.studies.choices": ["Choice"],
    "threadtopics.api.run.reading": ["FoundMessages"],
    "threadtopics.workflows.compare": ["Comparison"],
    "threadtopics.workflows.export": ["Exported"],
}


def public_names() -> Iterator[tuple[str, Any]]:
    """Each public function and class, and after a class its own methods and properties."""
    for name in threadtopics.__all__:
        value = getattr(threadtopics, name)
        yield name, value
        if inspect.isclass(value):
            for owner in reversed(value.__mro__):
                if owner.__module__.startswith("threadtopics."):
                    for member, defined in vars(owner).items():
                        if member[0] != "_" and _is_for_users(defined):
                            yield f"{name}.{member}", defined


def result_types() -> Iterator[type]:
    for module, names in RESULTS.items():
        for name, value in vars(import_module(module)).items():
            if name in names if names else inspect.isclass(value) and value.__module__ == module:
                yield value


def _is_for_users(member: Any) -> bool:
    return not (member.__doc__ or "").startswith("Internal")


def reference() -> str:
    parts, groups = [INTRODUCTION], {}
    for name, value in public_names():
        parts.append(f"{'###' if '.' in name else '##'} {name}\n")
        called = value.__init__ if inspect.isclass(value) else value
        if inspect.isfunction(called) and (called is value or hasattr(called, "__wrapped__")):
            parts.append(f"```python\n{_signature(name, inspect.unwrap(called))}\n```\n")
        parts.append(_markdown(inspect.cleandoc(inspect.unwrap(value).__doc__ or "")))
        if shared := _groups_of(inspect.unwrap(called)):
            groups |= dict.fromkeys(shared)
            links = (f"[{group.__name__}](#{group.__name__.lower()})" for group in shared)
            parts.append(f"Its options are the {' and the '.join(links)}.\n")
    for group in groups:
        rows = (
            f"| `{name}` | `{_plain(kind).replace('|', 'or')}` | `{about.default}` | {about.help} |"
            for name, kind, about in keywords_of(group)
        )
        table = "\n".join(["| option | type | default | meaning |", "|---|---|---|---|", *rows])
        parts.append(f"## {group.__name__}\n\n{group.__doc__}\n\n{table}\n")
    parts.append("## Results\n\nThose that are dictionaries are indexed by key: `scores['nmi']`.\n")
    for result in result_types():
        fields = (
            f"{name}: {_plain(kind)}" for name, kind in inspect.get_annotations(result).items()
        )
        listing = "\n".join(["```python", *fields, "```\n"])
        kind = " (a dictionary)" if issubclass(result, dict) else ""
        parts.append(f"### {result.__name__}{kind}\n\n{inspect.getdoc(result)}\n\n{listing}")
    return "\n".join(parts)


def _groups_of(function: Any) -> list[type]:
    if not (unpacked := get_args(getattr(function, "__annotations__", {}).get("options"))):
        return []
    return [ModelKeywords, ReadKeywords] if unpacked[0] is FitKeywords else [unpacked[0]]


def _plain(kind: Any) -> str:
    """A type without its modules, as Python's versions spell those differently."""
    if get_origin(kind) is Union:
        return " | ".join("None" if each is NoneType else _plain(each) for each in get_args(kind))
    written = kind if isinstance(kind, str) else inspect.formatannotation(kind)
    return re.sub(r"(\w+\.)+", "", written).replace("'", '"')


def _signature(name: str, function: Any) -> str:
    """As the source has it, so that types keep their short names."""
    source = inspect.cleandoc("\n" + inspect.getsource(function))
    header = re.search(r"def \w+(\(.*?\) -> .*?):\n", source, re.DOTALL)
    assert header, f"{name} has no return type"
    return name + re.sub(r"\bself(, |,\n +|(?=\)))", "", header[1])


def _markdown(docstring: str) -> str:
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        if paragraph.startswith(">>>"):
            paragraph = f"```pycon\n{paragraph}\n```"
        elif paragraph.startswith("Args:"):
            items = re.sub(r"(?m)^    (\w+):", r"- `\1`:", paragraph.removeprefix("Args:\n"))
            paragraph = re.sub(r"(?m)^ +", "  ", items)
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
