"""Steps over a column of strings that spare the many which they cannot change."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from threadtopics.offsets import offsets_of


def is_unusual(text: pl.Series, signs: str = "") -> pl.Series:
    """Whether each string has a character beyond ASCII, or one of the `signs`.

    A pattern that took both at once would be searched five times as slowly.
    """
    has_others = text.str.len_bytes() != text.str.len_chars()
    wanted = "".join(sorted(filter(str.isascii, set(signs))))
    return has_others | text.str.contains(f"[{re.escape(wanted)}]") if wanted else has_others


def rewrite_where(
    text: pl.Series, is_needy: pl.Series, rewrite: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    needy = is_needy.arg_true()
    if needy.is_empty():
        return text
    if len(needy) == len(text):
        return rewrite(text).rename(text.name)
    return text.clone().scatter(needy, rewrite(text.gather(needy)))


def rewrite_matching(text: pl.Series, pattern: str, rewrite: Callable[[str], str]) -> pl.Series:
    """Run Python code on only the few strings that need it."""
    return rewrite_where(
        text, text.str.contains(pattern), lambda some: pl.Series([*map(rewrite, some)])
    )


def utf8_of(text: pl.Series, after_each: str = "") -> tuple[np.ndarray, np.ndarray]:
    """The bytes of all strings and eight zeros, and the offsets of the strings among them."""
    joined = pl.concat([text, pl.Series(["\0" * 8])]).str.join(after_each).cast(pl.Binary).item()
    sizes = text.str.len_bytes().to_numpy() + len(after_each)
    return np.frombuffer(joined, np.uint8), offsets_of(sizes)
