"""The leader detector."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from threadtopics.errors import SettingError
from threadtopics.text.words import Words


@dataclass(frozen=True)
class Detector:
    """A longer message is more likely to lead."""

    half_length: float = 20.0

    def probability(self, parent: np.ndarray, words: Words, text: pl.Series) -> np.ndarray:
        """For whole threads with parents first. A root gets 1."""
        lengths = np.diff(words.offsets)
        return np.where(parent < 0, 1, lengths / (lengths + self.half_length)).astype(np.float32)

    def to_json(self) -> dict[str, Any]:
        return {"half_length": self.half_length}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Detector":
        return Detector(**stored)


def load_detector(path: str | Path | None = None, offset: float = 0.0) -> Detector:
    """The shipped detector, or one that `train-leaders` wrote."""
    if path or offset:
        raise SettingError("Only the length rule is available.")
    return Detector()
