"""Tables as people save them."""

import bz2
import io
import lzma
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.helpers import lines, read, table, write, write_folder
from threadtopics.errors import InputError, SettingError
from threadtopics.readers.csv import delimited
from threadtopics.readers.tables.filled_in import read_table
from threadtopics.store.files.spreadsheet import write_csv

CLEAN = (
    'id,parent_id,text\n1,,"Crème brûlée, très sucrée"\n2,1,"Ça dépend du ""goût"""\n3,2,Déjà vu\n'
)
ROWS = [
    ("1", None, "Crème brûlée, très sucrée"),
    ("2", "1", 'Ça dépend du "goût"'),
    ("3", "2", "Déjà vu"),
]
RECORDS = [dict(zip(("id", "parent_id", "text"), row, strict=True)) for row in ROWS]
SEMICOLONS = CLEAN.replace(",", ";").replace("; t", ", t")
VARIANTS = {
    "semicolons": SEMICOLONS,
    "unquoted comma": CLEAN.replace('"Crème brûlée, très sucrée"', ROWS[0][2]),
    "parents in lists": lines(
        *(r | {"parent_id": [r["parent_id"]] * (r["id"] > "1")} for r in RECORDS)
    ),
    "separator hint": "sep=;\n" + SEMICOLONS,
    "tabs without quoting": "id\tparent_id\ttext\n"
    + "".join(f"{a}\t{b or ''}\t{c}\n" for a, b, c in ROWS),
    "backslash escapes": CLEAN.replace('""goût""', '\\"goût\\"'),
    "spaces after commas": CLEAN.replace(",", ", ").replace(",  t", ", t"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "names as words": CLEAN.replace("id,parent_id,text", "ID ,Parent Id,TEXT"),
    "synonyms": CLEAN.replace("id,parent_id,text", "comment_id,in_reply_to_id,body"),
    "title rows": 'Forum export, "spring"\nText,French\n\n' + CLEAN,
    "blank rows": CLEAN.replace("\n3", "\n\n,,\n  \n3") + ",,\n\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,,\n",
    "joined files": CLEAN.replace("\n3", "\nid,parent_id,text\n3"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "floats and spaces": CLEAN.replace("2,1,", " 2 ,1.0,").replace("3,2,", "3,2.0,"),
    "parent NA": CLEAN.replace("1,,", "1,NA,"),
    "parent 0": CLEAN.replace("1,,", "1,0,"),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "lines": lines(*RECORDS),
    "lines in utf-16": lines(*RECORDS).encode("utf-16"),
    "lines with a mark": lines(*RECORDS).encode("utf-8-sig"),
    "lines with commas": "// export\n" + lines(*RECORDS).replace("\n", ",\r\n\r\n"),
    "old Mac JSON lines": lines(*RECORDS).replace("\n", "\r"),
    "array": RECORDS,
    "wrapped": {"count": 3, "data": {"messages": RECORDS}},
    "by column": {key: {str(n): r[key] for n, r in enumerate(RECORDS)} for key in RECORDS[0]},
    "nested replies": [
        {**RECORDS[0], "replies": [{"id": 2, "text": ROWS[1][2], "replies": [RECORDS[2]]}]}
    ],
}


def rows(result):
    return result.table.select("id", "parent_id", "text").rows()


def workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(cells):
                sheet.write_row(number, 0, row)
    return path


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_like_the_clean_table(variant, tmp_path):
    result = read(write(tmp_path / "data [1].txt", VARIANTS[variant]))
    assert rows(result) == ROWS
    assert not result.log.damaged


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", min_codepoint=32) | st.sampled_from('\n\t",')),
        min_size=1,
        max_size=4,
    )
)
def test_any_text_survives_csv_and_json_lines(tmp_path_factory, texts):
    records = [{"id": f"m{n}", "text": f"a{text}"} for n, text in enumerate(texts)]
    for content in (table(*records), lines(*records)):
        path = write(tmp_path_factory.getbasetemp() / "any-text", content)
        assert read(path)["text"] == [record["text"] for record in records]


