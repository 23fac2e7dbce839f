"""The errors that a user can cause. Each message is one sentence with the place and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager

# Any other flag is its keyword with dashes.
FLAGS = {
    "n_topics": "-k",
    "n": "-n",
    "output": "-o",
    "options": "--set",
    "models": "--model",
    "communities": "--community",
    "languages": "--language",
    "exclude_authors": "--exclude-author",
}
# An entry for each open `naming_flags`, as threads may leave it in any order.
_names_flags: list[None] = []


def flag_of(keyword: str) -> str:
    return FLAGS.get(keyword, "--" + keyword.replace("_", "-"))


def names_flags() -> bool:
    return bool(_names_flags)


def option(keyword: str, value: object = None) -> str:
    """An option as the user would write it, for an error, a warning or a note.

    In Python it is `min_count` or `force=True`; on the command line, --min-count or --force.
    """
    if not names_flags():
        return f"`{keyword}`" if value is None else f"`{keyword}={value!r}`"
    flag = flag_of(keyword)
    if value is False:
        return f"--no-{flag[2:]}"
    return (
        flag
        if value is None or value is True
        else f"{flag} {'none' if value == [] else repr(value)}"
    )


@contextmanager
def naming_flags() -> Iterator[None]:
    """Let `option` speak for the command line, in every thread."""
    _names_flags.append(None)
    try:
        yield
    finally:
        _names_flags.pop()


class ThreadtopicsError(Exception):
    """Root of our errors. The command line prints it as one sentence."""


class InputError(ThreadtopicsError):
    """The input cannot be read, or holds nothing to work on."""


class SettingError(ThreadtopicsError):
    """An option has a value that cannot work."""


class RunError(ThreadtopicsError):
    """A run folder is missing, damaged, too new, or must not be replaced."""


class StaleError(RunError):
    """The run has changed since the user last saw it."""


class ResourceError(ThreadtopicsError):
    """The disk or the memory cannot carry the job."""


class ClusterError(ThreadtopicsError):
    """The Dask cluster cannot be used. Finished work is kept for the next attempt."""
