"""The sentences of the methods paragraph on coding. They name no coder and quote no message."""

from typing import Any

from threadtopics.analysis.coding.accuracy import score_codes
from threadtopics.analysis.coding.codes import entries_of
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.topics.edits import CodingSample
from threadtopics.wording import counted


def about_coding(run: StoredRun) -> list[str]:
    scores = score_codes(run)
    if not scores["messages"]:
        return scores["notes"]
    sentences = [*map(_about_sample, entries_of(run.edits, CodingSample))]
    sampled = scores["sampled"]
    in_samples = f", {sampled:,} of them as part of a random sample" if sampled else ""
    sentences.append(
        f"In all, {counted(len(scores['coders']), 'coder')} coded "
        f"{counted(scores['messages'], 'message')}{in_samples}."
    )
    if scores["alpha"] is not None:
        sentences.append(
            f"On the {scores['coded_twice']:,} with two or more codes, nominal alpha "
            f"(Krippendorff, 2004) was {scores['alpha']:.2f}; where coders differed, each counted "
            "equally."
        )
    if scores.get("accuracy_low") is not None:
        sentences.append(
            f"Weighted by the chances of being drawn, coders chose the model's {run.level} for "
            f"{scores['accuracy']:.0%} of the messages whose {run.level} they could choose (95% "
            f"interval {scores['accuracy_low']:.0%} to {scores['accuracy_high']:.0%})."
        )
    if any(row.get("corrected_share") is not None for row in scores["topics"]):
        sentences += [
            "Corrected shares allow for the model's mistakes by prediction-powered inference "
            "(Angelopoulos et al., 2023), with errors clustered by thread; they take the coders' "
            "choices as right.",
            "They are shares of all messages, including those that the model left without a topic "
            f"and those that coders found to be on {_outside(scores['outside'])}.",
        ]
    return [*sentences, *scores["notes"]]


def _about_sample(sample: CodingSample) -> str:
    size = f"{len(sample.messages):,} of {counted(sample.population, 'message')}"
    if sample.declared:
        return f"We drew a simple random sample of {size} ourselves."
    strata = len(sample.stratum_sizes)
    how = (
        f"stratified by the model's label ({strata} strata)" if strata > 1 else "with equal chances"
    )
    return f"For coding, the program drew {size} at random, {how}."


def _outside(rows: list[dict[str, Any]]) -> str:
    shares = (row["corrected_share"] for row in rows)
    sizes = ("" if share is None else f" ({share:.0%})" for share in shares)
    return " or ".join(row["name"] + size for row, size in zip(rows, sizes, strict=True))