def test_workbook_with_notes_title_and_numbers(tmp_path):
    header = [None, "ID", "Parent ID", "Text", "Date"]
    cells = [[None, int(a), b and int(b), c, datetime(2024, 4, 3, 9, 15)] for a, b, c in ROWS]
    sheets = {
        "Notes": [["Read me"]],
        "April": [["Export"], [], header, *cells[:2]],
        "May": [header, cells[2]],
    }
    result = read(workbook(tmp_path / "book.xlsx", sheets))
    assert rows(result) == ROWS
    assert result.times == ["2024-04-03 09:15:00"] * 3
    assert "left out: Notes" in result.guesses


@pytest.mark.parametrize("base", [1234567890123456789, 9500000000000001])
def test_long_ids_stored_as_numbers_in_a_workbook_are_refused(base, tmp_path):
    cells = [["id", "text"], *([base + n * 7001, "rye"] for n in range(3))]
    with pytest.raises(InputError, match="rounded"):
        read(workbook(tmp_path / "book.xlsx", {"Posts": cells}))


@pytest.mark.parametrize(
    "ids",
    [
        ["1.23457E+18", "1.23458E+18"],
        ["1,23457E+12", "7"],
        ["1790000000000000000.0", "7"],
        ["1234567890123450000", "1234567890199990000"],
    ],
)
def test_rounded_ids_are_refused(ids, tmp_path):
    with pytest.raises(InputError, match=r"row 2.*rounded"):
        read(write(tmp_path / "a.csv", table(*({"id": one, "text": "rye"} for one in ids))))


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7"],
        ["1e5", "12e34"],
        ["1.0", "1.1"],
        ["1790000000000000000", "1790000000000000001"],
    ],
)
def test_ids_that_only_look_like_numbers_are_kept(ids, tmp_path):
    records = [{"id": one, "parent": ids[0], "text": "rye"} for one in ids]
    result = read(write(tmp_path / "a.csv", table(*records)))
    assert (result["id"], result["parent_id"]) == (ids, [ids[0]] * 2)


def test_long_json_numbers_keep_every_digit(tmp_path):
    records = [
        {"id": 2**70 + 1, "parent_id": 1.0, "text": "a"},
        {"id": 1, "parent_id": 2**60 + 1, "text": "b"},
    ]
    result = read(write(tmp_path / "a.jsonl", lines(*records)))
    assert result.by_id("parent_id") == {str(2**70 + 1): "1", "1": str(2**60 + 1)}


def test_a_placeholder_that_is_an_id_links_even_across_files(tmp_path):
    files = {"a.csv": "id,parent,text\n1,0,reply\n2,-1,other\n", "b.csv": "id,text\n0,first\n"}
    assert read(write_folder(tmp_path, files)).by_id("parent_id") == {
        "1": "0",
        "2": None,
        "0": None,
    }


def test_frames_and_parquet(tmp_path):
    frame = pl.DataFrame(RECORDS).with_columns(score=pl.Series([1, 2, 3], dtype=pl.Int16))
    frame.write_parquet(tmp_path / "a[1].parquet")
    for given_input in (frame, frame.lazy(), tmp_path / "a[1].parquet"):
        result = read(given_input)
        assert rows(result) == ROWS
        assert result.table.schema["score"] == pl.Int16


def test_pandas_with_float_parents_zones_and_lists():
    frame = pd.DataFrame(
        {
            "parent_id": [np.nan, 1.0],
            "text": ["rye", None],
            "tokens": [["rye"], np.array(["a", "b"])],
            "created_at": pd.to_datetime(["2024-05-02 12:00", None]).tz_localize("Europe/Paris"),
            "label": pd.Categorical(["x", "y"]),
            "votes": pd.array([1, None], "Int64"),
        },
        index=pd.Index([1, 2], name="id"),
    )
    result = read(frame)
    assert rows(result) == [("1", None, "rye"), ("2", "1", "")]
    assert result["tokens"] == [["rye"], ["a", "b"]]
    assert result.times == ["2024-05-02 10:00:00", None]
    assert (result["label"], result["votes"]) == (["x", "y"], [1, None])


def test_float_parents_that_lost_digits_are_refused():
    frame = pd.DataFrame(
        {"id": [2**60 + 1, 2**60 + 2], "parent_id": [None, 2**60 + 1], "text": "a"}
    )
    with pytest.raises(InputError, match=r"row 2.*parent_id were rounded"):
        read(frame)


