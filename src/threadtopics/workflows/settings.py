"""Everything that decides a fit's result, as the manifest keeps it."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import date
from glob import glob
from importlib.metadata import version
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from threadtopics.errors import SettingError
from threadtopics.readers.contract import ReadOptions
from threadtopics.text.vocabulary import TextSettings


@dataclass(frozen=True)
class FitSettings:
    model: str
    # None leaves the choice to the data, or to the model.
    n_topics: int | None
    seed: int
    sweeps: int | None
    # The model's other settings.
    options: dict[str, Any]
    seed_words: dict[str, list[str]]
    detector: dict[str, Any]
    read: ReadOptions = field(default_factory=ReadOptions)
    text: TextSettings = field(default_factory=TextSettings)

    def to_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "FitSettings":
        text = {name: _tupled(value) for name, value in stored["text"].items()}
        parts: dict[str, Any] = {
            "read": read_options_from(stored["read"]),
            "text": TextSettings(**text),
        }
        return FitSettings(**(stored | parts))


def read_options_from(given: dict[str, Any]) -> ReadOptions:
    """From keyword arguments, where one name may stand for a list and a date for its text."""
    defaults = {option.name: option.default for option in fields(ReadOptions)}
    options: dict[str, Any] = {}
    for name, value in given.items():
        if name not in defaults:
            raise SettingError(f"There is no option '{name}'; see help(threadtopics.fit).")
        if value is not None:
            options[name] = value.isoformat() if isinstance(value, date) else value
            if isinstance(defaults[name], tuple):
                options[name] = as_names(value)
    return ReadOptions(**options)


def plain(value: Any) -> Any:
    """A numpy number as the Python one, which JSON can hold."""
    return value.item() if isinstance(value, np.generic) else value


def whole_number(name: str, value: Any) -> int:
    if not isinstance(value, Integral):
        raise SettingError(f"Set {name} to a whole number, not {value!r}.")
    return int(value)


def as_names(value: str | Iterable[str]) -> tuple[str, ...]:
    if isinstance(value, set | frozenset):
        return tuple(sorted(value))
    return (value,) if isinstance(value, str) else tuple(map(str, value))


def named_inputs(inputs: Sequence[Any]) -> list[str]:
    """The paths as the user gave them; none if a frame or standard input is among them."""
    if all(isinstance(item, str | PathLike) and item != "-" for item in inputs):
        return [str(item) for item in inputs]
    return []


def job_key(inputs: Sequence[Any], *settings: Any) -> str | None:
    """Equal only for the same settings on unchanged files. None for frames and standard input."""
    if not named_inputs(inputs):
        return None
    files = []
    for item in named_inputs(inputs):
        matches = [item] if Path(item).exists() else glob(item, recursive=True)  # noqa: PTH207
        for match in map(Path, sorted(matches)):
            if not (match.is_file() or match.is_dir()):
                return None  # A pipe may carry anything next time.
            files += sorted(match.rglob("*")) if match.is_dir() else [match]
    stamps = [
        (str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns)
        for file in files
        if file.is_file() and not any(part.endswith(".unfinished") for part in file.parts)
    ]
    job = json.dumps([versions(), stamps, settings], sort_keys=True)
    return hashlib.sha256(job.encode()).hexdigest()


def versions() -> dict[str, str]:
    """The packages whose release can change a result."""
    return {name: version(name) for name in ("threadtopics", "numpy", "numba", "polars")}


def _tupled(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
