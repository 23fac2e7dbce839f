from pathlib import Path

import numpy as np
import pytest

from threadtopics.holding import fetch, files_in, held_folder, is_held, keep, remove_folder
from threadtopics.store.files.packed import load_packed, save_packed


@pytest.mark.parametrize("kind", [Path, held_folder])
def test_a_held_folder_acts_as_one_on_disk(kind, tmp_path):
    folder = kind(tmp_path)
    for name in ("a", "ab"):
        (folder / name).mkdir()
        for file in ("2.txt", "1.txt", "3.csv"):
            keep(folder / name / file, name + file, Path.write_text)
    remove_folder(folder / "a")
    assert [(folder / name).exists() for name in ("a", "a/1.txt", "ab")] == [False, False, True]
    texts = [fetch(path, Path.read_text) for path in files_in(folder / "ab", ".txt")]
    assert texts == ["ab1.txt", "ab2.txt"]
    assert is_held(folder) == (kind is held_folder) == (not any(tmp_path.iterdir()))


def test_any_other_use_of_a_path_first_writes_what_is_held(tmp_path):
    folder = held_folder(tmp_path)
    (folder / "a").mkdir()
    keep(folder / "a/first", "one", Path.write_text)
    (folder / "a/first").with_name("second").write_text("two")
    keep(folder / "a/third", "three", Path.write_text)
    assert [path.read_text() for path in sorted(tmp_path.glob("a/*"))] == ["one", "two", "three"]


@pytest.mark.parametrize("listing", ["iterdir", "glob", "rglob"])
def test_a_listing_has_what_was_held(listing, tmp_path):
    folder = held_folder(tmp_path)
    keep(folder / "file", "text", Path.write_text)
    patterns = [] if listing == "iterdir" else ["*"]
    assert [path.name for path in getattr(folder, listing)(*patterns)] == ["file"]


def test_nothing_is_lost_when_writing_fails(tmp_path):
    folder, failures = held_folder(tmp_path), [OSError()]

    def write(path, text):
        if failures:
            raise failures.pop()
        path.write_text(text)

    keep(folder / "file", "text", write)
    with pytest.raises(OSError):
        (folder / "file").read_text()
    assert (folder / "file").read_text() == "text"


def test_a_reader_may_change_the_arrays_that_it_loads(tmp_path):
    path = held_folder(tmp_path) / "arrays"
    save_packed(path, {"a": np.arange(3)})
    load_packed(path)["a"][0] = 7
    assert load_packed(path)["a"].tolist() == [0, 1, 2]