def test_threads_that_hold_their_messages(tmp_path):
    threads = [
        {"id": "t", "posts": RECORDS[:1]},
        {"id": "u", "title": "Rye", "comments": [{"id": "4", "text": "a"}]},
    ]
    result = read(write(tmp_path / "a.json", threads))
    assert rows(result) == [ROWS[0], ("u", None, "Rye"), ("4", "u", "a")]
    assert result["thread_id"] == ["t", None, None]


@pytest.mark.parametrize("above", ["", "Comment,,\n", "Source,Forum,\nDate,May,Author\n"])
def test_known_words_in_a_title_or_a_row_are_no_header(above, tmp_path):
    content = above + "text,kind,role\nrye,comment,user\n"
    assert read(write(tmp_path / "a.csv", content))["text"] == ["rye"]


def test_rows_without_ids_are_numbered_across_inputs(tmp_path):
    result = read(
        write(tmp_path / "a.csv", "text\nrye, spelt\ncomment\n"), pl.DataFrame({"text": ["oats"]})
    )
    assert result.by_id("text") == {"1": "rye, spelt", "2": "comment", "3": "oats"}
    assert all(result["_numbered"])


def test_a_blank_id_keeps_its_message(tmp_path):
    result = read(write(tmp_path / "a.csv", "id,text\n2,rye\n,spelt\n"))
    assert result["id"] == ["2", "row-2"]


def test_the_id_is_the_column_that_parents_name():
    frame = pl.DataFrame(
        {"id": [0, 1], "comment_id": ["a", "b"], "parent": [None, "a"], "text": "x"}
    )
    assert read(frame).table.select("id", "input_id").rows() == [("a", 0), ("b", 1)]


def test_a_repeated_post_id_is_not_the_rows_id():
    assert read(pl.DataFrame({"post_id": [7, 7], "comment": ["a", "b"]}))["id"] == ["1", "2"]


def test_named_columns_win_and_the_displaced_are_carried(tmp_path):
    record = {"text": "summary", "data": {"words": "rye"}, "key": "k", "who": "ann", "_rank": 5}
    result = read(write(tmp_path / "a.json", [record]), text="data.words", id="KEY", author="who")
    assert result.table.to_dicts() == [
        {
            "id": "k",
            "parent_id": None,
            "text": "rye",
            "author": "ann",
            "input_text": "summary",
            "input__rank": 5,
        }
    ]


def test_source_separates_ids_unless_it_names_the_app():
    forums = pl.DataFrame({"id": [1, 1], "text": "a", "source": ["north", "south"]})
    apps = forums.with_columns(source=pl.Series(["Twitter for iPhone", "Buffer"]))
    assert read(forums)["source"] == ["north", "south"]
    assert "source" not in read(apps).table


@pytest.mark.parametrize("cell", ['["rye", "l\'eau"]', "['rye', \"l'eau\"]", "rye  l'eau"])
def test_tokens_in_a_cell(cell, tmp_path):
    result = read(write(tmp_path / "a.csv", table({"id": 1, "tokens": cell})))
    assert (result["tokens"], result["text"]) == ([["rye", "l'eau"]], ["rye l'eau"])


def test_a_count_of_tokens_is_only_carried(tmp_path):
    result = read(write(tmp_path / "a.csv", "text,tokens\nrye,1\noats,2\nspelt,n/a\n"))
    assert "tokens" not in result.table
    assert result["input_tokens"] == ["1", "2", "n/a"]


@pytest.mark.parametrize("value", ["1.5", "high", "-0.1"])
def test_a_bad_leader_probability_is_refused_by_row(value, tmp_path):
    content = f'text,leader_probability\nrye,"0,5"\noats,\nspelt,{value}\n'
    with pytest.raises(InputError, match=f"row 4.*{value}"):
        read(write(tmp_path / "a.csv", content))


def test_our_own_output_reads_back(tmp_path):
    own = pl.DataFrame(
        {"id": ["-a"], "topic": 1, "shift_probability": 0.5, "basis": "words", "text": "=1+1"}
    )
    write_csv(own, tmp_path / "messages.csv")
    assert rows(read(tmp_path / "messages.csv")) == [("-a", None, "=1+1")]


