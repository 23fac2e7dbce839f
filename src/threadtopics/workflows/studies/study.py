"""Make a study from runs: a key for the researcher, and sheets for the raters."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from threadtopics.analysis.similarity.similarity import metric_named
from threadtopics.errors import InputError, SettingError, option
from threadtopics.execution.scratch import scratch_beside
from threadtopics.pipeline.given.word_lists import read_lines
from threadtopics.progress import logger
from threadtopics.readers.contract import ROW
from threadtopics.readers.tables.filled_in import read_table
from threadtopics.report.sheet import write_sheet_page
from threadtopics.store.files.arrays import save_json
from threadtopics.store.files.journal import replace_entries
from threadtopics.store.files.replace import is_free
from threadtopics.store.stored_run import StoredRun
from threadtopics.studies import questions as asking
from threadtopics.studies.handouts import write_handouts
from threadtopics.studies.key import KEY_FILE, Question, Sheet, Study
from threadtopics.studies.kinds import INTRUSION_WORDS, kind_named
from threadtopics.studies.sources import sources_of
from threadtopics.workflows.studies.study_coding import ask_for_codes

FOR_RATERS, ANSWERS = "for-raters", "answers"
PAPER_METRICS = ("cosine", "js", "hellinger", "wem")
# A sheet's checks come from a pool this many times as large, so that sheets differ in them.
_CHECK_POOL = 4
_MOST = 100_000
_RANGES = {
    "raters": (1, 200),
    "words": (3, 100),
    "checks": (0, 100),
    "seed": (0, 2**32 - 1),
    **dict.fromkeys(["cap", "topics", "questions", "bases"], (1, _MOST)),
}


def make_study(
    kind: str,
    runs: str | PathLike[str] | Iterable[str | PathLike[str]],
    output: str | Path,
    *,
    raters: int | None = None,
    words: int | None = None,
    cap: int | None = None,
    checks: int | None = None,
    guidelines: str | Path | None = None,
    glossary: str | Path | None = None,
    topics: int | None = None,
    metrics: Sequence[str] = PAPER_METRICS,
    bases: int = 30,
    questions: int = 50,
    n: int = 300,
    seed: int = 0,
) -> dict[str, Any]:
    defaults, target = kind_named(kind), Path(output).expanduser()
    _check_ranges(raters=raters, words=words, cap=cap, checks=checks, seed=seed)
    _check_ranges(topics=topics, bases=bases, questions=questions)
    cap = cap or defaults.cap
    if checks is None:
        checks = min(defaults.checks, (cap or _MOST) // 2)
    if cap and checks >= cap:
        raise SettingError(f"{checks} checks would fill a sheet of {cap}; raise {option('cap')}.")
    if not is_free(target):
        raise SettingError(
            f"{target} exists, and a study never replaces files; choose another {option('output')}."
        )
    told = _read_guidelines(Path(guidelines)) if guidelines else list(defaults.guidelines)
    explained = _read_glossary(Path(glossary)) if glossary else {}

    given = [runs] if isinstance(runs, str | PathLike) else list(runs)
    stored = _open_runs(given)
    wanted = raters or defaults.raters
    study = Study(kind, seed, sources_of(stored), [], told, explained, wanted, cap, checks)
    if kind == "coding":
        if len(stored) != 1 or checks:
            raise SettingError(f"A coding study takes one run, and no {option('checks')}.")
        sheets = ask_for_codes(study, stored[0].path, target, n)
    else:
        n_words = INTRUSION_WORDS if kind == "intrusion" else words or defaults.words
        shown = [asking.ShownTopics(source, run, n_words) for source, run in enumerate(stored)]
        random = np.random.default_rng(seed)
        if kind == "pairwise":
            asked = asking.pairwise_questions(shown, _metrics(metrics), bases, questions, random)
        else:
            asked = [each for run in shown for each in _about_topics(kind, run, topics, random)]
        if not asked:
            raise InputError(
                "These runs give no question; add runs, or fit them with a larger "
                f"{option('n_topics')}."
            )
        study.questions = asked + asking.check_questions(kind, shown, _CHECK_POOL * checks, random)
        sheets = study.add_sheets(dict.fromkeys(study.asked, wanted))
    hand_out(study, sheets, target)
    return describe_sheets(study, sheets, target)


def hand_out(study: Study, sheets: list[Sheet], target: Path) -> None:
    """Add the sheets and the key to a study's folder, or make it."""
    with scratch_beside(target) as scratch:
        folder = scratch.subfolder("study")
        write_handouts(study, sheets, folder / FOR_RATERS)
        for sheet in sheets:
            write_sheet_page(study, sheet, folder / FOR_RATERS / f"{sheet.name}.html")
        save_json(folder / KEY_FILE, asdict(study))
        if not (target / ANSWERS).exists():
            (folder / ANSWERS).mkdir()
        names = None
        if (target / FOR_RATERS).exists():
            names = [*(f"{FOR_RATERS}/{f.name}" for f in (folder / FOR_RATERS).iterdir()), KEY_FILE]
        replace_entries(folder, target, names)


