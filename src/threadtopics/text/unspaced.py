"""Put spaces between the words of scripts that are written without them."""

import re
from collections.abc import Iterable

import polars as pl

from threadtopics.text.clean import rewrite_matching, rewrite_non_ascii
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
    return rewrite_non_ascii(text, lambda some: rewrite_matching(some, UNSPACED, _spaced))


def _spaced(message: str) -> str:
    only_chinese = not _NOT_CHINESE.search(message)

    def replace(match: re.Match[str]) -> str:
        if tag := match["closed"] or match["open"]:
            return f" #{_NOT_IN_A_TAG.sub('', tag)} "
        return f" {' '.join(_segment(match[0], only_chinese))} "

    return _RUN.sub(replace, message)


def _segment(run: str, only_chinese: bool) -> Iterable[str]:
    # Jieba knows more Simplified Chinese words; ICU is better at all else.
    if only_chinese and b"?" not in run.encode("gb2312", "replace"):
        import rjieba

        return rjieba.cut(run)
    from icu4py.breakers import WordBreaker

    return WordBreaker(run, "und")


def join_phrase(phrase: str) -> str:
    """Take out the spaces that the script does not write."""
    return re.sub(rf"(?<={UNSPACED}) (?={UNSPACED})", "", phrase)
