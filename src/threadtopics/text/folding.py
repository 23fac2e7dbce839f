"""Which spellings are forms of one word."""

from collections.abc import Iterator

import polars as pl

from threadtopics.text.strings import rewrite_where
from threadtopics.text.words import plain_spelling

# Snowball's stemmers, for languages with many endings. In English and the Romance languages they
# join words of different meanings ("universe" and "university", "casa" and "caso").
_STEMMERS = {
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "et": "estonian",
    "fi": "finnish",
    "hi": "hindi",
    "hr": "serbian",
    "hu": "hungarian",
    "hy": "armenian",
    "lt": "lithuanian",
    "ne": "nepali",
    "nl": "dutch_porter",
    "no": "norwegian",
    "pl": "polish",
    "ro": "romanian",
    "ru": "russian",
    "sr": "serbian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
}
_SHORTEST_STEM = 3
_KOREAN_PARTICLES = (
    "에서는|에서도|으로는|이라는|에서|에게|한테|까지|부터|보다|처럼|으로|이랑|이나|에는|에도|라는"
    "|[이가은는을를의도만와과에로랑]"
)
# For other languages: patterns, and the base forms that they lead to. A form is folded only if the
# corpus has its base, or another form of it.
_AFFIXES = {
    "en": [
        (r"^(.{2,}[^isu'])s$", "$1"),
        (r"^(.{2,})ies$", "${1}y"),
        (r"^(.{2,}(?:ch|sh|ss|x|o)|.+us)es$", "$1"),
        (r"^(.*(?:kni|wi))ves$", "${1}fe"),
        (r"^(.*(?:l|oa|ie))ves$", "${1}f"),
        (r"^(.*wom)en$", "${1}an"),
    ],
    "es": [
        (r"^(.{2,}[aeiou])s$", "$1"),
        (r"^(.{2,}[^aeiou])es$", "$1"),
        (r"^(.{2,})ces$", "${1}z"),
    ],
    "pt": [
        (r"^(.{2,}[aeiou])s$", "$1"),
        (r"^(.{2,}[rsz])es$", "$1"),
        (r"^(.{2,})[oa]es$", "${1}ao"),
        (r"^(.{2,}[aeo])is$", "${1}l"),
        (r"^(.{2,})ns$", "${1}m"),
    ],
    "fr": [(r"^(.{3,})[sx]$", "$1"), (r"^(.{3,})aux$", "${1}al")],
    "ca": [(r"^(.{3,})s$", "$1"), (r"^(.{3,})es$", "${1}a")],
    "it": [(r"^(.{3,}?)h?i$", "${1}o"), (r"^(.{3,})i$", "${1}e"), (r"^(.{3,}?)h?e$", "${1}a")],
    "uk": [(r"^(.{3,}?)(?:ами|ями|ого|ому|ові|ів|ах|ях|ам|ом|ою|ею|ий|ої|их|[аяуюиіїео])$", "$1")],
    "sk": [(r"^(.{3,}?)(?:ami|och|om|ov|ou|[aeiouy])$", "$1")],
    "bg": [(r"^(.{3,}?)(?:ите|ата|ото|ът|та|то|[аио])$", "$1")],
    "id": [(r"^(.{4,})(?:nya|ku|mu|lah)$", "$1")],
    "ar": [(r"^(?:[وف]?[بك]?ال|و?لل)(.{3,})$", "$1")],
    "fa": [(r"^(.{3,})هاي?$", "$1")],
    "he": [(r"^[וש]?ה(.{3,})$", "$1")],
    "ko": [
        (rf"^(.{{2,}}?)들?(?:{_KOREAN_PARTICLES})$", "$1"),
        (r"^(.{2,})들$", "$1"),
        (r"^(.)(?:[은을를]|에서?|으로)$", "$1"),
    ],
}
_NOT_PLURALS = ("news", "windows", "goods", "arms", "aids", "rights", "glasses", "ios", "pros")
_OFTEN_WITHOUT_ACCENTS = ("es", "pt", "fr", "it", "ca", "ro")
_ACCENTS = str.maketrans("áàâãăéèêëíìîïóòôõúùûüçșț", "aaaaaeeeeiiiioooouuuucst")


def fold(words: pl.DataFrame) -> pl.Series:
    """For each `word`, with its `language` and `count`, a key that all its forms share."""
    # A hashtag is its word, and "U.K.", "F-35" and "401(k)" are "uk", "f35" and "401k".
    keys = plain_spelling(words["word"])
    keys = rewrite_where(keys, keys.str.contains("[-()#.]"), _without_signs)
    table = words.with_columns(key=keys)
    table = table.with_columns(
        pl.when(pl.col("language").is_in(_OFTEN_WITHOUT_ACCENTS))
        .then(pl.col("key").str.replace_many({chr(a): chr(b) for a, b in _ACCENTS.items()}))
        .otherwise("key")
        .alias("key")
    )
    # The same letters are folded alike, by the language that uses them most.
    distinct = table.group_by("key").agg(commonest("language").max(), pl.sum("count"))
    bases = pl.concat([distinct.select("key", base="key").clear(), *_bases(distinct)])
    return table["key"].replace(bases["key"], bases["base"])


def _without_signs(keys: pl.Series) -> pl.Series:
    keys = keys.str.replace_all(r"^#|[-()]", "")
    return keys.zip_with(keys.str.contains("[0-9]|^\\."), keys.str.replace_all(r"\.", ""))


def commonest(column: str) -> pl.Expr:
    """Within a group, the column's values in the rows with the highest `count`."""
    return pl.col(column).filter(pl.col("count") == pl.max("count"))


def _bases(keys: pl.DataFrame) -> Iterator[pl.DataFrame]:
    inflected = keys.filter(~pl.col("key").str.contains("[0-9&+#]"))
    by_language = inflected.partition_by("language", as_dict=True)
    yield from pl.collect_all(
        [
            _without_affixes(own.lazy(), _AFFIXES[code])
            for (code,), own in by_language.items()
            if code in _AFFIXES
        ],
        engine="in-memory",
    )
    for (code,), own in by_language.items():
        if code in _STEMMERS:
            yield _stemmed(own["key"], _STEMMERS[code])


def _stemmed(keys: pl.Series, algorithm: str) -> pl.DataFrame:
    from Stemmer import Stemmer

    # Turkish parts a name from its endings with an apostrophe.
    stems = Stemmer(algorithm, 0).stemWords(keys.str.replace("'.*", "").to_list())
    table = pl.DataFrame({"key": keys, "base": stems})
    return table.filter(pl.col("base").str.len_chars() >= _SHORTEST_STEM)


def _without_affixes(keys: pl.LazyFrame, affixes: list[tuple[str, str]]) -> pl.LazyFrame:
    key = pl.col("key")
    any_affix = "|".join(pattern for pattern, _ in affixes)
    affixed = keys.filter(key.str.contains(any_affix), ~key.is_in(_NOT_PLURALS)).cache()
    forms = pl.concat(
        affixed.filter(key.str.contains(pattern)).select("key", base=key.str.replace(pattern, base))
        for pattern, base in affixes
    ).unique()
    forms = forms.join(keys.select(base="key", count="count"), on="base", how="left")
    forms = forms.filter(pl.col("count").is_not_null() | (pl.len().over("base") > 1))
    forms = forms.sort("count", "base", descending=True, nulls_last=True).unique(
        "key", keep="first"
    )
    # A base is not folded further: "고양이" (cat) only seems to end in a particle.
    return forms.filter(~key.is_in(pl.col("base").implode())).drop("count")
