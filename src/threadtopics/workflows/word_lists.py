"""Small text files of words that a user writes."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from threadtopics.errors import InputError

_LARGEST_BYTES = 10 * 2**20


def read_stop_words(source: str | PathLike[str] | Iterable[str] | None) -> tuple[str, ...]:
    """From a list, or a file of words parted by line ends, spaces or commas."""
    if isinstance(source, str | PathLike):
        lines = [line for line in read_lines(Path(source)) if not line.startswith("# ")]
        source = re.findall(r'[^\s,;"，、]+', "\n".join(lines))
    return tuple(sorted(set(source or ())))


def read_lines(path: Path) -> list[str]:
    import chardet

    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}; check the path.") from error
    if len(data) > _LARGEST_BYTES:
        raise InputError(f"{path} is over 10 MB; name a plain list of words.")
    if not data:
        return []
    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(f"{path} is not text; save the words as a plain text file.")
    return data.decode(encoding, "replace").splitlines()
