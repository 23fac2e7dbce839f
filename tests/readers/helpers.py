"""Write small inputs, and read them as the pipeline does."""

import csv
import io
import json
import zipfile
from functools import cached_property

import polars as pl

from threadtopics.readers.contract import ReadLog, ReadOptions
from threadtopics.readers.registry import read_messages


class Result:
    def __init__(self, batches, log):
        self.batches, self.log = batches, log

    @cached_property
    def table(self):
        return pl.concat(self.batches, how="diagonal_relaxed")

    def __getitem__(self, column):
        return self.table[column].to_list()

    def by_id(self, column):
        return dict(zip(self["id"], self[column], strict=True))

    @property
    def times(self):
        return [time and time.isoformat(" ").removesuffix("+00:00") for time in self["created_at"]]

    @property
    def guesses(self):
        return " ".join(self.log.guesses)


def read(*inputs, **options):
    log = ReadLog()
    return Result(list(read_messages(inputs, ReadOptions(**options), log)), log)


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def table(*rows):
    """CSV of dictionaries with the same keys."""
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_bytes(content):
    if isinstance(content, dict | list):
        content = json.dumps(content, ensure_ascii=False, indent=1)
    return content.encode() if isinstance(content, str) else content


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def write_folder(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return path
