import json
import random

import msgspec
import pytest
from polars.testing import assert_frame_equal

from threadtopics.readers.json import columnar
from threadtopics.readers.json.flatten import plain_table

USUAL = {
    "id": [0, -7, 10**18 - 1, 8 * 10**18 + 1],
    "text": ["", "né 猫 😀", 'a "b" \\ / \n\t', "\0\x7f\u2028", "12", "null", None],
    "user.score": [0.1, -0.0, 1 / 3, 123456789012345.6, None],
    "is bot": [True, False, None],
    "unused": [None],
}
ODD = ["1", "1.5", "-0", "1e3", "01", "9" * 19, "true", "NaN", '"7"', '"\\ud83d"', "[1]", '{"a":1}']


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(columnar, "_FEWEST_BYTES", 0)
    monkeypatch.setattr(columnar, "_LINES_SAMPLED", 30)


def usual_lines(seed):
    draw = random.Random(seed)
    records = ({key: draw.choice(values) for key, values in USUAL.items()} for _ in range(40))
    return [json.dumps(record, ensure_ascii=draw.random() < 0.5) for record in records]


def is_read(lines):
    """Whether polars took the lines, in which case it must agree with the JSON parser."""
    table = columnar.uniform_table("".join(f"{line}\n" for line in lines).encode(), len(lines))
    if table is not None:
        expected = plain_table(list(map(msgspec.json.decode, lines)))
        assert_frame_equal(table, expected, check_exact=True)
    return table is not None


@pytest.mark.parametrize("seed", range(5))
def test_uniform_lines_give_the_same_table_as_their_records(seed):
    assert is_read(usual_lines(seed))


def test_a_late_value_of_another_type_is_left_to_the_parser():
    lines, blank = usual_lines(0), json.dumps(dict.fromkeys(USUAL))
    read = {
        (key, odd)
        for key in USUAL
        for odd in ODD
        if is_read([*lines, blank.replace(f'"{key}": null', f'"{key}": {odd}')])
    }
    assert read == {
        *(("id", "1"), ("user.score", "1.5"), ("is bot", "true")),
        *(("text", '"7"'), ("unused", '"7"')),
    }


@pytest.mark.parametrize("change", [("}", ', "new": 1}'), ("}", "}{}"), ("}", "}\n"), ("}", "")])
def test_a_late_key_or_a_broken_line_is_left_to_the_parser(change):
    lines = usual_lines(0)
    assert not is_read([*lines, lines[0].replace(*change)])
