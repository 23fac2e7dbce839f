"""The folder beside a run where it is built, and from which interrupted work resumes."""

import errno
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from threadtopics.errors import ClusterError, ResourceError, RunError, ThreadtopicsError, option
from threadtopics.execution.memory import is_lack_of_memory
from threadtopics.holding import held_folder, is_held, remove_folder
from threadtopics.progress import logger
from threadtopics.store.files.arrays import load_json, save_json
from threadtopics.store.files.journal import check_nameable, check_writable, locked
from threadtopics.store.files.replace import move_in

_NO_SPACE = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def subfolder(self, name: str, *, empty: bool = False) -> Path:
        if empty:
            self.discard(name)
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def discard(self, name: str) -> None:
        remove_folder(self.folder / name)

    def leave_only_run(self) -> None:
        for entry in self.folder.iterdir():
            if entry.is_file():
                entry.unlink()
            elif entry.name != "run":
                remove_folder(entry)

    def deliver(self, target: Path) -> None:
        """Move the subfolder `run` to its place. After that there is nothing to resume."""
        (self.folder / "job.json").unlink()
        move_in(self.folder / "run", target)

    def stage(self, name: str, work: Callable[[], Any]) -> Any:
        """Do `work`, unless an earlier attempt finished it. Its result is JSON."""
        if is_held(self.folder):  # Nothing outlasts an interruption.
            return json.loads(json.dumps(work()))
        record = self.folder / f"{name}.json"
        if not record.exists():
            save_json(record, work(), indent=None)
        return load_json(record)


@contextmanager
def scratch_beside(target: Path, job: str | None = None, *, wait: float = 0) -> Iterator[Scratch]:
    """Lock `target` and give a scratch folder, which is removed at the end.

    `job` identifies the inputs and settings. With one, the folder outlasts an interruption, a
    lack of memory or a lost cluster, and the same job finds its finished stages there. `wait` is
    how many seconds to wait for another writer.
    """
    target = target.resolve()
    check_nameable(target)
    keep = False
    with failures_of_writing(target, can_resume=bool(job)), locked(target, wait) as home:
        check_writable([target])
        try:
            yield _open(home / "work", job)
        except BaseException as error:
            keep = job is not None and _may_pass(error) and (home / "work/job.json").exists()
            raise
        finally:
            if not keep:
                shutil.rmtree(home / "work", ignore_errors=True)


@contextmanager
def scratch_in(empty_folder: Path, *, in_memory: bool) -> Iterator[Scratch]:
    """A scratch folder that nobody else knows, so it needs no lock. Only a failure removes it."""
    check_nameable(empty_folder)
    with failures_of_writing(empty_folder / "run"):
        try:
            yield Scratch(held_folder(empty_folder) if in_memory else empty_folder)
        except BaseException:
            remove_folder(empty_folder)
            raise


@contextmanager
def temporary_scratch() -> Iterator[Scratch]:
    """A scratch folder for work that only reads the input, and leaves no run."""
    with (
        _memory_explained("reading the input", "allow more memory, or give a part of it"),
        tempfile.TemporaryDirectory(prefix="threadtopics-") as folder,
    ):
        yield Scratch(Path(folder))


def _open(folder: Path, job: str | None) -> Scratch:
    record = folder / "job.json"
    if job is not None and record.exists() and load_json(record) == job:
        logger.info("Resuming the unfinished work in %s.", folder.parent)
    else:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        save_json(record, job)
    return Scratch(folder)


def _may_pass(error: BaseException) -> bool:
    """Whether running the same command again could get further."""
    is_stopped = isinstance(error, KeyboardInterrupt | SystemExit | ClusterError)
    return is_stopped or is_lack_of_memory(error)


@contextmanager
def failures_of_writing(target: Path, *, can_resume: bool = False) -> Iterator[None]:
    """Explain a lack of memory, of disk or of permission."""
    again = "and run it again to resume" if can_resume else "and run it again"
    remedy = (
        f"allow more memory {again}, or lower {option('n_topics')}, {option('max_words')} or "
        f"{option('jobs')}"
    )
    with _failures_explained(target), _memory_explained(f"writing {target}", remedy):
        yield


@contextmanager
def _memory_explained(doing: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # A panic of polars is no Exception.
        if not is_lack_of_memory(error):
            raise
        raise ResourceError(f"Memory ran out while {doing}; {remedy}.") from error


@contextmanager
def _failures_explained(target: Path) -> Iterator[None]:
    try:
        yield
    except ThreadtopicsError:
        raise
    except (OSError, pl.exceptions.PolarsError) as error:
        # Polars and numpy give the cause only as text.
        if any(cause in str(error) for cause in [*_NO_SPACE, "requested and"]):
            raise ResourceError(
                f"The disk is full, so {target} was left as it was; free some space or choose "
                f"another {option('output')}."
            ) from error
        if isinstance(error, OSError) and error.strerror:
            raise RunError(
                f"Cannot write {target}: {error.strerror}; make it writable or use another folder."
            ) from error
        raise
