import gzip
import json
import os
import subprocess
import sys
from unittest.mock import Mock

import pytest

import threadtopics
from tests.forum import forum
from threadtopics.cli import main


@pytest.fixture
def posts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forum().write_csv("posts.csv")
    return "posts.csv"


def modules_after(*arguments):
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from threadtopics.cli import main; main()"
    )
    command = [sys.executable, "-c", program, *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_help_loads_nothing_heavy():
    loaded = modules_after("--help")
    assert "click" in loaded
    assert not loaded & {"numba", "numpy", "polars"}


def test_a_command_does_not_load_the_others():
    loaded = modules_after("fit", "--help")
    assert "threadtopics.cli.fitting" in loaded
    assert "threadtopics.cli.study" not in loaded


def test_help_lists_the_commands_in_the_order_of_use(cli):
    def first_listed(*group):
        lines = cli(*group, "-h").out.partition("Commands:\n")[2].splitlines()
        return [line.split()[0] for line in lines[:3]]

    assert first_listed() == ["demo", "inspect", "fit"]
    assert first_listed("study") == ["rating", "intrusion", "pairwise"]


def test_a_mistyped_command_is_refused_with_the_right_one(cli):
    result = cli("fitt")
    assert result.code == 2 and "'fit'" in result.err


def test_the_version_is_printed(cli):
    assert cli("--version").out == f"threadtopics {threadtopics.__version__}\n"


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a POSIX shell.")
@pytest.mark.parametrize("closing", [">&-", "2>&-"])
def test_a_command_runs_without_a_standard_stream(closing):
    command = ["sh", "-c", f'"$0" -m threadtopics --version {closing}', sys.executable]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert bool(ended.stdout) == (closing == "2>&-")


def test_ctrl_c_ends_a_command_quietly(cli, monkeypatch):
    monkeypatch.setattr(threadtopics, "inspect", Mock(side_effect=KeyboardInterrupt))
    assert vars(cli("inspect", "posts.csv")) == {"code": 130, "out": "", "err": ""}


@pytest.mark.usefixtures("cli", "posts")
def test_a_pattern_names_run_folders_on_windows_too(monkeypatch, tmp_path):
    windows, load = Mock(wraps=os), Mock(side_effect=KeyboardInterrupt)
    windows.name = "nt"
    (tmp_path / "run-seed0").mkdir()
    monkeypatch.setattr("click.core.os", windows)
    monkeypatch.setattr(sys, "argv", ["threadtopics", "messages", "*-seed0"])
    monkeypatch.setattr(threadtopics, "load", load)
    with pytest.raises(SystemExit):
        main()
    assert load.call_args.args[0].name == "run-seed0"


def test_a_plain_fit_and_a_listing_load_only_what_they_need(posts):
    loaded = modules_after("fit", posts, "-o", "run")
    assert "numba" in loaded
    assert not loaded & {"sklearn", "gensim", "matplotlib", "dask", "pandas"}
    assert not modules_after("topics", "run") & {"numba", "numpy", "polars"}


def test_each_command_prints_json(cli, posts):
    def result(*arguments):
        return json.loads(cli(*arguments, "--json").out)

    ledger = result("inspect", posts)
    names = ["format", "rows_read", "messages", "threads", "replies_linked", "missing_parents"]
    assert [ledger[name] for name in names] == ["csv", 180, 180, 30, 150, 0]
    fitted = result("fit", posts, "-k", 3, "-o", "run")
    assert (fitted["model"]["name"], fitted["model"]["settings"]["n_topics"]) == ("leadbp", 3)
    topics = fitted["topics"]
    assert result("topics", "run") == topics == result("apply", "run", posts, "-o", "new")["topics"]
    assert result("rename", "run", 0, "First")[0]["name"] == "First"
    assert [topic["topic"] for topic in result("merge", "run", 0, 1)] == [0, 2]
    assert len(result("undo", "run")) == 3
    assert result("report", "run", "--by", "label")["report"].endswith("report.html")


def test_a_fit_without_k_says_why(cli, posts):
    assert "\nChose 3 topics: " in cli("fit", posts, "-o", "run").out


def test_a_replay_takes_no_other_settings(cli, posts):
    cli("fit", posts, "-k", 3, "-o", "run")
    assert cli("fit", "--replay", "run", "-o", "again").code == 0
    assert "drop --seed" in cli("fit", "--replay", "run", "-o", "again", "--seed", 1).err


def test_users_text_cannot_command_the_terminal(cli, posts):
    cli("fit", posts, "-k", 3, "-o", "run")
    shown = cli("rename", "run", 0, "[/s] \x1b[2J :smile:").out
    assert r"[/s] \x1b[2J :smile:" in shown


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.csv", b"", "empty"),
        ("binary.csv", bytes(range(256)) * 20, "binary.csv"),
        ("cut.jsonl.gz", gzip.compress(forum().write_ndjson().encode())[:-200], "cut"),
        ("numbers.csv", b"id,score\n1,2\n2,3\n", "--text"),
        ("absent.csv", None, "absent.csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_sentence(cli, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    result = cli("fit", tmp_path / name, "-o", tmp_path / "run")
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert name in result.err and cause in result.err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("command", [["inspect"], ["fit", "-o", "run"]])
def test_a_lack_of_memory_gets_one_sentence(cli, posts, monkeypatch, command):
    monkeypatch.setattr("threadtopics.pipeline.linking.build_forest", Mock(side_effect=MemoryError))
    result = cli(*command, posts)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "Memory ran out while" in result.err


def test_a_value_that_is_not_utf8_gets_one_sentence(cli, posts):
    result = cli("inspect", posts, "--where", "label=caf\udce9")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "not valid UTF-8" in result.err


@pytest.mark.parametrize("command", [["inspect"], ["fit", "-k", 3, "-o", "run"]])
def test_a_parent_column_of_unknown_name_is_pointed_out(cli, posts, command):
    forum().rename({"parent_id": "comment_on"}).write_csv(posts)
    assert "--parent 'comment_on'" in cli(*command, posts).err
