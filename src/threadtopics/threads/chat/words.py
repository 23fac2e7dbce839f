"""What the texts say about links: who is named, cue words, and the words that two messages share.

Everything is counted among a message's neighbours in its own chat, so it needs no vocabulary and
no knowledge of the language.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from threadtopics.compiled import kernel
from threadtopics.writing_systems import UNSPACED

# How many messages back a parent may be.
REACH = 100
NOBODY = -1

_LETTERS = rf"[\w--{UNSPACED}]+"
_WORD = rf"@\w+(?:[.|-]\w+)*|{_LETTERS}(?:['’.|-]{_LETTERS})*|{UNSPACED}"
_NOT_A_LETTER = r"[\W_]"
# Words that begin alike count as one, which stands in for a stemmer.
_STEM_LETTERS = 6
# Without an @, a single letter or a small number is hardly ever meant as a name.
_TOO_SHORT_A_NAME = r"^(?:.?|\d{1,6})$"
_TOO_SHORT_A_FIRST_NAME = r"^(?:.{0,2}|\d+)$"
# Added to the number of neighbours, as a few messages cannot show that a word is common.
_UNSEEN_NEIGHBOURS = 20


@dataclass(frozen=True)
class ChatWords:
    """One row a message."""

    count: np.ndarray
    # The latest message by the first and by the last person whom the text names, or NOBODY.
    named: np.ndarray
    opens_with_name: np.ndarray
    # For each group of cue words, whether the text has one, and whether it opens with one.
    cues: np.ndarray
    # Column d is the weight of the words shared with the message d places before. Column 0 is
    # the weight of all the message's words.
    shared: np.ndarray


@cache
def cue_groups() -> dict[str, int]:
    groups = tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))
    return {word: group for group, words in enumerate(groups.values()) for word in words.split()}


def read_words(messages: pl.DataFrame, first: np.ndarray, last: np.ndarray) -> ChatWords:
    """`first` and `last` are the places of each message's furthest neighbours in its chat."""
    size = messages.height
    message, word, spellings = _split(messages["text"])
    bare = spellings.str.replace_all(_NOT_A_LETTER, "")
    cue = bare.replace_strict(cue_groups(), default=-1, return_dtype=pl.Int32).to_numpy()
    is_plain_word = bare.str.contains(_TOO_SHORT_A_NAME) | pl.Series(cue >= 0)
    may_name = spellings.str.starts_with("@") | ~is_plain_word
    names, speaker = _find_names(messages, message, word, bare.set(~may_name, None))

    named = np.full((size, 2), NOBODY, np.int32)
    opens, closes = _run_ends(message[names])
    named[message[names[opens]], 0] = speaker[opens]
    named[message[names[closes]], 1] = speaker[closes]
    opens_with_name = np.zeros(size, bool)
    opens_with_name[message[names[_run_ends(message)[0][names]]]] = True
    message, word = np.delete(message, names), np.delete(word, names)

    n_groups, is_cue = max(cue_groups().values()) + 1, cue[word] >= 0
    cues = np.zeros((size, 2 * n_groups), np.float32)
    cues[message[is_cue], cue[word[is_cue]]] = 1
    leads = is_cue & _run_ends(message)[0]
    cues[message[leads], n_groups + cue[word[leads]]] = 1

    stem = bare.str.head(_STEM_LETTERS).rank("dense").to_numpy()[word]
    shared = shared_words(message[~is_cue], stem[~is_cue], first, last)
    return ChatWords(np.bincount(message, minlength=size), named, opens_with_name, cues, shared)


def shared_words(
    message: np.ndarray, word: np.ndarray, first: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """`ChatWords.shared`. A word weighs the more, the fewer of the message's neighbours use it."""
    size = first.size
    uses = np.sort(word.astype(np.int64) * size + message)
    uses = uses[_run_ends(uses)[0]]
    message = uses % size
    earliest = np.searchsorted(uses, uses - message + first[message])
    users = np.searchsorted(uses, uses - message + last[message], "right") - earliest
    neighbours = (last - first + _UNSEEN_NEIGHBOURS)[message]
    weight = (np.log(neighbours / users) / np.log(REACH)) ** 3
    if (np.arange(size) - first).max(initial=0) > REACH:
        raise ValueError(f"A neighbour is more than {REACH} messages back.")
    shared = np.zeros((size, REACH + 1), np.float32)
    _add_shared(message, earliest, weight.astype(np.float32), shared)
    return shared


@kernel
def _add_shared(
    message: np.ndarray, earliest: np.ndarray, weight: np.ndarray, shared: np.ndarray
) -> None:
    for use in range(message.size):
        for earlier in range(earliest[use], use + 1):
            shared[message[use], message[use] - message[earlier]] += weight[use]


def _split(texts: pl.Series) -> tuple[np.ndarray, np.ndarray, pl.Series]:
    """Each word's message and number, and the spelling of each number."""
    found = texts.str.to_lowercase().str.extract_all(_WORD)
    words = pl.DataFrame({"word": found}).with_row_index("message").explode("word").drop_nulls()
    if texts.str.contains(UNSPACED).any():
        # In a script without spaces, each pair of letters stands in for a word.
        word, message = pl.col("word"), pl.col("message")
        is_letter = word.str.contains(f"^{UNSPACED}")
        has_next = is_letter & is_letter.shift(-1) & (message == message.shift(-1))
        words = words.with_columns(
            word=pl.when(has_next).then(word + word.shift(-1)).otherwise(word)
        )
    spellings = words["word"].unique(maintain_order=True)
    number = words["word"].cast(pl.Enum(spellings)).to_physical()
    return words["message"].to_numpy().astype(np.int64), number.to_numpy(), spellings


def _find_names(
    messages: pl.DataFrame, message: np.ndarray, word: np.ndarray, spellings: pl.Series
) -> tuple[np.ndarray, np.ndarray]:
    """The words that are an earlier speaker's whole or first name, and their last message."""
    author = pl.col("author").str.to_lowercase()
    first_name = author.str.extract(r"([\w--_]+)")
    spoken = messages.with_row_index("speaker").select("speaker", "chat", "author")
    speakers = pl.concat(
        [
            spoken.with_columns(name=author.str.replace_all(_NOT_A_LETTER, "")),
            spoken.with_columns(name=first_name).filter(
                ~pl.col("name").str.contains(_TOO_SHORT_A_FIRST_NAME)
            ),
        ]
    ).sort("speaker", maintain_order=True)
    is_name = spellings.is_in(speakers["name"].implode()).fill_null(False).to_numpy()
    places = np.flatnonzero(is_name[word])
    uses = spoken[message[places]].select(
        "chat", message="speaker", user="author", place=places, name=spellings.gather(word[places])
    )
    found = uses.join_asof(
        speakers,
        left_on="message",
        right_on="speaker",
        by=["chat", "name"],
        allow_exact_matches=False,
        check_sortedness=False,
    ).filter(pl.col("author").is_not_null(), pl.col("author").ne_missing(pl.col("user")))
    return found["place"].to_numpy(), found["speaker"].to_numpy()


def _run_ends(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each value is the first, and whether it is the last, of a run of equal ones."""
    return np.diff(values, prepend=-1) != 0, np.diff(values, append=-1) != 0
