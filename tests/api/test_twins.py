"""Each command has a twin in Python, with the same options and defaults."""

import inspect
from dataclasses import asdict

import polars as pl
import pytest

import threadtopics
from threadtopics.api.keywords import FitKeywords, keywords_of
from threadtopics.cli import app
from threadtopics.errors import SettingError, flag_of
from threadtopics.pipeline.settings import fit_settings

# A command's twin is the function or the method of Run of its name, unless it is named here.
TWINS = {
    "messages": "find_messages",
    "study rating": "make_study",
    "study intrusion": "make_study",
    "study pairwise": "make_study",
    "study coding": "make_study",
    "codes": "add_codes",
    "study score": "score_study",
    "study more": "extend_study",
}
# Flags that choose what is printed, or which other function is called.
ONLY_FLAGS = {
    "demo": {"--csv"},
    "codes": {"--add", "--drop", "--level"},
    "effects": {"--level"},
    "study coding": {"-n"},
    "fit": {"--replay"},
    "evaluate": {"--by-topic", "--level"},
    "export": {"--level"},
    "rename": {"--theme"},
    "themes": {"-n", "--regroup"},
    "threads": {"--level"},
    "similar": {"--topic", "--tree", "--themes", "--overlap", "--merge", "--yes", "--level"},
}
ONLY_KEYWORDS = {
    "edit": {"merges", "names", "moves", "theme_names"},
    "study rating": {"metrics", "bases", "questions", "n"},
    "study intrusion": {"metrics", "bases", "questions", "words", "n"},
    "study coding": {"metrics", "bases", "questions", "words", "topics"},
    "study pairwise": {"topics", "n"},
}


def commands_in(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_in(command, f"{name} ")
        else:
            yield prefix + name, command


COMMANDS = dict(commands_in(app))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_twin_have_the_same_options(name):
    twin_name = TWINS.get(name, name.replace("-", "_"))
    twin = getattr(
        threadtopics if twin_name in threadtopics.__all__ else threadtopics.Run, twin_name
    )
    keywords = {} if isinstance(twin, property) else inspect.signature(twin).parameters
    flags = {flag: each for each in COMMANDS[name].params for flag in each.opts if flag[0] == "-"}
    unused = set(flags.values()) - {flags[flag] for flag in {"--json", *ONLY_FLAGS.get(name, ())}}
    for keyword, parameter in keywords.items():
        flag = flag_of(keyword)
        unused -= {flags.get(flag), opposite := flags.get(f"--no-{flag[2:]}")}
        shown = flags[flag].to_info_dict()["default"] if flag in flags else None
        if shown is not None and parameter.default is not None:
            default = parameter.default
            assert shown == (",".join(default) if keyword == "metrics" else default)
        if parameter.kind == parameter.KEYWORD_ONLY and not (flag in flags or opposite):
            assert keyword in ONLY_KEYWORDS.get(name, ()), f"{name} lacks {flag}"
    assert [each.opts for each in unused] == []


def test_the_defaults_that_are_shown_are_those_that_are_used():
    shown = {name: about.default for name, _, about in keywords_of(FitKeywords)}
    assert fit_settings(**shown) == fit_settings()
    assert asdict(fit_settings().read).keys() - shown.keys() == {"chat_rule"}


def test_flags_and_keywords_give_the_same_settings(cli, posts, tmp_path):
    pl.read_csv(posts).with_columns(author=pl.lit("c")).write_csv(posts)
    flags = ["--no-chat-links", "--exclude-bots", "--exclude-author", "a,b", "--min-count", 2]
    cli("fit", posts, "-k", 3, "-o", tmp_path / "run", "--stop-languages", "None", *flags)
    keywords = {"chat_links": False, "exclude_bots": True, "exclude_authors": ["a", "b"]}
    run = threadtopics.fit(posts, 3, min_count=2, stop_languages=[], **keywords)
    assert threadtopics.load(tmp_path / "run").manifest["settings"] == run.manifest["settings"]


def test_a_mistyped_keyword_is_refused_with_the_right_one(posts):
    with pytest.raises(SettingError, match="no option 'stopwords'; try `stop_words`"):
        threadtopics.fit(posts, stopwords=["rye"])
