"""File to report at growing sizes: python -m benchmarks.scale [--sizes N ...] [--peer N].

The inputs come from `benchmarks.generate` and are kept in benchmarks/.cache. The peer is
tomotopy's LDA on pooled threads, with our tokens, at its usual 1,000 sweeps.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import threadtopics
from benchmarks.contenders import CACHE, TOMOTOPY_SWEEPS
from benchmarks.generate import generate
from benchmarks.measure import COMMAND, measure, seconds
from benchmarks.tables import show
from threadtopics.analysis.scores.agreement import agreement, count_table, nmi
from threadtopics.parallel import available_cores

N_TOPICS, MANY_TOPICS = 50, 500


def input_of(size: int) -> Path:
    path = CACHE / f"generated-{size}.jsonl.zst"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        generate(size, path)
    return path


def fit_row(size: int, run: Path) -> dict[str, object]:
    cost = measure([*COMMAND, "fit", input_of(size), "-k", N_TOPICS, "-o", run])
    fitted = threadtopics.load(run)
    return {
        "messages": size,
        "words": fitted.manifest["vocabulary"]["words"],
        "seconds": cost.seconds,
        "µs a message": 1e6 * cost.seconds / size,
        "peak MB": cost.peak_mb,
        "run MB": sum(file.stat().st_size for file in run.rglob("*")) / 1e6,
        "NMI": agreement(count_table(fitted.scan_messages().select("topic", "label"))).nmi,
    }


def release_row(size: int, run: Path, source: Path) -> dict[str, object]:
    cost = measure(
        [*COMMAND, "fit", input_of(size), "-k", N_TOPICS, "-o", run], {"PYTHONPATH": str(source)}
    )
    shutil.rmtree(run)
    return {"messages": size, "seconds": cost.seconds, "peak MB": cost.peak_mb}


def later_commands(run: Path) -> pl.DataFrame:
    commands = {
        "evaluate": [run, "--labels", "label"],
        "report": [run, "--by", "label"],
        "export": [run, "-o", run.with_name("export")],
        "export --anonymous": [run, "-o", run.with_name("deposit")],
        "merge": [run, 0, 1],
    }
    return costs_of(commands)


def many_topics(size: int, run: Path) -> pl.DataFrame:
    commands = {
        "fit": [input_of(size), "-k", MANY_TOPICS, "-o", run],
        "similar": [run],
        "similar --metric js": [run],
    }
    return costs_of(commands)


def costs_of(commands: dict[str, list[object]]) -> pl.DataFrame:
    rows = []
    for name, arguments in commands.items():
        cost = measure([*COMMAND, *name.split(), *arguments])
        rows.append({"command": name, "seconds": cost.seconds, "peak MB": cost.peak_mb})
    return pl.DataFrame(rows)


def pooled_tomotopy(folder: Path) -> dict[str, float]:
    import tomotopy

    run = threadtopics.load(folder)
    words = np.array(run.stored.vocabulary.words, object)
    model, has_words = tomotopy.LDAModel(k=N_TOPICS, seed=0), []
    for block in run.stored.blocks:
        for thread in np.split(words[block.word_ids], block.offsets[block.thread_starts[1:-1]]):
            has_words.append(thread.size > 0)
            if thread.size:
                model.add_doc(thread.tolist())
    training = seconds(lambda: model.train(TOMOTOPY_SWEEPS, workers=available_cores()))
    topic = np.full(len(has_words), -1)
    topic[has_words] = [document.get_topic_dist().argmax() for document in model.docs]
    thread = run.stored.scan_structure().select("thread").collect()["thread"].to_numpy()
    labels = run.scan_messages().select("label").collect()["label"]
    return {"training seconds": training, "NMI": nmi(topic[thread], labels)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10**5, 10**6, 10**7])
    parser.add_argument("--peer", type=int, default=10**6, help="size for tomotopy and many topics")
    parser.add_argument("--release", type=Path, help="The src folder of a release to compare with.")
    parser.add_argument("--tomotopy-on", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.tomotopy_on:
        print(json.dumps(pooled_tomotopy(options.tomotopy_on)))
        return
    with tempfile.TemporaryDirectory(dir=input_of(min(options.sizes)).parent) as folder:
        runs = {size: Path(folder) / str(size) for size in options.sizes}
        fit_row(min(runs), runs[min(runs)])  # Compiles the kernels.
        show("fit", pl.DataFrame([fit_row(size, run) for size, run in runs.items()]))
        if options.release:
            old, source = Path(folder) / "release", options.release.absolute()
            release_row(min(runs), old, source)
            show("the release", pl.DataFrame([release_row(max(runs), old, source)]))
        show(f"on the run of {max(runs):,}", later_commands(runs[max(runs)]))
        if options.peer in runs:
            show(f"K = {MANY_TOPICS}", many_topics(options.peer, Path(folder) / "many"))
            cost = measure(
                [sys.executable, "-m", __spec__.name, "--tomotopy-on", runs[options.peer]]
            )
            row = {"messages": options.peer, **json.loads(cost.stdout), "peak MB": cost.peak_mb}
            show("pooled tomotopy", pl.DataFrame([row]))


if __name__ == "__main__":
    main()
