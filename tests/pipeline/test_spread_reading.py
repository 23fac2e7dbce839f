"""Files that workers read apart give what one pass over them gives."""

import pickle
import shutil

import cloudpickle
import polars as pl
import pytest

from tests.forum import forum
from tests.readers.exports import EXPORTS
from tests.readers.helpers import lines, write_folder
from threadtopics.errors import InputError
from threadtopics.execution.scratch import temporary_scratch
from threadtopics.execution.workers import Workers
from threadtopics.pipeline import linking
from threadtopics.readers import registry
from threadtopics.readers.contract import ReadOptions
from threadtopics.readers.files.content import File
from threadtopics.readers.messages import ByFile
from threadtopics.store.input_names import load_names


class Elsewhere(Workers):
    """Tasks and results travel as they do to a cluster. `done` tells which parts were read."""

    is_remote = True

    def __init__(self):
        super().__init__(1)
        self.done = []

    def map(self, task, items, shared):
        for item in items:
            result = task(*pickle.loads(cloudpickle.dumps((item, shared))))
            self.done.append(result is not None)
            yield pickle.loads(cloudpickle.dumps(result))


def linked(folder, workers, options):
    with temporary_scratch() as scratch:
        try:
            found = linking.link([folder], ReadOptions(**options), scratch, workers)
        except InputError as error:
            return str(error)
        batches = (batch for _, batch in linking.spool_of(scratch).batches())
        rows = pl.concat(batches, how="diagonal_relaxed").to_dicts()
        return found, rows, load_names(scratch.folder / "run").rows()


@pytest.fixture
def same_everywhere(tmp_path, monkeypatch, caplog):
    """Gives the result, and for each part that a worker tried, whether it could be read alone."""

    def check(files, **options):
        folder, results, elsewhere = write_folder(tmp_path / "in", files), [], Elsewhere()
        for workers in (Workers(1), Workers(2), elsewhere):
            caplog.clear()
            results.append((linked(folder, workers, options), caplog.messages))
            monkeypatch.setattr(registry, "PART_BYTES", 1)
        assert results[0] == results[1] == results[2]
        return results[0][0], elsewhere.done

    return check


def thirds(table):
    return {f"{n}.csv": part.write_csv() for n, part in enumerate(table.iter_slices(60))}


@pytest.mark.parametrize(
    "name", [name for name, found in registry.FORMATS.items() if isinstance(found.read, ByFile)]
)
def test_each_format_that_is_read_by_file(name, same_everywhere):
    files = {f"{copy}/{path}": text for copy in "ab" for path, text in EXPORTS[name].items()}
    (found, *_), done = same_everywhere(files)
    assert found["ledger"]["messages"] == 2
    assert done == [True] * len(files)


def test_filters_damage_and_warnings_add_up(same_everywhere):
    posts = forum().with_columns(author=pl.format("user{}", pl.int_range(pl.len())))
    files = {
        f"{n}.jsonl": lines(*part.select("id", "parent_id", "author", body="text").to_dicts())
        + "{broken\n" * 9
        for n, part in enumerate(posts.iter_slices(60))
    }
    (found, *_), done = same_everywhere(files, exclude_authors=("user3", "user170", "usr1790"))
    ledger = found["ledger"]
    assert done == [True] * 3
    assert ledger["dropped"] == {"damaged": 27, "excluded_author": 2}
    assert (len(ledger["damaged"]), len(ledger["guesses"])) == (20, 3)
    assert "did you mean 'user179'" in ledger["warnings"][0]


def test_rows_without_ids_are_numbered_through_all_files(same_everywhere):
    files = thirds(forum()) | {"3.csv": "text\nno id here\n", "4.csv": "text\nnor here\n"}
    (_, rows, _), done = same_everywhere(files)
    assert done == [True, True, True, False]
    assert [row["id"] for row in rows[-2:]] == ["181", "182"]


def test_a_word_for_no_parent_may_be_an_id_in_another_file(same_everywhere):
    files = {"a.csv": "id,parent_id,text\n0,,first\n", "b.csv": "id,parent_id,text\n1,0,second\n"}
    (found, *_), done = same_everywhere(files)
    assert (found["ledger"]["replies_linked"], done) == (1, [True, False])


def test_the_first_bad_file_is_named(same_everywhere):
    good = lines(*({"id": n, "text": "fine"} for n in range(20_000)))
    error, done = same_everywhere({"a.jsonl": good, "b.jsonl": good + '{"i', "c.jsonl": good + "{"})
    assert "b.jsonl is cut off in line 20,001" in error
    assert done == [True, False]


@pytest.mark.parametrize("has_others", [False, True])
def test_files_that_workers_lack_are_read_here(has_others, same_everywhere, tmp_path, monkeypatch):
    theirs = write_folder(tmp_path / "theirs", thirds(forum(seed=1)))
    if not has_others:
        shutil.rmtree(theirs)
    moved = lambda file: vars(file) | {"path": theirs / file.path.name, "on_progress": None}  # noqa: E731
    monkeypatch.setattr(File, "__getstate__", moved)
    (found, *_), done = same_everywhere(thirds(forum()))
    assert (found["ledger"]["messages"], done) == (180, [False])
