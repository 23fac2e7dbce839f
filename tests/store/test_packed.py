import numpy as np
import pytest

from threadtopics import RunError
from threadtopics.store.files.packed import load_packed, save_packed

ARRAYS = {
    "flags": np.array([True, False, True]),
    "none": np.zeros((0, 3), np.float16),
    "turned": np.arange(12.0).reshape(3, 4).T,
    "strided": np.arange(9, dtype=np.uint64)[::2],
}


def test_arrays_come_back_as_they_were(tmp_path):
    save_packed(tmp_path / "arrays", ARRAYS)
    for name, array in load_packed(tmp_path / "arrays").items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)
        assert array.flags.aligned and array.flags.writeable
    assert list(load_packed(tmp_path / "arrays")) == list(ARRAYS)
    assert list(load_packed(tmp_path / "arrays", "turned")) == ["turned"]


@pytest.mark.parametrize("end", [b"", b"\1"])
def test_a_file_that_was_cut_or_changed_is_named(tmp_path, end):
    save_packed(path := tmp_path / "arrays", ARRAYS)
    path.write_bytes(path.read_bytes()[:-1] + end)
    with pytest.raises(RunError, match="arrays is damaged"):
        load_packed(path)
