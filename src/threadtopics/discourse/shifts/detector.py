"""The shift detector: two logistic regressions, one before the topics are known and one after."""

import json
from pathlib import Path
from typing import Any

from threadtopics.errors import SettingError

# By stage ("prior" or "posterior"), the weight of each feature and of the constant "bias".
ShiftWeights = dict[str, dict[str, float]]

# Vectors from the corpus's words alone, or with an encoder's joined on. Each has its own weights.
KINDS = ("words", "encoder")
SHIPPED_WEIGHTS = Path(__file__).with_name("weights.json")
_LARGEST_WEIGHT = 100


def shipped_weights() -> dict[str, ShiftWeights]:
    stored = json.loads(SHIPPED_WEIGHTS.read_bytes())
    return {kind: stored[kind] for kind in KINDS}


def load_weights(path: str | Path | None, offset: float) -> dict[str, ShiftWeights]:
    """Those in a file from `train-leaders`, or the shipped ones, with `offset` added to scores.

    A file that holds only a leader detector gives none, and its probabilities then stand in.
    """
    by_kind = json.loads(Path(path).read_bytes()).get("shifts", {}) if path else shipped_weights()
    check_weights(by_kind)
    for stages in by_kind.values():
        for weights in stages.values():
            weights["bias"] += offset
    return by_kind


def check_weights(by_kind: Any) -> None:
    known = shipped_weights()["words"]
    try:
        is_usable = all(
            kind in KINDS
            and "prior" in stages
            and {"bias"} <= weights.keys() <= known[stage].keys()
            and all(abs(weight) <= _LARGEST_WEIGHT for weight in weights.values())
            for kind, stages in by_kind.items()
            for stage, weights in stages.items()
        )
    except (TypeError, LookupError, AttributeError):
        is_usable = False
    if not is_usable:
        raise SettingError(
            "These are not weights that this release's shift detector can use; make them with "
            "train-leaders."
        )
