"""Named arrays in a scratch file, which is several times quicker to write and read than .npz.

The file holds the size of its index, the index, and then the bytes of each array.
"""

from collections.abc import Mapping
from math import prod
from pathlib import Path
from zlib import crc32

import numpy as np
from msgspec import msgpack

from threadtopics.holding import fetch, keep
from threadtopics.store.files.arrays import whole_or_absent
from threadtopics.store.files.damage import damage_reported

_SIZE_BYTES = 4


def save_packed(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """The file is either whole or absent."""
    keep(path, {name: np.ascontiguousarray(array) for name, array in arrays.items()}, _write)


def load_packed(path: Path, *names: str) -> dict[str, np.ndarray]:
    """The arrays of these names, or else all."""
    return fetch(
        path,
        lambda path: _read(path, names),
        lambda arrays: {name: arrays[name].copy() for name in names or arrays},
    )


def _write(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    index, start = {}, 0
    for name, array in arrays.items():
        index[name] = array.dtype.str, array.shape, start, crc32(array.data)
        start += array.nbytes
    head = msgpack.encode(index)
    with whole_or_absent(path) as file:
        file.write(len(head).to_bytes(_SIZE_BYTES) + head)
        file.writelines(array.data for array in arrays.values())


def _read(path: Path, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    arrays = {}
    with damage_reported(path), path.open("rb") as file:
        index = msgpack.decode(file.read(int.from_bytes(file.read(_SIZE_BYTES))))
        first = file.tell()
        for name in names or index:
            dtype, shape, start, checksum = index[name]
            size = np.dtype(dtype).itemsize * prod(shape)
            data = np.empty(size, np.uint8)
            file.seek(first + start)
            if file.readinto(data.data) != size or crc32(data.data) != checksum:
                raise ValueError("the bytes are not those that were written")
            arrays[name] = data.view(dtype).reshape(shape)
    return arrays
