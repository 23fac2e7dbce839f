"""From what the user named (files, folders, archives, patterns, `-`) to files."""

import glob
import hashlib
import os
import shutil
import signal
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from threadtopics.errors import InputError
from threadtopics.readers.checks import limits
from threadtopics.readers.files.content import File, member_file, unpacks_too_far
from threadtopics.readers.tables.workbooks import is_workbook


@dataclass(frozen=True)
class Found:
    name: str
    files: list[File]
    # The files of a folder, archive or pattern need not all hold messages.
    is_collection: bool
    # The folder that was named, or the one that was packed. None for a pattern.
    root: PurePath | None = None


def find_files(given: str | os.PathLike[str], stack: ExitStack) -> Found:
    """Archives and the copy of standard input stay open until `stack` closes."""
    name = os.fspath(given)
    if name == "-":
        return _opened(_standard_input(stack), stack)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises on an unknown ~name)
    if name and os.path.lexists(path):
        if path.is_dir():
            return Found(name, _walk(path, stack), True, path)
        if path.exists() and not path.is_file():
            return _opened(_pipe(path, stack), stack)
        return _opened(disk_file(path), stack)
    matches = sorted(glob.glob(str(path), recursive=True)) if name else []  # noqa: PTH207
    if not matches:
        raise InputError(f"{name or 'An empty path'} does not exist; check the path.")
    files = {f.name: f for match in matches for f in find_files(match, stack).files}
    return Found(name, list(files.values()), True)


def disk_file(path: Path) -> File:
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises on a name that is too long)
        raise InputError(f"{path} does not exist or is not a file; check the path.")
    return File(str(path), path, path.stat().st_size)


def fingerprint(file: File) -> dict[str, str | int]:
    """The path, size and hash of the file or of the archive that holds it."""
    with file.on_disk.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
        name = file.name.removesuffix(f"/{file.path}") if file.archive else file.name
        shown = os.fsencode(name).decode(errors="backslashreplace")
        return {"path": shown, "bytes": stream.tell(), "sha256": digest}


def _walk(folder: Path, stack: ExitStack) -> list[File]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be opened; check its permissions.")

    files = []
    for directory, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not _is_hidden(PurePath(name)))
        for path in (Path(directory, name) for name in sorted(names)):
            if path.is_file() and not _is_hidden(PurePath(path.name)):
                file = disk_file(path)
                files += _opened(file, stack).files if path.suffix.lower() == ".zip" else [file]
    return files


def _opened(file: File, stack: ExitStack) -> Found:
    """The members of a zip archive, or else the file itself."""
    if not file.head().startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return Found(file.name, [file], False)
    try:
        archive = stack.enter_context(zipfile.ZipFile(file.on_disk))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise InputError(
            f"{file.name} is a damaged or cut-off archive or workbook; download or save it again."
        ) from None
    if is_workbook(archive):
        return Found(file.name, [file], False)
    if limits.unpacks_too_far(file.size, sum(member.file_size for member in archive.infolist())):
        raise unpacks_too_far(file.name)
    members = [member_file(archive, m) for m in archive.infolist() if m.filename[-1:] != "/"]
    for member in members:
        member.name = f"{file.name}/{member.path}"
    visible = [member for member in members if not _is_hidden(member.path)]
    tops = {member.path.parts[0] if member.path.parts[1:] else "" for member in visible}
    root = PurePosixPath(tops.pop() if len(tops) == 1 else "")
    return Found(file.name, sorted(visible, key=lambda member: member.name), True, root)


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in path.parts)


def _standard_input(stack: ExitStack) -> File:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input; pipe a file in, or give its path.")
    _let_ctrl_c_end_waiting()
    return _spooled("standard input", sys.stdin.buffer, stack)


def _pipe(path: Path, stack: ExitStack) -> File:
    if not path.is_fifo():
        raise InputError(f"{path} is not a file, a folder or a pipe; check the path.")
    _let_ctrl_c_end_waiting()
    with path.open("rb") as stream:
        return _spooled(str(path), stream, stack)


def _let_ctrl_c_end_waiting() -> None:
    """As is usual in Python. Importing polars makes the system resume an interrupted read."""
    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, True)


def _spooled(name: str, stream: IO[bytes], stack: ExitStack) -> File:
    """Recognising a format and settling dates read a file more than once; a pipe cannot be."""
    path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return File(name, path, path.stat().st_size)
