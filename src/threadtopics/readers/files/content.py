"""A file on disk or in a zip archive, read as unpacked bytes or as text."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, Literal

from xopen import xopen

from threadtopics.errors import InputError, ResourceError, option
from threadtopics.readers.checks import limits
from threadtopics.readers.files.encoding import UTF8, Encoding, find_encoding, named_encoding

HEAD_BYTES = 256 * 1024
_COMPRESSIONS: dict[bytes, Literal["gz", "bz2", "xz", "zst"]] = {
    b"\x1f\x8b": "gz",
    b"\xfd7zXZ\x00": "xz",
    b"\x28\xb5\x2f\xfd": "zst",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
}


@dataclass(eq=False)
class File:
    """`path` is the file's place on disk or, with `archive`, inside that archive."""

    name: str
    path: PurePath
    size: int
    archive: zipfile.ZipFile | None = None
    given_encoding: str | None = None
    on_progress: Callable[[float], None] | None = None
    # How far reading has come: in the file's own bytes, and in those the last stream gave.
    reached: int = 0
    unpacked: int = 0

    def __getstate__(self) -> dict[str, Any]:
        """A worker on another machine shows no progress, and has another current folder."""
        return vars(self) | {"path": self.full_path, "on_progress": None}

    @property
    def on_disk(self) -> Path:
        """The file that holds these bytes."""
        return Path(str(self.archive.filename) if self.archive else self.path)

    @property
    def full_path(self) -> Path:
        """The absolute path, in which an archive stands as a folder."""
        return self.on_disk.absolute() / (self.path if self.archive else "")

    def beside(self, relative: str) -> "File | None":
        """The file at a path relative to this one's folder, if there is one."""
        if self.archive:
            inner = posixpath.normpath(str(self.path.parent / relative))
            member = self.archive.NameToInfo.get(inner)
            return member_file(self.archive, member) if member else None
        path = (self.on_disk.absolute().parent / relative).resolve()
        return File(str(path), path, path.stat().st_size) if path.is_file() else None

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The bytes, decompressed."""
        with ExitStack() as stack:
            try:
                packed = stack.enter_context(self._open_packed())
                start = packed.read(8)
                packed.seek(0)
            except (OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
                raise self._unopenable(error) from None
            kind = next((k for magic, k in _COMPRESSIONS.items() if start.startswith(magic)), None)
            unpacked = packed
            if kind:
                unpacked = stack.enter_context(xopen(packed, "rb", threads=0, format=kind))
            yield io.BufferedReader(_Guarded(self, packed, unpacked), HEAD_BYTES)

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """The text with its line ends. Bytes that do not decode become lone surrogates."""
        with self.open() as stream:
            try:
                yield io.TextIOWrapper(stream, self.encoding, "surrogateescape", newline="")
            except UnicodeError:
                raise InputError(
                    f"{self.name} is cut off or is not {self.encoding} text; save it as UTF-8 or "
                    f"name its encoding with {option('encoding')}."
                ) from None

    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    def head_text(self) -> str:
        return self.head().decode(self.encoding, "replace")

    def whole(self) -> Path | bytes:
        """The file for a library that must seek in it: its path if it lies there unpacked."""
        if not self.archive:
            with self.on_disk.open("rb") as stream:
                if not stream.read(8).startswith(tuple(_COMPRESSIONS)):
                    return self.on_disk
        with self.open() as stream:
            content = stream.read(limits.WORKBOOK_BYTES + 1)
        if len(content) > limits.WORKBOOK_BYTES:
            raise InputError(f"{self.name} is too large to read while packed; unpack it first.")
        return content

    @cached_property
    def found_encoding(self) -> Encoding:
        if self.given_encoding:
            return named_encoding(self.given_encoding)
        with self.open() as stream:
            return find_encoding(stream.read(HEAD_BYTES), stream, self.name)

    @property
    def encoding(self) -> str:
        return self.found_encoding.name

    @property
    def is_utf8(self) -> bool:
        return self.encoding == UTF8

    def reach(self, position: int) -> None:
        if self.on_progress and position > self.reached:
            self.on_progress(position - self.reached)
            self.reached = position

    def _open_packed(self) -> IO[bytes]:
        return self.archive.open(str(self.path)) if self.archive else self.on_disk.open("rb")

    def _unopenable(self, error: Exception) -> InputError:
        if self.archive:
            return InputError(
                f"{self.name} is damaged, encrypted or packed in an unusual way; "
                "unpack the archive and give the folder."
            )
        reason = getattr(error, "strerror", None) or error
        return InputError(f"{self.name} cannot be opened ({reason}); check its permissions.")


def member_file(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> File:
    name = f"{archive.filename}/{member.filename}"
    return File(name, PurePosixPath(member.filename), member.file_size, archive)


class _Guarded(io.RawIOBase):
    """Reports progress, and turns broken or boundless compression into our error."""

    def __init__(self, file: File, packed: IO[bytes], unpacked: IO[bytes]) -> None:
        self.file, self.packed, self.unpacked = file, packed, unpacked
        self.given = self.blank = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self.unpacked.readinto(buffer)  # type: ignore[attr-defined]
        except Exception as error:
            if "not enough memory" in str(error):
                raise ResourceError(
                    f"{self.file.name} needs up to 2 GB more memory to unpack; allow that, or "
                    "unpack it first with `zstd -d --long=31`."
                ) from None
            # Each decompressor has an error class of its own, with no common root.
            state = "cut off" if isinstance(error, EOFError) else f"damaged ({error})"
            raise InputError(
                f"{self.file.name} is {state} near byte {self.packed.tell():,}; "
                "download or export it again."
            ) from None
        self.given += count
        self.file.unpacked = self.given
        position = self.packed.tell()
        if limits.unpacks_too_far(position, self.given):
            raise unpacks_too_far(self.file.name)
        is_blank = bytes(buffer[:16]).isspace() and bytes(buffer[:count]).isspace()
        self.blank = self.blank + count if is_blank else 0
        if self.blank > limits.BLANK_BYTES:
            raise InputError(
                f"{self.file.name} has megabytes of blank lines before byte {self.given:,}; "
                "remove them or export it again."
            )
        self.file.reach(position)
        return count


def unpacks_too_far(name: str) -> InputError:
    return InputError(
        f"{name} unpacks to over {limits.UNPACKED_RATIO} times its size, which no real export "
        "does; if you trust it, unpack it yourself."
    )
