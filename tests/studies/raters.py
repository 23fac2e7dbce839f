"""Simulated raters."""

import polars as pl

from threadtopics.studies.key import load_study
from threadtopics.studies.kinds import KINDS


def filled(folder, sheet, choose, **columns):
    """A sheet's CSV file, answered. `choose` gives a choice in the key's order of options."""
    study = load_study(folder)
    answers = []
    for entry in study.sheets[sheet].entries:
        choice = choose(study.questions[entry.question])
        shown = entry.order.index(choice) if choice < len(entry.order) else choice
        answers.append(KINDS[study.kind].choices[shown])
    table = pl.read_csv(folder / "for-raters" / f"sheet-{sheet + 1:02}.csv", infer_schema=False)
    constants = {name: pl.lit(value) for name, value in columns.items()}
    return table.with_columns(answer=pl.Series(answers), **constants)


def send_back(folder, sheet, choose, **columns):
    filled(folder, sheet, choose, **columns).write_csv(folder / "answers" / f"{sheet}.csv")


def attentive(choice):
    """Passes the checks, and makes this choice everywhere else."""
    return lambda question: question.right[0] if question.is_check else choice
