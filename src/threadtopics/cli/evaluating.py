"""The command that scores a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from click import command, option

from threadtopics.analysis.scores.score_names import SCORE_NAMES, rounded
from threadtopics.api.keywords import ReadKeywords
from threadtopics.cli.options import (
    PATH,
    json_option,
    level_option,
    load_at,
    run_argument,
    with_options,
)
from threadtopics.cli.printing import show, show_json, show_table
from threadtopics.errors import SettingError
from threadtopics.wording import counted

labels_option = option(
    "--labels", metavar="COLUMN", help="A column of labels to compare the topics with."
)
vectors_option = option(
    "--vectors", type=PATH, metavar="FILE", help="Use these word2vec or fastText vectors."
)


@command()
@run_argument
@labels_option
@option("--reference", multiple=True, metavar="INPUT", help="Count NPMI on these messages instead.")
@option(
    "--documents", default="messages", metavar="UNIT", help="Count NPMI over messages or threads."
)
@option(
    "--ranking",
    default="relevance",
    metavar="BY",
    help="Top words by relevance, as shown, or by probability.",
)
@vectors_option
@option("--no-vectors", is_flag=True, help="Leave out embedding coherence, and train no vectors.")
@option("--by-topic", is_flag=True, help="Show each topic's scores too.")
@level_option
@json_option
@with_options(ReadKeywords)
def evaluate(
    run: Path,
    reference: tuple[str, ...],
    vectors: Path | None,
    no_vectors: bool,
    by_topic: bool,
    level: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Score the topics: coherence, diversity and agreement with labels."""
    if vectors and no_vectors:
        raise SettingError("Give --vectors or --no-vectors, not both.")
    result = load_at(run, level).evaluate(
        reference=reference or None, vectors=vectors or not no_vectors, **options
    )
    if as_json:
        show_json(result)
        return
    _show_scores(result)
    show()
    _show_basis(result)
    if bands := result.get("by_probability"):
        show()
        _show_bands(bands)
    if by_topic:
        show()
        _show_topics(result["by_topic"])


def show_vectors(vectors: Mapping[str, Any]) -> None:
    if vectors["file"]:
        source = f"from {vectors['file']}"
    else:
        sample = "a sample of " if vectors["is_sample"] else ""
        source = f"fastText, trained on {sample}{counted(vectors['tokens'], 'word')} of this run"
    show(f"Word vectors: {source}; they cover {vectors['coverage']:.0%} of the top words.")


def _show_scores(result: Mapping[str, Any]) -> None:
    rows = []
    for name, score in SCORE_NAMES.items():
        if reason := result["unmeasurable"].get(name):
            rows.append((score.title, "-", f"unmeasurable: {reason}"))
        elif name in result:
            direction = "; lower is better" if score.lower_is_better else ""
            rows.append((score.title, rounded(result[name], name), score.meaning + direction))
    show_table(["score", "value", "meaning"], rows, {"value"})


def _show_basis(result: Mapping[str, Any]) -> None:
    show(
        f"Run: {counted(result['topics'], 'topic')} and {counted(result['messages'], 'message')}, "
        f"{result['messages_without_topic']:,} without a topic."
    )
    if labels := result.get("labels"):
        several = labels["with_several_labels"]
        show(
            f"Labels: {counted(labels['distinct'], 'value')} of '{labels['column']}' on "
            f"{counted(labels['messages_scored'], 'message')}. Left out: "
            f"{labels['without_label']:,} with no label, "
            f"{labels['with_label_but_no_topic']:,} with a label but no topic."
            + (f" The first label counts for {several:,} with several." if several else "")
        )
    documents = result["documents"]
    source = "the reference" if documents["reference"] else "this run"
    show(
        f"NPMI: counted on {counted(documents['count'], documents['unit'][:-1])} with words in "
        f"{source}; they hold {documents['coverage']:.0%} of the top words."
    )
    if hashtags := result.get("hashtags"):
        show(
            f"Hashtag coherence: counted on {counted(hashtags['documents'], 'document')}, one for "
            f"each value of '{hashtags['column']}'."
        )
    if "vectors" in result:
        show_vectors(result["vectors"])


def _show_bands(bands: list[dict[str, Any]]) -> None:
    rows = [
        (
            f"{band['from']:.2f} to {band['to']:.2f}",
            f"{band['messages']:,}",
            rounded(band["purity"]),
        )
        for band in bands
    ]
    show_table(["probability", "messages", "purity"], rows, {"messages", "purity"})


def _show_topics(topics: list[dict[str, Any]]) -> None:
    titles = {"npmi": "NPMI", "embedding_coherence": "embedding", "purity": "purity"}
    scores = {name: title for name, title in titles.items() if name in topics[0]}
    label = ["label"] if "label" in topics[0] else []
    rows = [
        [
            topic["topic"],
            f"{topic['messages']:,}",
            *(rounded(topic[name]) for name in scores),
            *(topic[name] or "-" for name in [*label, "name"]),
        ]
        for topic in topics
    ]
    numbers = ["id", "messages", *scores.values()]
    show_table([*numbers, *label, "name"], rows, numbers)
