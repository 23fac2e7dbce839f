import polars as pl
import pytest

from tests.readers.helpers import read, table, write
from threadtopics.errors import InputError, SettingError
from threadtopics.readers.csv import delimited


def read_dates(values, **options):
    return read(pl.DataFrame({"text": "rye", "date": values}), **options)


def test_spellings_of_one_moment():
    spellings = [
        "2024-01-31T17:05:00Z", "2024-01-31 17:05", "2024-01-31T22:35:00.000+05:30",
        "2024-01-31 18:05:00+0100", "2024-01-31 12:05:00-05", "2024/1/31 17:05:00",
        "2024-01-31 17:05:00 UTC", "31/01/2024 17:05", "31.01.24, 17:05", "31-Jan-2024 17:05",
        "31 January 2024 at 5:05 pm", "Jan 31st, 2024 5:05 PM", "Jan 31, 2024 · 12:05 PM EST",
        "Wed Jan 31 17:05:00 +0000 2024", "Wed Jan 31 17:05:00 2024",
        "Wed, 31 Jan 2024 09:05:00 -0800 (PST)", "Wed Jan 31 2024 18:05:00 GMT+0100",
        "31. Januar 2024 um 17:05", "31 janv. 2024 à 17:05", "31 de enero de 2024 17:05",
        "2024年1月31日 17:05", "1706720700", "1706720700.0", "1706720700000", "1706720700000000",
        "45322.711805556", "45322,711805556", "20240131170500",
        "31jan2024 17:05:00", "31JAN2024:17:05:00.000", "31JAN24:17:05",
        "31/Jan/2024:18:05:00 +0100", "2024/1/31 下午5:05", "2024年1月31日 星期三 下午 05:05:00",
        "2024年1月31日(水) 午後5時05分", "2024. 1. 31. 오후 5:05", "2024-01-31 20:05:00 MSK",
        "Thu Feb 1 04:05:00 AEDT 2024", "2024-02-01 02:05:00 JST", "2024/02/01 02:05 (JST)",
        "2024-02-01 02:05:00 +09:00 (JST)", "1 Feb 2024 3:35 am ACDT", "2024/2/1 上午1:05 (GMT+8)",
    ]  # fmt: skip
    times = dict(zip(spellings, read_dates(spellings).times, strict=True))
    assert times == dict.fromkeys(spellings, "2024-01-31 17:05:00")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("01oct2024", "2024-10-01 00:00:00"),
        ("2024/1/31 上午12:05", "2024-01-31 00:05:00"),
        ("2024/1/31 中午11:50", "2024-01-31 11:50:00"),
        ("2024/1/31 中午12:05", "2024-01-31 12:05:00"),
        ("2024/1/31 晚上12:05", "2024-02-01 00:05:00"),
        ("2013-01-31 21:05 MSK", "2013-01-31 17:05:00"),
        ("2024-01-31 17:05 (CST)", None),
    ],
)
def test_halves_of_the_day_and_zones_that_vary(written, expected):
    assert read_dates([written, "2024-01-31"]).times[0] == expected


def test_days_without_a_time_and_midnight():
    times = read_dates(["2024-01-31", "20240131", "1/31/2024", "1/31/24 12:00 AM"]).times
    assert times == ["2024-01-31 00:00:00"] * 4


@pytest.mark.parametrize(("proof", "first"), [("13/04/2024", "04-03"), ("04/13/2024", "03-04")])
def test_a_later_batch_settles_the_order(proof, first, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_ROWS", 2)
    content = table(*({"text": "rye", "date": date} for date in ["03/04/2024"] * 5 + [proof]))
    result = read(write(tmp_path / "a.csv", content))
    assert [time[5:10] for time in result.times] == [first] * 5 + ["04-13"]
    assert result.log.rows_read == 6


def test_ambiguous_dates_ask_for_a_format():
    dates = ["01/01/2024 10:00", "03/04/2024 10:00"]
    with pytest.raises(InputError, match=r"03/04/2024.*`date_format"):
        read_dates(dates)
    assert read_dates(dates, date_format="%m/%d/%Y").times[1] == "2024-03-04 10:00:00"
    assert read_dates(dates, date_format="%d/%m/%Y %H:%M").times[1] == "2024-04-03 10:00:00"
    assert read_dates(["03.04.2024"]).times == ["2024-04-03 00:00:00"]


def test_two_orders_in_one_column_are_refused():
    with pytest.raises(InputError, match="04/13/2024"):
        read_dates(["13/04/2024", "04/13/2024"])


def test_a_pattern_for_an_unusual_spelling():
    assert read_dates(["17h05 31|01|2024"], date_format="%Hh%M %d|%m|%Y").times == [
        "2024-01-31 17:05:00"
    ]
    with pytest.raises(SettingError, match="not a date pattern"):
        read_dates(["31/01/2024"], date_format="dd/mm/yyyy")


def test_a_few_unreadable_dates_are_counted():
    result = read_dates(["2024-01-31", "2024-02-01", "2024-02-30", "0001-01-01", "n/a"])
    assert result.times[2:] == [None] * 3
    assert result.log.noted == {"unreadable_dates": 2}


def test_a_column_of_no_dates_is_carried_unless_it_was_asked_for():
    result = read_dates(["2 days ago", "yesterday"])
    assert "created_at" not in result.table
    assert result["date"] == ["2 days ago", "yesterday"]
    with pytest.raises(InputError, match=r"row 1.*2 days ago.*`date_format"):
        read_dates(["2 days ago"], time="date")


def test_day_and_clock_in_two_columns():
    frame = pl.DataFrame({"text": "rye", "Date": ["31/01/2024"], "Time": ["5:05 PM"]})
    assert read(frame).times == ["2024-01-31 17:05:00"]
