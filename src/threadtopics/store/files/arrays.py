"""Named arrays and JSON in files, without pickle."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

# Each function imports it, as a command that reads only JSON starts sooner without.
if TYPE_CHECKING:
    import numpy as np


@contextmanager
def whole_or_absent(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes its name once the block has ended without an error."""
    # A cluster may run one task twice at once, so the unfinished file has a name of its own.
    unfinished = path.with_name(f".{uuid.uuid4().hex}.part")
    with unfinished.open("wb") as file:
        yield file
    unfinished.replace(path)


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write an .npz file that is either whole or absent."""
    import numpy as np

    with whole_or_absent(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    import numpy as np

    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def with_prefix(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """So that several models can share a file."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def save_json(path: Path, value: Any, indent: int | None = 2) -> None:
    """Write a JSON file that is either whole or absent."""
    unfinished = path.with_name(f".{path.name}.part")
    text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False)
    unfinished.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
    unfinished.replace(path)


def load_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def json_to_array(value: Any) -> np.ndarray:
    import numpy as np

    return np.frombuffer(json.dumps(value, ensure_ascii=False).encode(), np.uint8)


def json_from_array(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())
