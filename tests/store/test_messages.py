import io
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import threadtopics
from tests.forum import forum
from threadtopics.store import messages
from threadtopics.store.files.spreadsheet import write_csv


@pytest.mark.parametrize("long_from", [0, 60])
def test_a_table_is_written_whole_once_it_proves_too_large(long_from, tmp_path, monkeypatch):
    monkeypatch.setattr(messages, "_MOST_HELD_BYTES", 1_000)
    table = pl.DataFrame({"text": [f"{n}" * (50 if n >= long_from else 1) for n in range(100)]})
    parts = enumerate(table.iter_slices(10))
    files = messages.MessageFiles(tmp_path, table.height)
    files.add_messages((messages.with_csv(part, is_first=not n) for n, part in parts), table.schema)
    assert not files.held
    assert_frame_equal(pl.read_parquet(tmp_path / "messages.parquet"), table)
    assert_frame_equal(pl.read_csv(tmp_path / "messages.csv", infer_schema=False), table)


def test_a_run_is_the_same_whether_its_tables_were_held_or_read_back(tmp_path, monkeypatch):
    row, start = pl.int_range(pl.len()), datetime(2020, 1, 1, tzinfo=UTC)
    posts = forum().with_columns(
        created_at=start + row * timedelta(hours=5),
        author=pl.format("person {}", row % 7),
        community=pl.col("label").cast(pl.Categorical),
    )
    threadtopics.fit(posts, 3).save(tmp_path / "held")
    monkeypatch.setattr(messages, "_MOST_HELD_BYTES", 0)
    threadtopics.fit(posts, 3).save(tmp_path / "read")
    for name in ("report.html", "topics.csv", "messages.csv", "manifest.json"):
        assert (tmp_path / "held" / name).read_bytes() == (tmp_path / "read" / name).read_bytes()
    for name in ("messages.parquet", "corpus/structure.parquet"):
        assert_frame_equal(*(pl.read_parquet(tmp_path / run / name) for run in ("held", "read")))


def test_a_formula_is_made_text_whatever_character_comes_before_it():
    firsts = [chr(code) for code in range(1, 0x10000) if not 0xD800 <= code < 0xE000]
    table = pl.DataFrame({"cell": [f"{first}=1" for first in firsts]})
    before = table["cell"].to_list()
    write_csv(table, lines := io.BytesIO())
    cells = pl.read_csv(lines.getvalue())["cell"]
    guarded = {cell[1] for cell in cells if len(cell) == 4 and cell.startswith("'")}
    spaces = {first for first in firsts if first.isspace()} - set("\x1c\x1d\x1e\x1f")
    assert guarded == spaces | set("=+-@＝＋－＠")
    assert table["cell"].to_list() == before
