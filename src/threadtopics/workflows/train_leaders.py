"""Train the leader detector and the shift detector on the user's own labels."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.discourse.leaders import training
from threadtopics.discourse.leaders.crf import FOLLOWER, LEADER, UNLABELLED
from threadtopics.discourse.leaders.detector import load_detector
from threadtopics.discourse.leaders.features import features_of
from threadtopics.discourse.logistic import held_out_logistic, logistic
from threadtopics.discourse.shifts.detector import ShiftWeights, shipped_weights
from threadtopics.errors import InputError, SettingError, option
from threadtopics.models.choose_k import choose_k
from threadtopics.models.leadbp.teaching import Marked, teach
from threadtopics.pipeline.prepare import prepare_in_memory
from threadtopics.readers.contract import ReadOptions
from threadtopics.readers.where import matching_column
from threadtopics.store.files.arrays import save_json
from threadtopics.text.words import split_words
from threadtopics.wording import first_few

_SPELLINGS = {
    **dict.fromkeys(["leader", "l", "1", "yes", "y", "true"], LEADER),
    **dict.fromkeys(["follower", "f", "0", "no", "n", "false"], FOLLOWER),
    **dict.fromkeys(["", "na", "n/a", "nan", "null", "none", "-"], UNLABELLED),
}
_NAMED_IN_AN_ERROR = 5


def train_leaders(
    inputs: list[Any], output: Path, labels: str, read: ReadOptions
) -> dict[str, Any]:
    output = output.expanduser()
    _check_replaceable(output)
    prepared = prepare_in_memory(inputs, read)
    known = _read_labels(prepared.messages, labels)
    examples = examples_of(prepared.corpus, prepared.messages, known)
    labelled = examples.is_labelled
    is_leader = known[labelled] == LEADER
    if is_leader.all() or not is_leader.any():
        raise InputError(
            f"The column '{labels}' marks {is_leader.sum()} replies as leaders and "
            f"{(~is_leader).sum()} as followers; label some of each (a first post always leads)."
        )
    held_out = training.held_out_probability(examples)
    shipped = load_detector().probability_from(examples.parent, examples.features)
    summary: dict[str, Any] = {
        "leaders": int(is_leader.sum()),
        "followers": int((~is_leader).sum()),
        "unlabelled_replies": int((~labelled & (examples.parent >= 0)).sum()),
        "labelled_first_posts": int(((known != UNLABELLED) & (examples.parent < 0)).sum()),
        "threads": np.unique(examples.thread[labelled]).size,
        "held_out": None
        if held_out is None
        else training.f1_and_auc(is_leader, held_out[labelled]),
        "shipped": training.f1_and_auc(is_leader, shipped[labelled]),
    }
    marked = Marked(prepared.corpus, np.flatnonzero(labelled), is_leader)
    shifts, summary["shift_auc"] = _teach_shifts(marked)
    output.parent.mkdir(parents=True, exist_ok=True)
    save_json(
        output,
        training.train_detector(examples).to_json() | {"shifts": shifts, "training": summary},
    )
    return summary


def _teach_shifts(marked: Marked) -> tuple[dict[str, ShiftWeights], dict[str, float | None]]:
    """The default model's detector, and its AUC before and, on held-out threads, after."""
    shipped, n_topics = shipped_weights(), choose_k(Blocks.cut(marked.corpus)).n_topics
    before = shipped["words"]
    taught = teach([marked], [n_topics], before)
    # What the marks change for the corpus's own vectors, they change for an encoder's too.
    encoder = {
        stage: {name: w + taught[stage][name] - before[stage][name] for name, w in weights.items()}
        for stage, weights in shipped["encoder"].items()
    }
    features = marked.posterior_features(before["prior"], n_topics)
    threads = marked.corpus.thread_of[marked.rows]
    chances = {
        "held_out": held_out_logistic(features, marked.is_shift, threads, before["posterior"]),
        "shipped": logistic(before["posterior"], features),
    }
    return {"words": taught, "encoder": encoder}, {
        name: None if chance is None else training.f1_and_auc(marked.is_shift, chance)["auc"]
        for name, chance in chances.items()
    }


def examples_of(
    corpus: Corpus, messages: pl.DataFrame, labels: np.ndarray
) -> training.TrainingThreads:
    """`messages` and `labels` are in corpus order."""
    words = split_words(messages["text"], messages.get_column("tokens", default=None))
    features = features_of(corpus.parent, words, messages["text"])
    return training.TrainingThreads(corpus.parent, features, labels, corpus.thread_of)


def _read_labels(messages: pl.DataFrame, column: str) -> np.ndarray:
    names = [name for name in messages.columns if not name.startswith("_")]
    found = matching_column(column, names)
    if found is None or messages[found].dtype.is_nested():
        raise SettingError(
            f"The input has no column '{column}' of labels; give {option('labels')} one of "
            f"{', '.join(names)}."
        )
    written = messages[found].cast(pl.String).fill_null("")
    plain = written.str.strip_chars().str.to_lowercase().str.replace(r"^([01])[.,]0+$", "$1")
    labels = plain.replace_strict(_SPELLINGS, default=None, return_dtype=pl.Int8)
    if (bad := labels.is_null()).any():
        wrong = sorted(zip(messages["id"].filter(bad), written.filter(bad), strict=True))
        named = [f"'{value[:30]}' at id {id_}" for id_, value in wrong]
        raise InputError(
            f"The column '{column}' holds {first_few(named, _NAMED_IN_AN_ERROR)}; "
            "write leader or follower (or 1/0, yes/no), or leave the cell empty."
        )
    return labels.to_numpy()


def _check_replaceable(output: Path) -> None:
    if not output.exists():
        return
    try:
        is_detector = {"weights", "transition"} <= json.loads(output.read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        is_detector = False
    if not is_detector:
        raise SettingError(
            f"{output} exists and is not a detector; choose another {option('output')}."
        )
