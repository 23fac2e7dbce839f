"""A sentence encoder on ONNX Runtime. A text's vector depends on that text alone."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from threadtopics.embeddings.encoder_files import (
    POOLING,
    TOKENIZER,
    encoder_folder,
    network_file,
    shown_name,
)
from threadtopics.embeddings.space import VectorSpace, stored_vectors
from threadtopics.errors import SettingError, option
from threadtopics.parallel import stop_if_abandoned
from threadtopics.text.clean import own_words

MAX_TOKENS = 128
_MAX_CHARACTERS = 16 * MAX_TOKENS
_BATCH_TOKENS = 512
# From texts by tokens by dimensions to texts by dimensions, under sentence-transformers' names.
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda states: states.mean(axis=1),
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.max(axis=1),
    "lasttoken": lambda states: states[:, -1],
}
# An English vocabulary holds each of the first words whole, and none of the second.
_ENGLISH_WORDS = ("yesterday", "neighborhood", "understand", "happened")
_OTHER_WORDS = ("vielleicht", "toujours", "siempre", "который", "我们")
_opening = threading.Lock()


class Encoder:
    """Threads may share one. Each call runs on one core."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=max_tokens)
        self._tokenizer = tokenizer.compile()
        self._pool = _POOLINGS[_stated_pooling(folder)]
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._session = onnxruntime.InferenceSession(
            network_file(folder), options, ["CPUExecutionProvider"]
        )
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        probe = self._run(np.array([self.tokens(" ".join(_ENGLISH_WORDS))]))
        self.dimensions = probe.shape[1]
        # It differs where another processor or runtime rounds otherwise.
        self.arithmetic = hashlib.sha256(probe.tobytes()).hexdigest()

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def reads_only_english(self) -> bool:
        """Judged by its vocabulary, since many models do not state their language."""

        def whole(words: Iterable[str]) -> list[bool]:
            return [len(self.tokens(word)) == len(self.tokens("a")) for word in words]

        return all(whole(_ENGLISH_WORDS)) and not any(whole(_OTHER_WORDS))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors in float16, and zeros for an empty text."""
        tokens = [self.tokens(text) if text else [] for text in texts]
        lengths = np.array([len(each) for each in tokens], int)
        vectors = np.zeros((len(texts), self.dimensions), np.float16)
        # Texts of one length need no padding, which would cost time and change the last bits.
        for length in np.unique(lengths[lengths > 0]):
            alike = np.flatnonzero(lengths == length)
            for batch in np.array_split(alike, -(-alike.size * length // _BATCH_TOKENS)):
                stop_if_abandoned()
                vectors[batch] = stored_vectors(self._run(np.array([tokens[i] for i in batch])))
        return vectors

    def _run(self, ids: np.ndarray) -> np.ndarray:
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1],
        }
        inputs = {each.name: known[each.name] for each in self._session.get_inputs()}
        (states,) = self._session.run([self._output], inputs)
        return states if states.ndim == 2 else self._pool(states)


def open_encoder(model: str, revision: str, max_tokens: int = MAX_TOKENS) -> Encoder:
    """A pinned model. The last one is kept open."""
    with _opening:
        return _open(model, revision, max_tokens)


def readable_texts(texts: pl.Series) -> pl.Series:
    """What an encoder is given: the start of the author's own words, or "" without a letter."""
    own = own_words(texts).str.replace_all(r"\s+", " ").str.strip_chars(" .")
    cut = own.str.head(_MAX_CHARACTERS)
    return pl.select(
        pl.when(cut.str.contains(r"\p{L}")).then(cut).otherwise(pl.lit(""))
    ).to_series()


def encode_texts(space: VectorSpace, texts: Iterable[str]) -> np.ndarray:
    """A row for each text, in the space of a run's messages, as `VectorSpace.reduce` gives it."""
    source = space.source
    if source.encoder is None:
        raise SettingError(
            f"The run's vectors came from the column '{source.column}', so it cannot encode new "
            f"text; fit it with {option('encoder')}."
        )
    encoder = open_encoder(source.encoder, source.revision, space.max_tokens)
    readable = readable_texts(pl.Series(list(texts), dtype=pl.String))
    return space.reduce(encoder.encode(readable.to_list()))


@lru_cache(maxsize=1)
def _open(model: str, revision: str, max_tokens: int) -> Encoder:
    folder = encoder_folder(model, revision)
    try:
        return Encoder(folder, max_tokens)
    except MemoryError:
        raise
    except Exception as error:  # Neither library has a class for its errors.
        raise SettingError(
            f"The files in {folder} do not run as a sentence encoder; fetch {shown_name(model)} "
            f"again, or give its vectors in a column with {option('vector_column')}."
        ) from error


def _stated_pooling(folder: Path) -> str:
    if not (folder / POOLING).is_file():
        return "mean"
    stated = json.loads((folder / POOLING).read_bytes())
    # Older files have a switch for each, such as pooling_mode_cls_token.
    switched = (key.split("_")[2] for key, on in stated.items() if "mode_" in key and on)
    return stated.get("pooling_mode") or next(switched)
