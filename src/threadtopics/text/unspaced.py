"""Put spaces between the words of scripts that are written without them."""

import re
from functools import partial

import polars as pl

from threadtopics.text.strings import is_unusual, rewrite_matching, rewrite_where
from threadtopics.writing_systems import HAN, KANA, SOUTHEAST_ASIAN, UNSPACED

# A Weibo topic is closed by a second sign and may hold spaces. An open hashtag that runs on
# is a sentence.
_RUN = re.compile(
    rf"(?<![CcF])[#＃](?P<closed>(?=[^#\n]{{0,40}}[{HAN}])[^#\s][^#\n]{{0,38}}(?<!\s))[#＃]"
    rf"|(?<![A-Za-z])[#＃](?P<open>(?:\w|{UNSPACED}){{1,16}})(?!\w|{UNSPACED})"
    rf"|{UNSPACED}+"
)
_NOT_CHINESE = re.compile(f"[{KANA}{SOUTHEAST_ASIAN}]")
_NOT_IN_A_TAG = re.compile(rf"(?!{UNSPACED})\W")


def add_spaces(text: pl.Series) -> pl.Series:
    return rewrite_where(text, is_unusual(text), _spaced)


def _spaced(text: pl.Series) -> pl.Series:
    # Jieba knows more Simplified Chinese words; ICU is better at all else.
    by_jieba = _cut_simplified_runs(text.filter(~text.str.contains(_NOT_CHINESE.pattern)))

    def replace(cut: dict[str, str], match: re.Match[str]) -> str:
        if match.lastgroup:
            return f" #{_NOT_IN_A_TAG.sub('', match[match.lastgroup])} "
        return cut.get(match[0]) or _cut_by_icu(match[0])

    in_chinese, in_others = partial(replace, by_jieba), partial(replace, {})
    return rewrite_matching(
        text,
        UNSPACED,
        lambda message: _RUN.sub(
            in_others if _NOT_CHINESE.search(message) else in_chinese, message
        ),
    )


def _cut_simplified_runs(text: pl.Series) -> dict[str, str]:
    """Each distinct run with spaces around its words. One call for all takes a third as long."""
    runs = (
        text.str.extract_all(f"{UNSPACED}+")
        .explode(empty_as_null=False)
        .drop_nulls()
        .unique()
        .to_list()
    )
    encoded = "\n".join(runs).encode("gb2312", "replace").split(b"\n")
    if not (runs := [run for run, each in zip(runs, encoded, strict=False) if b"?" not in each]):
        return {}
    import rjieba

    cut = " ".join(rjieba.cut("\n".join(runs)))
    return dict(zip(runs, f" {cut} ".split("\n"), strict=True))


def _cut_by_icu(run: str) -> str:
    from icu4py.breakers import WordBreaker

    return f" {' '.join(WordBreaker(run, 'und'))} "


def join_phrase(phrase: str) -> str:
    """Take out the spaces that the script does not write."""
    return re.sub(rf"(?<={UNSPACED}) (?={UNSPACED})", "", phrase)
