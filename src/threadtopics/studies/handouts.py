"""Write each sheet as a workbook and a CSV file, with the guidelines beside them."""

from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from threadtopics.analysis.coding.context import MessageToCode
from threadtopics.store.files.spreadsheet import write_csv, write_text
from threadtopics.studies.choices import Choice, label_of
from threadtopics.studies.key import Entry, Sheet, Study
from threadtopics.studies.kinds import DIFFICULTIES, KINDS, StudyKind
from threadtopics.wording import counted, in_a_row

GUIDELINES_FILE = "guidelines.txt"
_WIDE_COLUMN, _NARROW_COLUMN = 48, 14


def write_handouts(study: Study, sheets: list[Sheet], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    notes = "\n\n".join(_notes(study)) + "\n"
    (folder / GUIDELINES_FILE).write_text(notes, encoding="utf-8")
    for sheet in sheets:
        table = _table(study, sheet)
        write_csv(table, folder / f"{sheet.name}.csv")
        _write_workbook(study, table, folder / f"{sheet.name}.xlsx")


def shown_options(study: Study, entry: Entry) -> list[list[str]]:
    return [study.questions[entry.question].options[option] for option in entry.order]


def shown_ancestors(message: MessageToCode) -> list[str]:
    gap = [f"[{counted(message.left_out, 'message')} not shown]"] if message.left_out else []
    return [*message.ancestors[:1], *gap, *message.ancestors[1:]]


def _notes(study: Study) -> list[str]:
    """The guidelines and glossary, for those who fill in a spreadsheet."""
    kind = KINDS[study.kind]
    choices = in_a_row(study.choices, "or")
    topics = []
    if study.coding:
        choices = "a topic's number, 'other' or 'none'"
        topics = ["Topics", *(f"{label_of(each)}. {each.about}" for each in study.coding.choices)]
    how = (
        f"On the sheet of questions, write {choices} "
        "under 'answer' in every row, and your name once under 'rater'. Leave the column "
        "'question' as it is."
    )
    glossary = [f"{word}: {meaning}" for word, meaning in study.glossary.items()]
    return [
        kind.title,
        *study.guidelines,
        how,
        *topics,
        *(["Glossary", *glossary] if glossary else []),
    ]


def _table(study: Study, sheet: Sheet) -> pl.DataFrame:
    kind, rows = KINDS[study.kind], []
    for entry in sheet.entries:
        row = {"question": entry.code}
        if study.coding:
            message = study.coding.messages[entry.question]
            row |= {"in reply to": "\n\n".join(shown_ancestors(message)), "message": message.text}
        if words := study.questions[entry.question].words:
            row[kind.words_heading] = ", ".join(words)
        for number, option in enumerate(shown_options(study, entry), 1):
            row[f"{kind.option_heading} {number}"] = ", ".join(option)
        rows.append(row)
    blank = (pl.lit(None, pl.String).alias(name) for name in [*_choices_by_column(kind), "rater"])
    return pl.DataFrame(rows).with_columns(blank)


def _choices_by_column(kind: StudyKind) -> dict[str, tuple[str, ...]]:
    return {"answer": kind.choices} | ({"difficulty": DIFFICULTIES} if kind.asks_difficulty else {})


def _write_workbook(study: Study, table: pl.DataFrame, path: Path) -> None:
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same study, the same bytes.
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        bold = book.add_format({"bold": True})
        notes = book.add_worksheet("Guidelines")
        notes.set_column(0, 0, 100)
        for row, note in enumerate(_notes(study)):
            write_text(notes, row, 0, note, wrapped if row else bold)
        questions = book.add_worksheet("Questions")
        questions.freeze_panes(1, 0)
        for column, cells in enumerate(table):
            is_long = (cells.str.len_chars() > 2 * _NARROW_COLUMN).any()
            is_long |= bool(study.coding) and cells.name == "answer"
            questions.set_column(column, column, _WIDE_COLUMN if is_long else _NARROW_COLUMN)
            questions.write_string(0, column, cells.name, bold)
            for row, cell in enumerate(cells.drop_nulls(), 1):
                write_text(questions, row, column, cell, wrapped)
            if study.coding and cells.name == "answer":
                _add_menu(book, questions, column, table.height, study.coding.choices)
            if choices := _choices_by_column(KINDS[study.kind]).get(cells.name):
                rule = {"validate": "list", "source": list(choices)}
                questions.data_validation(1, column, table.height, column, rule)


def _add_menu(book: Any, sheet: Any, column: int, n_rows: int, choices: list[Choice]) -> None:
    """A list in the rule itself may have only 255 characters, so the choices get a sheet."""
    menu = book.add_worksheet("Choices")
    menu.hide()
    for row, choice in enumerate(choices):
        menu.write_string(row, 0, label_of(choice))
    # A bare number may be typed as well.
    rule = {"validate": "list", "source": f"=Choices!$A$1:$A${len(choices)}", "show_error": False}
    sheet.data_validation(1, column, n_rows, column, rule)