def describe_sheets(study: Study, sheets: list[Sheet], folder: Path) -> dict[str, Any]:
    on_sheets = {entry.question for sheet in sheets for entry in sheet.entries}
    return {
        "kind": study.kind,
        "questions": len(on_sheets.intersection(study.asked)),
        "sheets": {sheet.name: len(sheet.entries) for sheet in sheets},
        "key": str(folder / KEY_FILE),
        "for_raters": str(folder / FOR_RATERS),
        "answers": str(folder / ANSWERS),
    }


def _check_ranges(**values: int | None) -> None:
    for name, value in values.items():
        least, most = _RANGES[name]
        if value is not None and not least <= value <= most:
            raise SettingError(f"Set {option(name)} between {least} and {most:,}, not {value}.")


def _open_runs(given: Sequence[str | PathLike[str]]) -> list[StoredRun]:
    opened: dict[Path, StoredRun] = {}
    for run in given:
        stored = StoredRun(Path(run).expanduser())
        if stored.path.resolve() in opened:
            raise SettingError(f"{stored.path} is named twice; name each run once.")
        opened[stored.path.resolve()] = stored
    return list(opened.values())


def _metrics(given: Sequence[str]) -> list[str]:
    metrics = list(dict.fromkeys(name.lower() for name in given))
    for name in metrics:
        metric_named(name)
    if len(metrics) < 2:
        raise SettingError(
            f"Give {option('metrics')} two or more metrics to compare, such as cosine,wem."
        )
    return metrics


def _about_topics(
    kind: str, topics: asking.ShownTopics, most: int | None, random: np.random.Generator
) -> list[Question]:
    is_rating = kind == "rating"
    asked = (
        asking.rating_questions(topics) if is_rating else asking.intrusion_questions(topics, random)
    )
    if lacking := topics.run.topic_ids.size - len(asked):
        logger.warning("%s: topics with too few words to ask about: %d.", topics.run.path, lacking)
    return [asked[index] for index in sorted(random.permutation(len(asked))[:most])]


def _read_guidelines(path: Path) -> list[str]:
    paragraphs = "\n".join(line.strip() for line in read_lines(path)).split("\n\n")
    if not any(map(str.strip, paragraphs)):
        raise InputError(f"{path} is empty; write the guidelines there, or leave the option out.")
    return [paragraph.strip() for paragraph in paragraphs if paragraph.strip()]


def _read_glossary(path: Path) -> dict[str, str]:
    glossary: dict[str, str] = {}
    table = read_table(path, expect=["word", "meaning"])
    for row, *cells in table.select(ROW, "word", "meaning").iter_rows():
        word, meaning = ((cell or "").strip() for cell in cells)
        if not (word and meaning):
            raise InputError(f"{path} row {row} lacks the word or its meaning; fill in both.")
        glossary[word] = f"{glossary[word]}; {meaning}" if word in glossary else meaning
    return glossary
