"""Blocks whose rounds leave checkpoints, so that a fit can resume and outgrow memory."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadtopics.corpus.blocks import AT_HAND, Arrays, Blocks, Counts, Step
from threadtopics.corpus.corpus import Corpus
from threadtopics.execution.workers import Workers
from threadtopics.store.block_files import BlockFiles
from threadtopics.store.files.arrays import load_arrays, load_json, save_arrays, save_json

# Below this size the blocks and their states stay in memory between checkpoints.
TOKENS_HELD_IN_MEMORY = 3_000_000
SECONDS_BETWEEN_CHECKPOINTS = 2.0


@dataclass(frozen=True)
class _RoundJob:
    step: Step
    shared: Any
    states_before: Path | None
    states_after: Path


class ResumableBlocks(Blocks):
    """Numbers the calls to `round` and `remember`, and replays those that a checkpoint covers."""

    def __init__(self, files: BlockFiles, n_tokens: int, folder: Path, workers: Workers) -> None:
        self._on_disk = workers.is_remote or n_tokens > TOKENS_HELD_IN_MEMORY
        super().__init__(files if self._on_disk else list(files), workers.jobs)
        self._paths, self._folder, self._workers = files.paths, folder, workers
        self._calls = 0
        self._unsaved: dict[int, Arrays] = {}
        self._saved_at = time.monotonic()

        record = folder / "checkpoint.json"
        checkpoint = load_json(record) if record.exists() else {"ends": {}, "last_round": None}
        # For each saved call, the number of the call after it: `remember` may hold others.
        self._ends: dict[str, int] = checkpoint["ends"]
        self._last_round: int | None = checkpoint["last_round"]
        if (states := self._states_folder(self._last_round)) and not self._on_disk:
            self._states = [_load_state(states / path.name) for path in self._paths]

    def remember(self, compute: Callable[[], Arrays]) -> Arrays:
        call = self._calls
        if str(call) in self._ends:
            self._calls = self._ends[str(call)]
            return load_arrays(self._folder / f"result-{call}.npz")
        self._calls += 1
        result = compute()
        self._ends[str(call)] = self._calls
        # The model is free to change what it is given.
        self._unsaved[call] = {name: array.copy() for name, array in result.items()}
        if self._on_disk or time.monotonic() - self._saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            self._checkpoint()
        return result

    def round(
        self,
        step: Step,
        shared: Any,
        advance: Callable[[float], None] = lambda share: None,
        tokens: int | None = None,
    ) -> Arrays:
        call = self._calls
        if str(call) in self._ends:
            advance(1)

        def compute() -> Arrays:
            if self._on_disk:
                totals = self._round_on_disk(call, step, shared, advance, self._reaching(tokens))
            else:
                totals = Blocks.round(self, step, shared, advance, tokens)
            self._last_round = call
            return totals

        return self.remember(compute)

    def _round_on_disk(
        self, call: int, step: Step, shared: Any, advance: Callable[[float], None], n_blocks: int
    ) -> Arrays:
        after = self._folder / f"states-{call}"
        after.mkdir(exist_ok=True)
        job = _RoundJob(step, shared, self._states_folder(self._last_round), after)
        results = self._workers.map_blocks(_step_on_disk, self._paths[:n_blocks], job)
        return self._sum(results, n_blocks, advance)

    def _checkpoint(self) -> None:
        for call, result in self._unsaved.items():
            save_arrays(self._folder / f"result-{call}.npz", result)
        self._unsaved.clear()
        states = self._states_folder(self._last_round)
        if states and not self._on_disk:
            states.mkdir(exist_ok=True)
            for path, state in zip(self._paths, self._states, strict=True):
                _save_state(states / path.name, state)
        checkpoint = {"ends": self._ends, "last_round": self._last_round}
        save_json(self._folder / "checkpoint.json", checkpoint)
        for stale in set(self._folder.glob("states-*")) - {states}:
            shutil.rmtree(stale, ignore_errors=True)
        self._saved_at = time.monotonic()

    def _states_folder(self, call: int | None) -> Path | None:
        return None if call is None else self._folder / f"states-{call}"


def _step_on_disk(block: Corpus, path: Path, job: _RoundJob) -> Counts:
    state = _load_state(job.states_before / path.name) if job.states_before else {}
    state, counts = job.step(block, state, job.shared)
    _save_state(job.states_after / path.name, state)
    return counts


def _load_state(path: Path) -> Arrays:
    """The last round may have left the block out."""
    return load_arrays(path) if path.exists() else {}


def _save_state(path: Path, state: Arrays) -> None:
    save_arrays(path, {name: array for name, array in state.items() if name != AT_HAND})
