"""The function words of a corpus: those that its languages' lists hold, and those that none has."""

import numpy as np
import polars as pl

from threadtopics.text.language import language_codes, stop_lists
from threadtopics.text.words import SplitText, plain_spelling

# Another language's function word is this language's own word ("war", "die") if its messages use
# it this many times as often as their quotations of the other language explain.
_OWN_WORD_RATIO = 4
_QUOTATION_MARKERS = 15
# Lists cover a third or more of ordinary text. Under this share, a thread's language has none.
_COVERED_SHARE = 0.2
_LEAST_MESSAGES, _LEAST_MESSAGE_SHARE = 12, 0.015
_LEAST_CONTEXT = 30
_MOST_CANDIDATES = 200
# A word that keeps to one of K subjects has a divergence of K - 1.
_MOST_DIVERGENCE = 0.5
# A subject's words come again within a message, so fewer messages have them than chance would give.
_LEAST_SPREAD = 0.8
# In running text, half of the commonest words have three letters at most. Keywords, headlines and
# text that was cleaned beforehand have no function words to find.
_COMMONEST, _TINY = 10, r"^(?:\p{L}\p{M}*){1,3}$"


def listed_by_language(text: SplitText, language: np.ndarray) -> dict[str, list[str]]:
    """For each language in the text, its stop list and what it quotes of the others' lists."""
    lists = stop_lists().drop("evidence")
    codes = language_codes(np.unique(language)).drop_nulls()
    own = lists.filter(pl.col("language").is_in(codes.implode()))
    counts = text.count(~text.given, language)
    counts = (
        counts.with_columns(
            language_codes(counts["language"].to_numpy()), plain_spelling(counts["word"])
        )
        .join(own, on="word", how="semi")
        .group_by("language", "word")
        .sum()
    )
    at_home = counts.join(own, on=["language", "word"]).rename(
        {"language": "home", "count": "at_home"}
    )
    abroad = (
        at_home.join(codes.to_frame(), how="cross")
        .join(own, on=["language", "word"], how="anti")
        .join(counts, on=["language", "word"], how="left")
        .with_columns(pl.col("count").fill_null(0))
        .sort("at_home", "word", descending=True)
    )
    quoted_share = (pl.col("count") / pl.col("at_home")).head(_QUOTATION_MARKERS).median()
    explained = pl.col("at_home") * quoted_share.over("home", "language")
    is_quoted = (pl.col("count") <= _OWN_WORD_RATIO * explained + 1) & (
        pl.col("count").is_between(1, pl.col("at_home"))
    )
    words = pl.concat([own, abroad.filter(is_quoted).select("language", "word")]).unique()
    return {code: sorted(words.filter(language=code)["word"]) for code in codes}


def unlisted_function_words(
    text: SplitText, thread: np.ndarray, is_listed: np.ndarray, counted: np.ndarray
) -> list[str]:
    """Short, common words that go with every subject, in threads that the lists do not cover.

    `is_listed` and `counted` are for each token; boilerplate and the like are not counted.
    """
    counted = counted & ~text.given
    listed, total = (
        np.bincount(thread, text.sum_by_message(each)) for each in (counted & is_listed, counted)
    )
    is_word = text.is_word & counted & ~is_listed
    chosen = is_word & text.by_token((listed < _COVERED_SHARE * total)[thread])
    n_words = len(text.spellings)
    uses = pl.Series(text.message_of[chosen] * np.int64(n_words) + text.ids[chosen]).unique()
    messages, words = np.divmod(uses.to_numpy(), n_words)
    n_messages = np.bincount(words, minlength=n_words)
    commonest = pl.DataFrame({"n": n_messages, "word": text.spellings}).top_k(
        _COMMONEST, by=["n", "word"]
    )
    if 2 * commonest["word"].str.contains(_TINY).sum() < _COMMONEST:
        return []
    lengths = np.bincount(text.message_of[chosen])
    shares = np.bincount(text.ids[chosen], minlength=n_words) / max(lengths.sum(), 1)
    least = max(_LEAST_MESSAGES, _LEAST_MESSAGE_SHARE * np.count_nonzero(lengths))
    is_short = text.spellings.str.contains(r"^\p{Ll}{2,6}$|^[\p{Lo}\p{M}]{2,5}$").to_numpy()
    # A word that the covered threads use as much is one of theirs.
    is_theirs = np.bincount(text.ids.compress(is_word & ~chosen), minlength=n_words) >= n_messages
    candidates = text.by_spelling(np.flatnonzero(is_short & (n_messages >= least) & ~is_theirs))
    candidates = candidates[np.argsort(-n_messages[candidates], kind="stable")][:_MOST_CANDIDATES]
    found = []
    for word in candidates.tolist():
        if n_messages[word] < _LEAST_SPREAD * -np.expm1(-shares[word] * lengths).sum():
            continue
        # Words as common as this one may be function words, which keep company by grammar.
        context = (n_messages > 1) & (n_messages <= 0.6 * n_messages[word])
        has_word = np.zeros(text.n_messages, bool)
        has_word[messages[words == word]] = True
        seen = np.bincount(words[has_word[messages]], minlength=n_words)
        if _divergence(seen[context], n_messages[context]) < _MOST_DIVERGENCE:
            found.append(word)
    return sorted(set(plain_spelling(text.spellings.gather(found))))


def _divergence(seen: np.ndarray, overall: np.ndarray) -> float:
    """The chi-squared divergence of a sample from the whole that it is part of, less chance's."""
    size, total = seen.sum(), overall.sum()
    if size < _LEAST_CONTEXT:
        return np.inf
    pairs = (seen * (seen - 1) / (overall - 1)).sum()
    return float(pairs * (total - 1) / (size * (size - 1)) - 1)
