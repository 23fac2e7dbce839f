"""Which values of the input are, or may be, people's names, and who bears a given word."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import polars as pl
from anyascii import anyascii

from threadtopics.readers.checks.names_met import MENTIONS, field_words, names_people
from threadtopics.text.clean import OPTIONAL_MARKS
from threadtopics.text.strings import rewrite_matching
from threadtopics.writing_systems import UNSPACED

# Fields that say what a message is about, or where it is from.
_SUBJECT = re.compile(
    r"\b(title|subject|headline|(hash)?tag|topic|theme|keyword|query|categor(y|ie)|label|flair"
    r"|subreddit|community|channel|guild|forum|board|site|source|platform|domain|entity|annotation"
    r"|url|(perma)?link|file|path|lang(uage)?|country|region|state|city|place|location)s?\b"
)
_WRITTEN_OUT = r"^\p{Lu}[\p{L}\p{M}'’.-]*(?: \p{Lu}[\p{L}\p{M}'’.-]*){1,3}$"
_HANDLE = r"^@|^\S+@\S+$|^\p{L}[\p{L}\p{N}.-]*(?:_|\p{Ll}\p{Lu}|\p{Ll}{3}\d)[\w.-]*$"
# Before a word that is sought only at the start of names.
START = "^"
_LEAST_HANDLES = 10
_VALUES_JUDGED = 200
# Someone who fills this share of a field is known to the others, who may call them by any part of
# their name. So in a small community everybody is prominent.
_PROMINENT_SHARE = 1 / 200
_NAMES_AT_ONCE = 200_000
_SPELLED_OUT = re.compile(rf"(?:(?!{UNSPACED})[^\x00-\x7f])+")


@dataclass(frozen=True)
class Bearers:
    """The names that hold some word."""

    field: str
    # In the field that has most of them.
    count: int
    any_person: bool
    any_prominent: bool


@dataclass(frozen=True)
class NameMatches:
    """By folded word: it is a whole name, a part such as `eve` in `EveSmith92`, or inside one."""

    whole: dict[str, Bearers]
    part: dict[str, Bearers]
    inside: dict[str, Bearers]


def is_subject_field(field: str) -> bool:
    return not names_people(field) and bool(_SUBJECT.search(field_words(field)))


def folded(texts: pl.Series) -> pl.Series:
    """One spelling for José, jose and JOSE_, for Müller and Mueller, and for Иван and Ivan."""
    return _parts(texts).str.replace_all(" ", "", literal=True)


class KnownNames:
    def __init__(
        self, names: pl.DataFrame, n_rows: int, in_dictionary: Callable[[str], bool]
    ) -> None:
        """`names` is as `NamesMet` gives it, for an input of `n_rows` rows."""
        self._in_dictionary = in_dictionary
        self._authors = names.filter(
            pl.col("field").is_in(list(filter(names_people, names["field"].unique())))
        )["value"]
        self.people_fields: list[str] = []
        self.n_fields = len(set(names["field"].unique()) - {MENTIONS})
        kept = [names.clear().with_columns(is_person=True, is_prominent=True)]
        for (field,), values in names.partition_by("field", as_dict=True).items():
            is_person = field == MENTIONS or names_people(field) or self._holds_people(values)
            if is_person:
                self.people_fields.append(field)
            elif is_subject_field(field):
                values = values.filter(self._written_out(values["value"], all))
            count = pl.col("count")
            # A list of members has each name once, however many messages there are.
            is_list = (count.max() == 1) & (field != MENTIONS)
            total = pl.when(is_list).then(count.sum()).otherwise(count.sum().clip(n_rows))
            is_prominent = (count >= _PROMINENT_SHARE * total) & is_person
            kept.append(values.with_columns(is_person=is_person, is_prominent=is_prominent))
        self._names = pl.concat(kept)

    def find(self, words: Collection[str], anywhere: Collection[str]) -> NameMatches:
        """`words` are folded. Those of `anywhere` are also sought inside the names."""
        sought = pl.Series([*words, *anywhere], dtype=pl.String).implode()
        found: list[list[pl.DataFrame]] = [[], [], []]
        for first in range(0, self._names.height + 1, _NAMES_AT_ONCE):
            names = self._names.slice(first, _NAMES_AT_ONCE)
            parts = _parts(names["value"].str.replace(r"^/?u/|(.)@.*", "$1"))
            whole = parts.str.replace_all(" ", "", literal=True)
            inside = (START + whole).str.extract_many(list(anywhere) or ["\0"], overlapping=True)
            for hits, pieces in zip(
                found, (whole.str.split(" "), parts.str.split(" "), inside), strict=True
            ):
                each = names.with_columns(word=pieces).explode("word", empty_as_null=False)
                hits.append(each.filter(pl.col("word").is_in(sought)).unique())
        return NameMatches(*(_bearers(pl.concat(hits)) for hits in found))

    def _holds_people(self, values: pl.DataFrame) -> bool:
        """Whatever it is called, a field holds people if half of its commonest values look so."""
        some = values.top_k(_VALUES_JUDGED, by=["count", "value"])["value"]
        is_subject = is_subject_field(values["field"][0])
        looks = self._written_out(some, all if is_subject else any)
        if not is_subject:
            looks |= some.is_in(self._authors.implode())
            looks |= some.str.contains(_HANDLE) & (len(some) >= _LEAST_HANDLES)
        return 2 * looks.sum() >= len(some)

    def _written_out(self, values: pl.Series, how_many: Callable[..., bool]) -> pl.Series:
        """Capitalised words, of which `any` or `all` are in no dictionary."""
        is_name = values.str.contains(_WRITTEN_OUT)
        unknown = [
            how_many(not self._in_dictionary(word) for word in value.lower().split())
            for value in values.filter(is_name)
        ]
        return is_name.scatter(is_name.arg_true(), pl.Series(unknown, dtype=pl.Boolean))


def _parts(texts: pl.Series) -> pl.Series:
    """Folded, with a space wherever a sign, the letter case or a digit starts a new part."""
    plain = (
        texts.str.normalize("NFKC")
        .str.replace_all(OPTIONAL_MARKS, "")
        .str.replace_all(r"[^\p{L}\p{M}\p{N}]+", " ")
    )
    return (
        rewrite_matching(plain, r"[^\x00-\x7f]", _in_latin_letters)
        .str.replace_all(r"(\p{Ll})(\p{Lu})|(\p{L})(\p{N})", "$1$3 $2$4")
        .str.replace_all(r"(\p{Lu})(\p{Lu}\p{Ll})|(\p{N})(\p{L})", "$1$3 $2$4")
        .str.to_lowercase()
        .str.replace_all(r"([aou])e|[^\p{L}\p{M}\p{N} ]", "$1")
    )


def _in_latin_letters(text: str) -> str:
    """Scripts without spaces stay, as too many of their words sound alike."""
    return _SPELLED_OUT.sub(lambda found: anyascii(found[0]), text)


def _bearers(hits: pl.DataFrame) -> dict[str, Bearers]:
    by_field = hits.group_by("word", "field").agg(pl.len(), pl.any("is_person", "is_prominent"))
    by_word = (
        by_field.sort("is_person", "len", "field", descending=True)
        .group_by("word")
        .agg(pl.first("field", "len"), pl.any("is_person", "is_prominent"))
    )
    return {row[0]: Bearers(*row[1:]) for row in by_word.iter_rows()}
