"""Every public name is typed and documented, and its example runs."""

import doctest
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pytest

import threadtopics
from scripts.api_reference import PAGE, public_names, reference, result_types
from threadtopics.api import results
from threadtopics.api.demo import write_demo_csv

PUBLIC = dict(public_names())
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]
WITH_EXAMPLES = [name for name, value in PUBLIC.items() if ">>>" in (value.__doc__ or "")]


@pytest.fixture(scope="module")
def setting(tmp_path_factory):
    """The folder and the names that the reference's introduction describes."""
    folder = tmp_path_factory.mktemp("examples")
    posts = pl.read_csv(write_demo_csv(folder / "posts.csv"))
    made = threadtopics.make_study("rating", threadtopics.demo(folder / "run"), folder / "study")
    sheet = min(Path(made["for_raters"]).glob("*.csv"))
    answered = pl.read_csv(sheet).with_columns(answer=pl.lit(4))
    answered.write_csv(Path(made["answers"], sheet.name))
    return folder, {"posts": posts, "model": threadtopics.ThreadTopics(6).fit(posts)}


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_runs(name, setting, tmp_path, monkeypatch):
    folder, names = setting
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    names = names | {"threadtopics": threadtopics, "np": np, "pl": pl}
    names["run"] = threadtopics.load("run")
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


def test_every_name_has_a_docstring_and_every_function_an_example():
    assert [name for name, value in PUBLIC.items() if not value.__doc__] == []
    assert set(FUNCTIONS) - set(WITH_EXAMPLES) == set()


def test_no_result_is_described_by_the_signature_that_python_makes_up():
    made_up = [kind for kind in result_types() if kind.__doc__.startswith(f"{kind.__name__}(")]
    assert made_up == []


# scikit-learn sets the signatures of get_params and set_params.
@pytest.mark.parametrize("name", [name for name in FUNCTIONS if not name.endswith("_params")])
def test_options_are_spelled_out_and_results_named(name):
    signature = inspect.signature(PUBLIC[name])
    assert signature.return_annotation not in (signature.empty, Any, dict[str, Any])
    for parameter in signature.parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert parameter.name == "self" or parameter.annotation not in (parameter.empty, Any)


def test_a_result_has_only_the_keys_of_its_type(setting):
    folder, _ = setting
    run = threadtopics.load(folder / "run")
    scores = run.evaluate("community")
    for result, kind in [
        (run.ledger, results.RowCounts),
        (threadtopics.inspect(folder / "posts.csv"), results.RowCounts),
        (scores, results.Evaluation),
        (scores["vectors"], results.VectorSource),
        (threadtopics.score_study(folder / "study"), results.StudyScores),
    ]:
        assert result.keys() - kind.__annotations__.keys() == set(), kind


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python scripts/api_reference.py"


def test_a_users_type_checker_sees_every_name(tmp_path):
    (script := tmp_path / "script.py").write_text(
        f"from threadtopics import {', '.join(threadtopics.__all__)}\n"
        "run = fit('posts.csv', min_count='two')\n"
        "run.apply(['text'], txet='body')\n"
        "nmi: str = run.evaluate()['nmi']\n"
    )
    assert Path(threadtopics.__file__).with_name("py.typed").exists()
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", script], capture_output=True, text=True
    ).stdout
    assert re.findall(r"script.py:(\d+): error", checked) == ["2", "3", "4"], checked
