"""An estimator over `fit` and `Run.apply`. It works with scikit-learn, and without it."""

import inspect
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
import polars as pl

from threadtopics.analysis.scores.held_out import LEAST_HIDDEN_WORDS, held_out_gain
from threadtopics.api.fitting import fit
from threadtopics.api.inputs import Inputs, as_inputs
from threadtopics.api.keywords import FitKeywords, ReadKeywords, keywords_of, spelled_out
from threadtopics.api.run import Run, temporary_folder
from threadtopics.errors import InputError, SettingError
from threadtopics.models.registry import DEFAULT_MODEL
from threadtopics.pipeline.settings import read_options_from
from threadtopics.workflows.probabilities import messages_of_rows


class ThreadTopics:
    """Topics as a scikit-learn transformer, with the options of `threadtopics.fit`.

    `X` is a data frame, or a list, array or series of texts. After `fit`, `run_` is the `Run` and
    `components_` is its `topic_word`. A pickle holds the whole run, messages included.

    >>> model = threadtopics.ThreadTopics(n_topics=6).fit(posts)
    >>> model.transform(["Rye flour makes a heavy loaf.", "My chain keeps slipping."]).shape
    (2, 6)
    """

    run_: Run
    _output: str | None = None

    @spelled_out
    def __init__(
        self,
        n_topics: int | None = None,
        *,
        model: str = DEFAULT_MODEL,
        seed: int = 0,
        jobs: int | None = None,
        **options: Unpack[FitKeywords],
    ) -> None:
        self.n_topics, self.model, self.seed, self.jobs = n_topics, model, seed, jobs
        for name, _, about in keywords_of(FitKeywords):
            setattr(self, name, options.get(name, about.default))

    def fit(self, X: Inputs, y: object = None) -> Self:
        """Find the topics. `y` is ignored.

        >>> len(threadtopics.ThreadTopics(4).fit(posts["text"]).components_)
        4
        """
        self.run_ = fit(_inputs(X), **self.get_params())
        return self

    def transform(self, X: Inputs) -> np.ndarray:
        """The probabilities of the topics, with a row for each row of `X`. Each row sums to 1.

        A repeated row gets what its twin got. A row without a topic, because it has no known word,
        its thread fits no topic or a filter left it out, gets the same probability for every topic.

        >>> model.transform(posts.head(10)).shape
        (10, 6)
        """
        with self._applied(inputs := _inputs(X)) as applied:
            return self._as_asked(self._by_row(applied, inputs), X)

    def fit_transform(self, X: Inputs, y: object = None) -> np.ndarray:
        """What `fit` and then `transform` give, in one pass.

        >>> threadtopics.ThreadTopics(4).fit_transform(posts.head(100)).shape
        (100, 4)
        """
        inputs = _inputs(X)
        return self._as_asked(self._by_row(self.fit(inputs).run_, inputs), X)

    def score(self, X: Inputs, y: object = None) -> float:
        """The held-out fit of `compare`: bits saved on each hidden word of `X`. Higher is better.

        It scores the topics as they were fitted, before any merge.

        >>> model.score(posts) > 0
        True
        """
        with self._applied(_inputs(X)) as applied:
            run = applied._labelled
            gain = held_out_gain(run.fitted.model, run.vocabulary.counts, run.blocks)
        if gain is None:
            raise InputError(
                f"A score needs two threads and about {2 * LEAST_HIDDEN_WORDS} known words; give "
                "more messages."
            )
        return gain

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The names of the columns of `transform`. The words are in `run_.vocabulary`.

        >>> model.get_feature_names_out()[:2].tolist()
        ['topic_0', 'topic_1']
        """
        return np.array([f"topic_{topic}" for topic in self._fitted().topics["topic"]], object)

    @property
    def components_(self) -> np.ndarray:
        """Topics by words, as `run_.topic_word`."""
        return self._fitted().topic_word

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Every option, by name. `deep` is ignored.

        >>> model.get_params()["n_topics"]
        6
        """
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **options: object) -> Self:
        """Change options for the next `fit`.

        >>> threadtopics.ThreadTopics(4).set_params(min_count=2)
        ThreadTopics(n_topics=4, min_count=2)
        """
        # The constructor refuses an option that does not exist.
        type(self)(**options)  # type: ignore[arg-type]
        vars(self).update(options)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Let `transform` give a "pandas" or "polars" frame, or the "default" array.

        >>> threadtopics.ThreadTopics(2).set_output(transform="polars").fit_transform(posts).columns
        ['topic_0', 'topic_1']
        """
        if transform not in ("default", "pandas", "polars", None):
            raise SettingError(f"There is no output {transform!r}; use default, pandas or polars.")
        self._output = transform or self._output
        return self

    def __repr__(self) -> str:
        parameters = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(parameters[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_clone__(self) -> Self:
        clone = type(self)(**deepcopy(self.get_params()))
        clone._output = self._output
        return clone

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(),
            input_tags=InputTags(string=True, allow_nan=True),
        )

    def __getstate__(self) -> dict[str, Any]:
        """The run's folder may end with this process, so its files go along."""
        state = dict(vars(self))
        if run := state.get("run_"):
            files = filter(Path.is_file, run.path.rglob("*"))
            state["run_"] = {
                file.relative_to(run.path).as_posix(): file.read_bytes() for file in files
            }
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if files := state.get("run_"):
            folder = temporary_folder()
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            state["run_"] = Run(folder)
        vars(self).update(state)

    def _fitted(self) -> Run:
        if hasattr(self, "run_"):
            return self.run_
        try:
            from sklearn.exceptions import NotFittedError
        except ImportError:
            NotFittedError = AttributeError
        raise NotFittedError("This ThreadTopics has no topics yet; call `fit` first.")

    def _read_options(self, inputs: list[Any]) -> dict[str, Any]:
        """Bare texts have no columns to name or to filter on."""
        if getattr(inputs[0], "ndim", 2) == 1 or list(getattr(inputs[0], "columns", ())) == [
            "text"
        ]:
            return {}
        return {name: getattr(self, name) for name, _, _ in keywords_of(ReadKeywords)}

    @contextmanager
    def _applied(self, inputs: list[Any]) -> Iterator[Run]:
        applied = self._fitted().apply(inputs, jobs=self.jobs, **self._read_options(inputs))
        try:
            yield applied
        finally:
            shutil.rmtree(applied._folder.parent, ignore_errors=True)

    def _by_row(self, run: Run, inputs: list[Any]) -> np.ndarray:
        table = run.probabilities()
        # The last row, which -1 picks, stands for a row that gave no message.
        table = np.vstack([table, np.full_like(table[:1], np.nan)])
        read = read_options_from(self._read_options(inputs))
        table = table[messages_of_rows(run._labelled, inputs, read)]
        return np.nan_to_num(table, copy=False, nan=1 / table.shape[1])

    def _as_asked(self, table: np.ndarray, X: Inputs) -> Any:
        """In the form that `set_output` chose, or else scikit-learn's `set_config`."""
        sklearn = sys.modules.get("sklearn")
        form = self._output or (sklearn.get_config()["transform_output"] if sklearn else "default")
        if form == "default":
            return table
        names = self.get_feature_names_out().tolist()
        if form == "polars":
            return pl.DataFrame(table, names, orient="row")
        import pandas as pd

        index = X.index if isinstance(X, pd.Series | pd.DataFrame) else None
        return pd.DataFrame(table, index, names)


def _inputs(X: Inputs) -> list[Any]:
    inputs = as_inputs(X, a_word_is_a_path=False)
    if not inputs:
        raise InputError("There are no messages; give at least one.")
    return [item.collect() if isinstance(item, pl.LazyFrame) else item for item in inputs]
