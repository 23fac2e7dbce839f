"""The releases with which a run was made."""

import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

_READING = ("chardet", "fastexcel", "msgspec")
_WORDS = ("icu4py", "rjieba", "stopwordsiso", "pystemmer", "simplemma", "anyascii")
_NUMBERS = ("numpy", "numba", "llvmlite", "polars", "scipy")
_ENCODER = ("onnxruntime", "tokenizers")


@cache
def versions() -> dict[str, str]:
    """Python, and each installed package whose release can change a result."""
    found = {"threadtopics": version("threadtopics"), "python": "{}.{}".format(*sys.version_info)}
    for name in (*_READING, *_WORDS, *_NUMBERS, *_ENCODER):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
