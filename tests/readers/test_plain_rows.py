import csv
import io
import random

import polars as pl
import pytest

from threadtopics.errors import InputError
from threadtopics.readers.contract import ReadOptions
from threadtopics.readers.csv import delimited, plain_rows
from threadtopics.readers.files.inputs import disk_file
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import open_source
from threadtopics.readers.tables.names import header_keys

SEEDS = 60
WORDS = ["so", "so,", "a,b", "né", "猫", '"no"', "7", "text", "", "\r\n", *"\n\r;\t \0"]
HEADERS = [
    ["id", "parent_id", "text"],
    ["text", "id", "author"],
    ["author", "text"],
    ["id", "text", "author", "^a$"],
    ["author", "said"],
]


def messy_table(draw):
    names, separator = draw.choice(HEADERS), draw.choice(",,;\t")
    ending, is_quoted = draw.choice(["\n", "\r\n"]), separator != "\t" or draw.random() < 0.5
    words = WORDS if is_quoted else [word for word in WORDS if word.strip() == word]
    lines = [separator.join(names) + ending]
    for number in range(300):
        text = " ".join(draw.choices(words, k=draw.randrange(5)))
        usual = {"id": f"c{number}", "parent_id": f"c{number // 2}", "text": text, "said": text}
        cells = [usual.get(name, draw.choice(["ann", "bo", ""])) for name in names]
        line = io.StringIO()
        quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(line, delimiter=separator, quoting=quoting).writerow(cells)
        bare = separator.join(cells) + ending
        lines.append(line.getvalue()[:-2] + ending if is_quoted else bare)
        swallowed = bare.replace('"', "").rstrip()
        damage = [
            *(bare, lines[0], ending, f"and more, of it{ending}", f"caf\udce9{lines[-1]}"),
            separator * (len(names) - 1) + ending,
            separator.join([*"x" * (len(names) - 1), f'"y{ending}{swallowed}"{ending}']),
        ]
        lines += [draw.choice(damage)] * (number > 60 and draw.random() < 0.03)
    return "".join(lines).encode(errors="surrogateescape")


def read(path):
    file, reading = disk_file(path), Reading()
    file.given_encoding = "utf-8"
    try:
        frames = list(open_source(file, header_keys(ReadOptions())).read_frames(reading))
    except InputError as error:
        return str(error)
    reading.log.damaged.sort()  # Bytes that do not decode are reported at the end of a batch.
    return pl.concat(frames).rows(), reading.log


def test_rows_that_skip_the_mender_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 900)
    monkeypatch.setattr(delimited, "BATCH_ROWS", 70)
    split, taken = plain_rows.PlainRows.split, []

    def watched(*arguments):
        for piece in split(*arguments):
            taken.append(piece[1])
            yield piece

    monkeypatch.setattr(plain_rows.PlainRows, "split", watched)
    for seed in range(SEEDS):
        path = tmp_path / f"{seed}.csv"
        path.write_bytes(messy_table(random.Random(seed)))
        expected = read(path)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(plain_rows, "_FEWEST_BYTES", 0)
            assert read(path) == expected, seed
    assert sum(taken) > SEEDS * 50