def test_a_pattern_passes_over_a_run_among_the_data(tmp_path, monkeypatch):
    files = {"posts.csv": "text\nnew\n", "run/messages.csv": "text\nold\n", "run/model.npz": b""}
    monkeypatch.setenv("HOME", str(write_folder(tmp_path, files)))
    assert read("~/**/*.csv")["text"] == ["new"]
    assert read("~/*/messages.csv")["text"] == ["old"]


def test_keys_that_appear_late_and_separators_inside_strings(tmp_path):
    records = [{"id": n, "text": "a\u2028b\u0085" + "c" * 200} for n in range(2000)]
    result = read(
        write(tmp_path / "a.jsonl", lines(*records, {"id": "z", "parent": 3, "text": "d"}))
    )
    assert result["parent_id"] == [None] * 2000 + ["3"]
    assert result["text"][0] == records[0]["text"]


def test_an_encoding_that_shows_only_late(tmp_path):
    content = "text\n" + "plain words only\n" * 20_000 + "Crème brûlée très sucrée, déjà vu\n"
    assert read(write(tmp_path / "a.csv", content.encode("cp1252")))["text"][-1].startswith("Crème")


def test_batches_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_ROWS", 2)
    assert [batch.height for batch in read(write(tmp_path / "a.csv", CLEAN)).batches] == [2, 1]


def test_patterns_and_standard_input(tmp_path, monkeypatch):
    write_folder(
        tmp_path, {"a1.csv": "text\none\n", "a2.csv": "text\ntwo\n", "b.csv": "text\nno\n"}
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(bz2.compress(b"text\nthree\n"))))
    result = read(tmp_path / "a*.csv", "-")
    assert result["text"] == ["one", "two", "three"]
    assert result.log.inputs[-1]["path"] == "standard input"


def test_a_folder_says_what_it_passed_over(tmp_path):
    files = {
        "posts.csv": CLEAN,
        "users.csv": "name,age\nann,3\n",
        "photo.jpg": b"\xff",
        ".DS_Store": b"\0",
    }
    result = read(write_folder(tmp_path, files | {"README.txt": "Content\nPosts of May\n"}))
    assert rows(result) == ROWS
    assert "README.txt, users.csv, photo.jpg." in result.guesses


@pytest.mark.parametrize(
    ("content", "options", "error", "words"),
    [
        ("id,words\n1,rye\n", {}, InputError, "no text column among 'id', 'words'.*`text`"),
        (CLEAN, {"parent": "up"}, InputError, "no column 'up'.*`parent`"),
        ("key,parent,text\n1,2,rye\n", {}, InputError, "no id column.*`id`"),
        ("id,text\n", {}, InputError, "no rows"),
        (CLEAN, {"format": "fax"}, SettingError, "unknown.*mastodon"),
        (CLEAN, {"format": "discord"}, InputError, "not in the format discord"),
        (CLEAN, {"encoding": "klingon"}, SettingError, "no text encoding"),
    ],
)
def test_mistakes_name_the_remedy(content, options, error, words, tmp_path):
    with pytest.raises(error, match=words):
        read(write(tmp_path / "a.csv", content), **options)


def test_read_table_numbers_rows_as_a_spreadsheet_does(tmp_path):
    cells = [
        ["Ratings"],
        [],
        ["Item ID ", "RATING", "Note"],
        ["a", 3, "two\nlines"],
        [],
        ["b", None, "x"],
    ]
    text = 'Ratings\n\nItem ID ;RATING;Note\na;3;"two\nlines"\n;;\nb;;x\n'
    for path in (workbook(tmp_path / "a.xlsx", {"Sheet": cells}), write(tmp_path / "a.csv", text)):
        found = read_table(path, expect=["item_id", "rating"])
        assert found.columns == ["item_id", "rating", "note", "_row"]
        assert found.rows() == [("a", "3", "two\nlines", 4), ("b", None, "x", 6)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("item\na\n", "no column named rating"),
        ("item,rating\na,1\nb,2,3\n", "row 3"),
        ('{"item": ["a"], "key": 1}', "not a table"),
    ],
)
def test_read_table_refuses(content, words, tmp_path):
    with pytest.raises(InputError, match=words):
        read_table(write(tmp_path / "a.csv", content), expect=["item", "rating"])


