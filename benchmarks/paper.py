"""The experiment of the LeadLDA paper, with LeadBP added: python -m benchmarks.paper

Each fit is kept in benchmarks/.cache, so a stopped run goes on where it was. Prints Markdown.
"""

import argparse
import hashlib
import sys
import time
from collections.abc import Sequence
from itertools import product

import numpy as np

from benchmarks import datasets
from benchmarks.contenders import CACHE, likeliest_topics
from benchmarks.counted_twice import CountedTwice
from threadtopics.analysis.scores.agreement import nmi
from threadtopics.analysis.scores.coherence import (
    DIVERSITY_WORDS,
    HASHTAG_WORDS,
    diversity,
    hashtag_coherence,
    npmi,
)
from threadtopics.corpus.blocks import Arrays, Blocks
from threadtopics.models.registry import MODELS, make_model
from threadtopics.parallel import ordered_map
from threadtopics.store.files.arrays import load_arrays, save_arrays

FITS = CACHE / "paper"
COLUMNS = list(product(datasets.WEIBO, (50, 100)))
# Absolute hashtag coherence in Li et al. (2016): a row for each of HASHTAG_WORDS, by COLUMNS.
PUBLISHED = {
    "treelda": (
        (27.9, 30.5, 24.0, 23.8, 23.9, 26.1),
        (71.9, 76.4, 55.3, 60.4, 61.2, 66.2),
        (138.8, 138.6, 102.0, 115.0, 115.8, 119.7),
    ),
    "structlda": (
        (29.9, 30.8, 24.0, 24.1, 24.4, 26.4),
        (76.4, 74.1, 57.6, 62.2, 58.1, 61.1),
        (134.0, 136.9, 104.3, 112.7, 111.0, 117.3),
    ),
    "btm": (
        (26.7, 28.9, 27.8, 25.5, 25.4, 25.2),
        (69.6, 71.4, 58.5, 60.3, 59.1, 63.0),
        (125.2, 131.1, 109.4, 115.7, 115.3, 120.2),
    ),
    "satm": (
        (30.6, 29.9, 23.8, 23.7, 24.3, 27.5),
        (74.3, 73.0, 54.8, 60.4, 61.2, 65.3),
        (134.6, 131.9, 105.5, 114.3, 113.5, 118.9),
    ),
    "gmtm": (
        (40.8, 40.1, 44.0, 44.2, 41.7, 40.8),
        (96.4, 93.1, 100.4, 105.1, 94.6, 94.9),
        (173.5, 169.0, 184.7, 190.9, 167.4, 171.2),
    ),
    "leadlda": (
        (28.4, 26.9, 19.8, 23.4, 22.6, 25.1),
        (67.4, 65.2, 52.8, 57.7, 55.3, 57.8),
        (120.9, 127.2, 101.6, 106.0, 97.2, 104.9),
    ),
}
TITLES = {name: path.partition(":")[2] for name, path in MODELS.items()} | {
    "counted-twice": "LeadLDA, counted twice"
}
NAMES = [*PUBLISHED, "counted-twice", "leadbp"]
FORMATS = {"NMI": ".3f", "NPMI": ".3f", "Diversity": ".2f"}


def fit(name: str, month: str, n_topics: int, refit: bool) -> Arrays:
    """The topics' word weights and each message's topic, under the model's defaults."""
    corpus = datasets.load(month).corpus
    model = make_model(name, n_topics=n_topics) if name in MODELS else CountedTwice(n_topics)
    digest = hashlib.sha256(repr(model.settings()).encode())
    for array in corpus.arrays().values():
        digest.update(array)
    path = FITS / f"{name}-{month}-{n_topics}-{digest.hexdigest()[:12]}.npz"
    if refit or not path.exists():
        started = time.perf_counter()
        blocks = Blocks.cut(corpus)
        model.fit(blocks)
        topics = likeliest_topics(model, blocks)
        save_arrays(path, {"topic_word": model.topic_word_, "topic": topics})
        seconds = time.perf_counter() - started
        print(f"Fitted {name} on {month}, K = {n_topics}, in {seconds:.0f} s", file=sys.stderr)
    return load_arrays(path)


def coherence_of(top_ids: Sequence[np.ndarray], month: str) -> dict[int, float]:
    dataset = datasets.load(month)
    hashtags = dataset.labels.rank("dense").cast(int).fill_null(-1).to_numpy()
    return hashtag_coherence(top_ids, [dataset.corpus], [hashtags])


def score(fitted: Arrays, month: str) -> dict[int | str, float]:
    dataset = datasets.load(month)
    # The paper ranks words by plain weight.
    top_ids = list(np.argsort(-fitted["topic_word"], axis=1, kind="stable")[:, :DIVERSITY_WORDS])
    return {
        **coherence_of(top_ids, month),
        "NMI": nmi(fitted["topic"], dataset.labels),
        "NPMI": float(np.nanmean(npmi(top_ids, [dataset.corpus]))),
        "Diversity": diversity(top_ids),
    }


def with_mean(values: Sequence[float], style: str) -> list[str]:
    return [format(value, style) for value in (*values, np.mean(values))]


def print_table(title: str, rows: dict[str, list[str]]) -> None:
    heads = [*(f"{month.title()}, K = {n_topics}" for month, n_topics in COLUMNS), "mean"]
    print(f"### {title}\n\n| model | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")
    print()


def print_tables(scores: dict[str, list[dict[int | str, float]]]) -> None:
    # Word ids follow frequency, so this is one topic of the commonest words.
    commonest = [coherence_of([np.arange(max(HASHTAG_WORDS))], month) for month, _ in COLUMNS]
    for row, n in enumerate(HASHTAG_WORDS):
        rows = {}
        for name, cells in scores.items():
            rows[TITLES[name]] = with_mean([cell[n] for cell in cells], ".1f")
            published = with_mean(PUBLISHED[name][row], ".1f") if name in PUBLISHED else []
            for column, value in enumerate(published):
                rows[TITLES[name]][column] += f" ({value})"
        rows["*commonest words*"] = with_mean([cell[n] for cell in commonest], ".1f")
        print_table(f"Hashtag coherence, top {n} words: measured (published)", rows)
    for measure, style in FORMATS.items():
        rows = {
            TITLES[name]: with_mean([cell[measure] for cell in cells], style)
            for name, cells in scores.items()
        }
        print_table(measure, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--refit", nargs="+", choices=NAMES, default=[], help="after a code change")
    parser.add_argument("--jobs", type=int, default=1, help="fits at a time")
    options = parser.parse_args()
    FITS.mkdir(parents=True, exist_ok=True)
    for month in datasets.WEIBO:
        datasets.load(month)

    def run(cell: tuple[str, tuple[str, int]]) -> dict[int | str, float]:
        name, (month, n_topics) = cell
        return score(fit(name, month, n_topics, name in options.refit), month)

    results = ordered_map(run, product(options.models, COLUMNS), options.jobs)
    print_tables({name: [next(results) for _ in COLUMNS] for name in options.models})


if __name__ == "__main__":
    main()
