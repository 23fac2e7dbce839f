"""The command line. It parses, calls the Python API and prints."""

import atexit
import gc
import logging
import sys
from typing import Annotated

import typer

import threadtopics
from threadtopics.cli import (
    coding,
    comparing,
    demo,
    editing,
    effects,
    evaluating,
    exporting,
    fitting,
    leaders,
    reading,
    similarity,
    study,
    threads,
)
from threadtopics.cli.printing import StandardError, say
from threadtopics.errors import ResourceError, ThreadtopicsError, naming_flags
from threadtopics.execution.memory import is_lack_of_memory
from threadtopics.progress import logger

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (
    demo,
    fitting,
    reading,
    editing,
    similarity,
    evaluating,
    comparing,
    exporting,
    study,
    threads,
    coding,
    effects,
    leaders,
):
    app.add_typer(module.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"threadtopics {threadtopics.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find the topics in conversations, and where the subject changes.

    Try 'threadtopics demo', then 'threadtopics fit EXPORT -o run'.
    """


def main(arguments: list[str] | None = None) -> None:
    # Searching numba's many objects for cycles, while working and at exit, takes a sixth of a fit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    logger.handlers = [StandardError()]
    logger.setLevel(logging.INFO)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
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
