"""Options that several functions share. Each is declared once, for Python and the command line.

A function takes a group as `**options: Unpack[ReadKeywords]` under `@spelled_out`, and its command
under `@with_options(ReadKeywords)`. Nothing heavy may be imported here, as `--help` reads it.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypedDict, TypeVar, cast, get_args, get_type_hints

from threadtopics.errors import SettingError, option

Function = TypeVar("Function", bound=Callable[..., Any])
Names = str | Iterable[str] | None
File = str | Path | None


@dataclass(frozen=True)
class About:
    help: str
    # What the flag takes. `cli.options` parses by it; a switch has none.
    metavar: str | None = None
    default: Any = None


class ReadKeywords(TypedDict, total=False):
    """How to read the input, and which messages to keep."""

    text: Annotated[str | None, About("The column of the text.", "COLUMN")]
    id: Annotated[str | None, About("The column of message ids.", "COLUMN")]
    parent: Annotated[str | None, About("The column of the parents' ids.", "COLUMN")]
    time: Annotated[str | None, About("The column of dates.", "COLUMN")]
    author: Annotated[str | None, About("The column of authors.", "COLUMN")]
    format: Annotated[str | None, About("The format, if it is misrecognised.", "NAME")]
    encoding: Annotated[str | None, About("A table's encoding, if it is misread.", "NAME")]
    date_format: Annotated[str | None, About("How dates are written, such as %d/%m/%Y.", "FORMAT")]
    since: Annotated[str | date | None, About("Keep this day and later.", "DATE")]
    until: Annotated[str | date | None, About("Keep this day and earlier.", "DATE")]
    communities: Annotated[Names, About("Keep these subreddits, channels or lists.", "A,B")]
    languages: Annotated[Names, About("Keep these languages, such as en or de.", "A,B")]
    exclude_authors: Annotated[Names, About("Leave out these authors.", "A,B")]
    exclude_bots: Annotated[bool, About("Leave out known bots.", default=False)]
    where: Annotated[
        Names | Mapping[str, Any],
        About("Keep rows with this value in a column. Several may be given.", "COLUMN=VALUE"),
    ]
    chat: Annotated[bool, About("Treat a table with times and authors as chat.", default=False)]
    chat_links: Annotated[bool, About("Infer which message a chat message answers.", default=True)]


class ModelKeywords(TypedDict, total=False):
    """What shapes the words, the leaders and the model."""

    sweeps: Annotated[
        int | None, About("Sweeps of a sampler, or rounds of the default model.", "N")
    ]
    options: Annotated[
        Mapping[str, Any] | None, About("Other settings of the model, by name.", "NAME=VALUE")
    ]
    codebook: Annotated[
        File | Iterable[Any],
        About("The topics to look for, as a table of code, name and definition.", "FILE"),
    ]
    seed_words: Annotated[
        File | Mapping[str, Iterable[str]],
        About("Names of topics with words that steer them, as lines 'name: word, word'.", "FILE"),
    ]
    stop_words: Annotated[File | Iterable[str], About("More words to ignore.", "FILE")]
    stop_languages: Annotated[
        Names, About("The stop lists to use, or none. Detected by default.", "A,B|none")
    ]
    min_count: Annotated[
        int | None, About("Ignore rarer words. By default 1 to 5, by corpus size.", "N")
    ]
    max_words: Annotated[int, About("Keep at most this many words.", "N", 100_000)]
    fold_words: Annotated[bool, About("Count the forms of a word as one.", default=True)]
    keep_boilerplate: Annotated[
        bool,
        About("Count recurring passages, unmarked quotations, code and logs too.", default=False),
    ]
    hashtag_labels: Annotated[
        bool, About("Make hashtags a column of labels, not words.", default=False)
    ]
    encoder: Annotated[
        File, About("A sentence encoder with ONNX files: a hub name or a folder.", "MODEL")
    ]
    vector_column: Annotated[
        str | None, About("The column with your own vector for each message.", "COLUMN")
    ]
    leaders: Annotated[File, About("A leader detector that you trained.", "FILE")]
    leader_offset: Annotated[float, About("Added to the detector's leader score.", "X", 0.0)]


class FitKeywords(ModelKeywords, ReadKeywords, total=False):
    pass


class SheetKeywords(TypedDict, total=False):
    """How a study's questions are put on sheets."""

    raters: Annotated[
        int | None, About("Answers wanted for each question: 2 to rate or code, else 3.", "N")
    ]
    cap: Annotated[
        int | None, About("The most questions for one rater: 50 if pairwise, else all.", "N")
    ]
    checks: Annotated[
        int | None, About("Check questions on a sheet: 5 if pairwise, else none.", "N")
    ]
    guidelines: Annotated[File, About("Your own guidelines, as plain text.", "FILE")]
    glossary: Annotated[File, About("A table with the columns word and meaning.", "FILE")]
    seed: Annotated[int, About("The same runs and seed give the same study.", "N", 0)]


class ScreeningKeywords(TypedDict, total=False):
    """Which raters and answers count."""

    min_accuracy: Annotated[
        float, About("Drop raters who get a smaller share of the checks right.", "X", 0.7)
    ]
    min_seconds: Annotated[
        float | None, About("Drop raters who take less a question: 10 if pairwise, else 0.", "X")
    ]
    skip_bad: Annotated[
        bool, About("Leave out blank, repeated and out-of-range answers.", default=False)
    ]


def keywords_of(group: type) -> Iterator[tuple[str, Any, About]]:
    """The name, type and description of each option."""
    for name, hint in get_type_hints(group, include_extras=True).items():
        kind, about = get_args(hint)
        yield name, kind, about


def spelled_out(function: Function) -> Function:
    """Show a function's group of options in its signature and its help, and refuse any other."""
    signature = inspect.signature(function)
    *parameters, rest = signature.parameters.values()
    described = [inspect.cleandoc(function.__doc__ or ""), "", "Options:"]
    for name, kind, about in keywords_of(get_args(rest.annotation)[0]):
        parameters.append(
            inspect.Parameter(name, rest.KEYWORD_ONLY, default=about.default, annotation=kind)
        )
        described.append(f"    {name}: {about.help}")
    known = [parameter.name for parameter in parameters]

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        for name in options:
            if name not in known:
                close = get_close_matches(name, known, 1)
                remedy = f"try {option(close[0])}" if close else f"see help({checked.__qualname__})"
                raise SettingError(f"There is no option '{name}'; {remedy}.")
        return function(*arguments, **options)

    checked.__doc__ = "\n".join(described)
    checked.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return cast(Function, checked)
