"""The command that fits the bundled example."""

from pathlib import Path

from click import command, option

import threadtopics
from threadtopics.cli.options import PATH, force_option, json_option, output_option
from threadtopics.cli.printing import say, show, show_json
from threadtopics.cli.summaries import show_new_run


@command()
@output_option(default="demo-run")
@option("--csv", type=PATH, metavar="FILE", help="Write the forum to this file, and fit nothing.")
@force_option
@json_option
def demo(output: Path, csv: Path | None, force: bool, as_json: bool) -> None:
    """Find the topics of a small made-up forum."""
    say("The demo is a made-up neighbourhood forum: no post or person in it is real.")
    if csv is None:
        from threadtopics.execution.compiling import compiling_ahead

        with compiling_ahead(None):  # Before the imports of the fit.
            show_new_run(threadtopics.demo(output, force=force), output, as_json)
        return
    from threadtopics.api.demo import write_demo_csv

    if as_json:
        show_json({"csv": write_demo_csv(csv)})
    else:
        show(f"Wrote {write_demo_csv(csv)}.")
