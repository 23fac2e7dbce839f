"""The command that trains a leader detector."""

from pathlib import Path
from typing import Any

from click import command, option

import threadtopics
from threadtopics.api.keywords import ReadKeywords
from threadtopics.cli.options import inputs_argument, json_option, output_option, with_options
from threadtopics.cli.printing import show, show_json, show_table
from threadtopics.wording import counted


@command()
@inputs_argument(required=True)
@output_option(required=True)
@option(
    "--labels",
    default="leader",
    metavar="COLUMN",
    help="The column of leader/follower, 1/0 or yes/no.",
)
@json_option
@with_options(ReadKeywords)
def train_leaders(inputs: tuple[str, ...], output: Path, as_json: bool, **options: Any) -> None:
    """Learn which replies raise a subject, from your own labels."""
    summary = threadtopics.train_leaders(inputs, output, **options)
    if as_json:
        show_json({"detector": output} | summary)
        return
    show(
        f"Learned from {counted(summary['leaders'], 'leader')} and "
        f"{counted(summary['followers'], 'follower')} in {counted(summary['threads'], 'thread')}."
    )
    if summary["labelled_first_posts"]:
        unused = counted(summary["labelled_first_posts"], "first post")
        show(f"A first post always leads, so the labels of {unused} were not used.")
    if not summary["held_out"]:
        show("One thread holds all labels, so none could be held out to test the detector.")
    scores = {"yours, on held-out threads": summary["held_out"], "shipped": summary["shipped"]}
    show_table(
        ["detector", "F1", "AUC"],
        [(name, f"{of['f1']:.3f}", f"{of['auc']:.3f}") for name, of in scores.items() if of],
    )
    if (auc := summary["shift_auc"])["held_out"] is not None:
        show(
            f"The default model's shift detector has an AUC of {auc['held_out']:.3f} on held-out "
            f"threads once taught, and {auc['shipped']:.3f} as shipped."
        )
    show(f"Wrote {output}. Use it with: threadtopics fit INPUT -o RUN --leaders {output}")