@pytest.mark.parametrize(("separator", "mark"), [("\t", '""'), (",", '\\"')])
def test_quoting_is_found_though_the_head_ends_inside_a_text(separator, mark, tmp_path):
    words = "flat rye, " * 1_000
    rows = "".join(f'"m{n}"{separator}"{mark}no{mark} {words}"\n' for n in range(30))
    result = read(write(tmp_path / "a.csv", f'"id"{separator}"text"\n{rows}'))
    assert (result["id"][0], set(result["text"])) == ("m0", {f'"no" {words}'})


def test_decimal_ids_categorical_tokens_and_bytes():
    frame = pl.DataFrame({"id": [10**18 + 1], "tokens": [["rye"]]})
    result = read(frame.cast({"id": pl.Decimal(38, 9), "tokens": pl.List(pl.Categorical)}))
    assert (result["id"], result["tokens"]) == ([str(10**18 + 1)], [["rye"]])
    assert read(pd.DataFrame({"text": ["café".encode()]}))["text"] == ["café"]


def test_stray_quotation_marks_join_no_rows_of_an_unquoted_tsv(tmp_path):
    texts = ['a 9" tin', '"rye', "oats", 'spelt"']
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert read(write(tmp_path / "a.tsv", content))["text"] == texts


def test_the_text_may_change_its_key_between_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("threadtopics.readers.json.records._CHUNK_RECORDS", 1)
    monkeypatch.setattr("threadtopics.readers.sources.BATCH_ROWS", 1)
    records = [{"id": 1, "content": "flat rye"}, {"id": 2, "comment": "knead it"}]
    assert read(write(tmp_path / "a.json", records))["text"] == ["flat rye", "knead it"]


@pytest.mark.parametrize(
    ("ids", "parent", "expected"),
    [
        (["1", "1,000"], "1,000", ["1", "1000"]),
        (["1", "1,000,001"], "1000001", ["1", "1000001"]),
        (["1", "1000"], "1\u00a0000", ["1", "1000"]),
        (["1", "1,000.00"], "1,000", ["1", "1000"]),
        (["1", "1.000"], "1.000", ["1", "1.000"]),
        (["1", "2"], "2.000", ["1", "2"]),
    ],
)
def test_ids_with_thousands_separators(ids, parent, expected):
    result = read(pl.DataFrame({"id": ids, "parent": [parent, None], "text": "rye"}))
    assert (result["id"], result["parent_id"]) == (expected, [expected[1], None])


@pytest.mark.parametrize(
    ("ids", "parents", "expected"),
    [
        (["7", "1000", "1234"], ["1.000", "1.234", "0"], ["1000", "1234", None]),
        (["7", "1.000", "1.234.567"], ["1000", "1234567", "5000"], ["1.000", "1.234.567", "5.000"]),
        (["7", "1.000", "1.001"], ["2000", "7", None], ["2000", "7", None]),
        (["1", "2", "3"], ["NA", "1.000", "2.000"], [None, "1", "2"]),
    ],
)
def test_parents_link_when_only_one_column_has_full_stops(ids, parents, expected):
    result = read(pl.DataFrame({"id": ids, "parent": parents, "text": "rye"}))
    assert (result["id"], result["parent_id"]) == (ids, expected)


@pytest.mark.parametrize("n_plain", [0, 300])
@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (['"rye', "oats", 'spelt"'], None),
        (['"rye', *["oats"] * 60, '"'], None),
        (['"rye\noats"'], ["rye\noats"]),
        (['"a ""flat"" loaf"', '"rye\toats"'], ['a "flat" loaf', "rye\toats"]),
    ],
)
def test_a_tsv_shows_its_quoting_early_or_late(n_plain, cells, texts, tmp_path):
    plain = ["flat rye " * 100] * n_plain
    content = "id\ttext\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(plain + cells))
    assert read(write(tmp_path / "a.tsv", content))["text"] == plain + (texts or cells)
