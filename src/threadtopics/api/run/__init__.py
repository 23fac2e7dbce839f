"""The public Run. Each module here holds the methods of one subject.

Methods import what is heavy themselves, so that listing or renaming topics starts at once.
"""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Self, Unpack

import polars as pl

from threadtopics.api.inputs import Inputs, as_inputs
from threadtopics.api.keywords import ReadKeywords, spelled_out
from threadtopics.api.run.checking import Checking
from threadtopics.api.run.coding import Coding
from threadtopics.api.run.editing import Editing
from threadtopics.api.run.estimating import Estimating
from threadtopics.api.run.publishing import Publishing
from threadtopics.api.run.reading import Finding
from threadtopics.api.run.threads import Threads
from threadtopics.store.stored_run import StoredRun
from threadtopics.workflows.save import copy_run


class ByTheme(Estimating, Checking, Threads, Publishing):
    """A run in which each theme stands in for a topic: the column `topic` holds the theme's id.

    >>> run.by_theme().topics.height == run.themes.height
    True
    """

    @property
    def stored(self) -> StoredRun:
        """Internal."""
        return self._opened_run().by_theme()


class Run(Finding, Editing, Estimating, Checking, Coding, Threads, Publishing):
    """A model with its labelled messages, in the folder `path`. An edit changes that at once.

    >>> run.topics["topic"].to_list()
    [0, 1, 2, 3, 4, 5]
    """

    def by_theme(self) -> ByTheme:
        """The same run for shares, scores, figures and exports by theme.

        >>> run.regroup(2).by_theme().shares()["topic"].to_list()
        [0, 1]
        """
        return ByTheme(self.path)

    @spelled_out
    def apply(
        self,
        inputs: Inputs,
        output: str | Path | None = None,
        *,
        force: bool = False,
        jobs: int | None = None,
        scheduler: object = None,
        **options: Unpack[ReadKeywords],
    ) -> "Run":
        """Label new messages with this run's topics. The arguments are those of `fit`.

        >>> run.apply(["My loaf did not rise.", "The chain slips."]).messages["topic"].n_unique()
        2
        """
        from threadtopics.execution.workers import open_workers
        from threadtopics.pipeline.settings import read_options_from
        from threadtopics.workflows.apply import apply_in, apply_into

        given, read = as_inputs(inputs), read_options_from(options)
        with open_workers(jobs, scheduler) as workers:
            if output is not None:
                return written_by(
                    lambda path: apply_into(path, self.stored, given, read, workers, force=force),
                    output,
                )
            applied = apply_in(temporary_folder().parent, self.stored, given, read, workers)
        run = Run._unfinished(applied)
        run._write_page = Run.report  # The bound method would keep the run alive, in a cycle.
        return run

    @spelled_out
    def update(
        self,
        inputs: Inputs,
        output: str | Path | None = None,
        *,
        force: bool = False,
        jobs: int | None = None,
        scheduler: object = None,
        **options: Unpack[ReadKeywords],
    ) -> "Run":
        """A new run with this one's messages and the new ones. The arguments are those of `fit`.

        Ids, names, edits and codes stay, and threads that fit no topic may form new topics. This
        run's columns and filters apply, unless you give others.

        >>> later = run.update(["My second loaf rose well."])
        >>> later.messages.height - run.messages.height
        1
        """
        from threadtopics.execution.workers import open_workers
        from threadtopics.pipeline.settings import read_options_from
        from threadtopics.workflows.update import update_into

        given, read = as_inputs(inputs), read_options_from(options)
        with open_workers(jobs, scheduler) as workers:
            return written_by(
                lambda target: update_into(target, self.stored, given, read, workers, force=force),
                output,
            )

    def changes(self) -> pl.DataFrame:
        """For a run that `update` gave: its new topics, and then the topics that grew.

        The columns are `topic`, `name`, `new`, `messages_before`, `messages`, `share_before` and
        `share`. The topics whose share rose most come first.

        >>> run.update(["My second loaf rose well."]).changes()["new"].to_list()
        [False]
        """
        from threadtopics.workflows.update import changes

        return changes(self.stored)

    def save(self, output: str | Path, *, force: bool = False) -> Self:
        """Copy the run to a folder, which from now on is the one that edits change.

        >>> run.save("kept").path.name
        'kept'
        """
        target = Path(output).expanduser()
        if target.resolve() != self.path.resolve():
            copy_run(self.path, target, force=force)
            self._folder = target.absolute()
        return self

    def __repr__(self) -> str:
        model, messages = self.stored.manifest.model.name, self.ledger["messages"]
        return f"<Run of {model}: {self.topics.height} topics, {messages:,} messages>"

    def _repr_html_(self) -> str:
        table = self.topics.with_columns(pl.col("words").list.join(", "), pl.col("share").round(3))
        with pl.Config(tbl_rows=-1, fmt_str_lengths=300, tbl_hide_column_data_types=True):
            return table._repr_html_()


def load(path: str | Path) -> Run:
    """Open a run folder.

    >>> threadtopics.load("run").topics.height
    6
    """
    return Run(path)


def written_by(write: Callable[[Path], None], output: str | Path | None) -> Run:
    """The run that `write` leaves at `output`, or in a temporary folder."""
    write(target := temporary_folder() if output is None else Path(output).expanduser())
    return Run(target)


def temporary_folder() -> Path:
    """A place for a run until Python ends, as lazy frames and paths may outlive the Run."""
    home = tempfile.mkdtemp(prefix="threadtopics-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    return Path(home, "run")
