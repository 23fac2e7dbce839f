"""A folder whose files stay in memory until something needs them on disk.

For a few messages, writing and reading the stages' files takes longer than the stages do. Under a
path from `held_folder`, `keep` and `fetch` pass values without a file. Opening such a path in any
other way first writes all that is held, and from then on it is a path like any other.
"""

import os
import shutil
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

Value = TypeVar("Value")

# Before Python 3.12, only the system's own class of paths can be extended.
if TYPE_CHECKING:
    _SystemPath = Path
else:
    _SystemPath = type(Path())


@dataclass
class _Held:
    # For each file, its value and what writes it.
    files: dict[str, tuple[Any, Callable[[Path, Any], object]]] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    is_written: bool = False
    turn: threading.RLock = field(default_factory=threading.RLock)

    def write(self) -> None:
        for folder in self.folders:
            Path(folder).mkdir(parents=True, exist_ok=True)
        for name, (value, write) in self.files.items():
            write(Path(name), value)
        self.files, self.folders, self.is_written = {}, set(), True


class _HeldPath(_SystemPath):
    held: ClassVar[_Held]

    def __fspath__(self) -> str:
        with _holder(self) as held:
            if held:
                held.write()
        return str(self)

    def exists(self, **options: Any) -> bool:
        with _holder(self) as held:
            if held:
                return str(self) in held.files or str(self) in held.folders
        return super().exists(**options)

    def mkdir(self, *arguments: Any, **options: Any) -> None:
        with _holder(self) as held:
            if held:
                return held.folders.add(str(self))
        return super().mkdir(*arguments, **options)

    # From Python 3.13 on, these two read the folder without calling `__fspath__`.
    def iterdir(self) -> Any:
        return Path(os.fspath(self)).iterdir()

    def glob(self, *arguments: Any, **options: Any) -> Any:
        return Path(os.fspath(self)).glob(*arguments, **options)


def held_folder(empty_folder: Path) -> Path:
    # Every path that is made from this one has its class, and so finds what is held.
    folder: Path = type("HeldPath", (_HeldPath,), {"held": _Held()})(empty_folder)
    folder.mkdir()
    return folder


def free_with(owner: object, folder: Path) -> None:
    """Drop what is still held once `owner` is gone.

    A class is freed only by a full search for cycles, which many programs seldom make.
    """
    if isinstance(folder, _HeldPath):
        held = folder.held
        weakref.finalize(owner, lambda: held.files.clear())


def is_held(path: Path) -> bool:
    return isinstance(path, _HeldPath) and not path.held.is_written


def keep(path: Path, value: Value, write: Callable[[Path, Value], object]) -> None:
    """`write(path, value)`, now or when the file is needed. Nobody may change the value."""
    with _holder(path) as held:
        if held:
            held.files[str(path)] = value, write
            return
    write(path, value)


def fetch(
    path: Path, read: Callable[[Path], Value], view: Callable[[Any], Value] = lambda value: value
) -> Value:
    """`read(path)`, or the same from the `view` of a value that is still held."""
    with _holder(path) as held:
        if held and str(path) in held.files:
            return view(held.files[str(path)][0])
    return read(path)


def files_in(folder: Path, suffix: str) -> list[Path]:
    """In order of name, from a folder that has no subfolders."""
    with _holder(folder) as held:
        if held:
            names = sorted(filter(partial(_is_in, folder), held.files))
            return [type(folder)(name) for name in names if name.endswith(suffix)]
    return sorted(folder.glob(f"*{suffix}"))


def remove_folder(folder: Path) -> None:
    with _holder(folder) as held:
        if held:
            held.files = {n: file for n, file in held.files.items() if not _is_in(folder, n)}
            held.folders = {name for name in held.folders if not _is_in(folder, name)}
            return
    shutil.rmtree(folder, ignore_errors=True)


def _is_in(folder: Path, name: str) -> bool:
    return (name + os.sep).startswith(f"{folder}{os.sep}")


@contextmanager
def _holder(path: Path) -> Iterator[_Held | None]:
    """What holds the path's files, if anything still does, for this thread alone."""
    if not isinstance(path, _HeldPath):
        yield None
        return
    with path.held.turn:
        yield None if path.held.is_written else path.held
