"""A codebook of topic names and words, which steers the default model."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from threadtopics.errors import InputError
from threadtopics.progress import logger
from threadtopics.text.vocabulary import Vocabulary
from threadtopics.text.words import split_words
from threadtopics.workflows.word_lists import read_lines

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx"}


def read_seed_words(
    source: str | Path | Mapping[str, Iterable[str]] | None,
) -> dict[str, list[str]]:
    """From a mapping, lines of `name: word, word`, or a table with `topic` and `words`."""
    if source is None or isinstance(source, Mapping):
        return {
            str(name): _entries(words) if isinstance(words, str) else list(words)
            for name, words in (source or {}).items()
        }
    path, codebook = Path(source), {}
    for place, name, words in _table_rows(path) if _is_table(path) else _line_rows(path):
        if not name.strip() or not _entries(words):
            raise InputError(
                f"{path}, {place}: give a topic's name and words, as 'Bread: dough, loaf'."
            )
        codebook.setdefault(name.strip(), []).extend(_entries(words))
    if not codebook:
        raise InputError(f"{path} names no topic; write lines such as 'Bread: dough, loaf'.")
    return codebook


def seed_word_ids(codebook: dict[str, list[str]], vocabulary: Vocabulary) -> list[list[int]]:
    """The known words of each topic. Warns of the unknown ones by name."""
    lists = []
    for name, entries in codebook.items():
        ids, unknown = [], []
        for entry in entries:
            # A phrase, or a run of Chinese, is split as the messages were.
            parts = (
                [entry] if entry in vocabulary.ids else split_words(pl.Series([entry])).spellings
            )
            known = [vocabulary.ids[part] for part in parts if part in vocabulary.ids]
            ids += known
            if not known:
                unknown.append(entry)
        if not ids:
            raise InputError(
                f"No seed word of '{name}' is in the vocabulary ({', '.join(unknown)}); choose "
                "words that the messages use, or lower --min-count."
            )
        if unknown:
            logger.warning(
                "Seed words of '%s' not in the vocabulary: %s.", name, ", ".join(unknown)
            )
        lists.append(sorted(set(ids)))
    return lists


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLE_SUFFIXES


def _table_rows(path: Path) -> list[tuple[str, str, str]]:
    from threadtopics.readers.tables import read_table

    table = read_table(path, expect=["topic", "words"]).select("_row", "topic", "words")
    return [(f"row {row}", name or "", words or "") for row, name, words in table.iter_rows()]


def _line_rows(path: Path) -> list[tuple[str, str, str]]:
    rows = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip() and not line.startswith("# "):
            name, words, *_ = *re.split("[:：\t]", line, maxsplit=1), ""
            rows.append((f"line {number}", name, words))
    return rows


def _entries(words: str) -> list[str]:
    return [entry for entry in re.split(r"[\s,;，、；]+", words) if entry]
