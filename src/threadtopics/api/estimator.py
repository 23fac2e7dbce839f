"""The scikit-learn estimator, over `fit` and `Run.apply`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from threadtopics.analysis.scores.held_out import LEAST_HIDDEN_WORDS, held_out_gain
from threadtopics.api.fitting import fit
from threadtopics.api.inputs import Inputs, as_inputs
from threadtopics.api.keywords import FitKeywords, ReadKeywords, keywords_of, spelled_out
from threadtopics.api.run import Run, temporary_folder
from threadtopics.errors import InputError
from threadtopics.models.registry import DEFAULT_MODEL
from threadtopics.pipeline.settings import read_options_from
from threadtopics.workflows.probabilities import messages_of_rows


class ThreadTopics(TransformerMixin, BaseEstimator):
    """Topics as a scikit-learn transformer, with the options of `threadtopics.fit`.

    `X` is a data frame, or a list, array or series of texts. After `fit`, `run_` is the `Run` and
    `components_` is its `topic_word`. A pickle holds the whole run, messages included.

    >>> model = threadtopics.ThreadTopics(n_topics=6).fit(posts)
    >>> model.transform(["Rye flour makes a heavy loaf.", "My chain keeps slipping."]).shape
    (2, 6)
    """

    run_: Run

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
            return self._by_row(applied, inputs)

    def fit_transform(self, X: Inputs, y: object = None) -> np.ndarray:
        """What `fit` and then `transform` give, in one pass.

        >>> threadtopics.ThreadTopics(4).fit_transform(posts.head(100)).shape
        (100, 4)
        """
        inputs = _inputs(X)
        return self._by_row(self.fit(inputs).run_, inputs)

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
        check_is_fitted(self)
        return np.array([f"topic_{topic}" for topic in self.run_.topics["topic"]], object)

    @property
    def components_(self) -> np.ndarray:
        """Topics by words, as `run_.topic_word`."""
        check_is_fitted(self)
        return self.run_.topic_word

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """The run's folder may end with this process, so its files go along."""
        state = dict(super().__getstate__())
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
        super().__setstate__(state)

    def _read_options(self, inputs: list[Any]) -> dict[str, Any]:
        """Bare texts have no columns to name or to filter on."""
        if getattr(inputs[0], "ndim", 2) == 1 or list(getattr(inputs[0], "columns", ())) == [
            "text"
        ]:
            return {}
        return {name: getattr(self, name) for name, _, _ in keywords_of(ReadKeywords)}

    @contextmanager
    def _applied(self, inputs: list[Any]) -> Iterator[Run]:
        check_is_fitted(self)
        applied = self.run_.apply(inputs, jobs=self.jobs, **self._read_options(inputs))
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


def _inputs(X: Inputs) -> list[Any]:
    inputs = as_inputs(X, a_word_is_a_path=False)
    if not inputs:
        raise InputError("There are no messages; give at least one.")
    return [item.collect() if isinstance(item, pl.LazyFrame) else item for item in inputs]
