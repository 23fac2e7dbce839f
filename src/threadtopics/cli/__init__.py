"""The command line. It parses, calls the Python API and prints."""

import logging
import os
import sys
from collections import UserDict
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from threadtopics.cli.options import OrderedGroup
from threadtopics.cli.printing import StandardError, say
from threadtopics.errors import ResourceError, ThreadtopicsError, naming_flags
from threadtopics.execution.memory import is_lack_of_memory
from threadtopics.progress import logger

# The commands by module, in the order of the help.
_COMMANDS = {
    "demo": "demo",
    "fitting": "inspect fit apply update",
    "reading": "messages explore",
    "editing": "topics themes rename merge split move edit undo report",
    "similarity": "similar",
    "evaluating": "evaluate",
    "comparing": "compare",
    "exporting": "export",
    "study": "study",
    "threads": "threads",
    "coding": "codes",
    "effects": "effects",
    "leaders": "train-leaders",
}


class _LoadedOnUse(UserDict[str, Any]):
    """Holds each command's module by name, so that one command does not wait for the others."""

    def __getitem__(self, name: str) -> click.Command:
        return getattr(import_module(f"{__name__}.{self.data[name]}"), name.replace("-", "_"))


class _Program(OrderedGroup):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except KeyboardInterrupt:  # Click would end with 1, which a script takes for an error.
            context.exit(130)


@click.group(
    cls=_Program,
    commands=_LoadedOnUse(
        {name: module for module, names in _COMMANDS.items() for name in names.split()}
    ),
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
@click.version_option(
    package_name="threadtopics", message="%(prog)s %(version)s", help="Print the version."
)
def app() -> None:
    """Find the topics in conversations, and where the subject changes.

    Try 'threadtopics demo', then 'threadtopics fit EXPORT -o run'.
    """


def main(arguments: list[str] | None = None) -> None:
    logger.handlers = [StandardError()]
    logger.setLevel(logging.INFO)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed, or Windows gave no console.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        getattr(sys, name).reconfigure(errors="backslashreplace")
    try:
        with naming_flags():
            app(arguments, prog_name="threadtopics")
    except BaseException as error:  # A panic of polars is no Exception.
        if not (sentence := _explained(error)):
            raise
        say(f"Error: {sentence}")
        sys.exit(1)


def _explained(error: BaseException) -> str | None:
    if is_lack_of_memory(error) and not isinstance(error, ResourceError):
        return "Memory ran out; allow more memory, or work on a part of the input."
    if isinstance(error, ThreadtopicsError):
        return str(error)
    if isinstance(error, UnicodeEncodeError):
        return f"{error.object[:100]!a} is not valid UTF-8; type it again."
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
    return None
