"""The command that finds redundant topics."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Abort, argument, command, confirm, option

import threadtopics
from threadtopics.api.results import Rows
from threadtopics.cli.evaluating import show_vectors, vectors_option
from threadtopics.cli.options import PATH, json_option, level_option, load_at, run_argument
from threadtopics.cli.printing import show, show_json, show_table
from threadtopics.errors import SettingError
from threadtopics.wording import counted

if TYPE_CHECKING:
    from threadtopics.api.run import Run
    from threadtopics.api.similarity import Similarity


_CLOSEST_SHOWN = 3
_WORDS_SHOWN = 10


@command()
@run_argument
@argument(
    "others",
    type=PATH,
    nargs=-1,
    metavar="[OTHER_RUN...]",
    help="Match the topics with those of these runs.",
)
@option("--metric", metavar="NAME", help="cosine, js, hellinger, wem or combined.")
@option(
    "--threshold",
    type=float,
    metavar="<float>",
    help="List pairs this similar, 0 to 1. Each metric has a default.",
)
@option("--topic", type=int, metavar="ID", help="Show what is nearest to this topic.")
@option("--tree", is_flag=True, help="Group the topics into broader themes.")
@option("--themes", type=int, metavar="<int>", help="The number of themes. Implies --tree.")
@option("--overlap", is_flag=True, help="Say how far the metrics' ten nearest topics overlap.")
@option("--merge", is_flag=True, help="Merge the listed pairs, after asking.")
@option("--yes", "-y", is_flag=True, help="Merge without asking.")
@vectors_option
@level_option
@json_option
def similar(
    run: Path,
    others: tuple[Path, ...],
    topic: int | None,
    tree: bool,
    themes: int | None,
    overlap: bool,
    merge: bool,
    yes: bool,
    level: str,
    as_json: bool,
    **options: Any,
) -> None:
    """List topics that are likely duplicates, or match topics across runs."""
    tree = tree or themes is not None
    if sum([bool(others) or topic is not None, tree, overlap, merge]) > 1:
        raise SettingError(
            "Ask for one thing at a time: --merge, --tree, --overlap, or --topic and other runs."
        )
    if merge and as_json and not yes:
        raise SettingError("--json cannot ask before merging; look without --merge, or add --yes.")
    opened = load_at(run, level)
    if merge and opened.stored.level == "theme":
        raise SettingError("Themes are not merged; move their topics with 'threadtopics move'.")
    found = opened.similar(**options)
    result: dict[str, Any] = {"metric": found.metric, "threshold": found.threshold}
    if others:
        result["matches"] = found.match(*others, topic=topic).to_dicts()
    elif topic is not None:
        result["nearest"] = found.nearest(topic).to_dicts()
    elif tree:
        result["themes"] = found.themes(themes).to_dicts()
        result["tree"] = [vars(node) for node in found.tree]
    elif overlap:
        result["overlap"] = found.overlap().to_dicts()
    else:
        result["pairs"], result["groups"] = found.pairs.to_dicts(), found.groups
        result["closest"] = found.closest().to_dicts()
    result["vectors"] = found.vectors() if found.uses_vectors or overlap else None

    if not as_json:
        _show(result, found, run)
    if merge:
        _merge(threadtopics.load(run), result["groups"], ask=not yes, quiet=as_json)
        result["merged"] = result["groups"]
    elif result.get("pairs") and not as_json:
        show("Join some with 'threadtopics merge', or all of these with --merge.")
    if as_json:
        show_json(result)


def _show(result: dict[str, Any], found: "Similarity", run: Path) -> None:
    names = dict(found.run.topics.select("topic", "name").rows())
    if "matches" in result:
        _show_matches(result["matches"], run, found.metric)
    elif "nearest" in result:
        show(f"Nearest topics by {found.metric}:")
        _show_pairs(result["nearest"], names)
    elif "themes" in result:
        _show_themes(result["themes"], found)
    elif "overlap" in result:
        _show_overlap(result["overlap"])
    elif result["pairs"]:
        pairs = counted(len(result["pairs"]), "pair")
        show(f"Likely duplicates: {pairs} at {found.threshold} or more by {found.metric}.")
        _show_pairs(result["pairs"], names)
    else:
        closest = result["closest"][:_CLOSEST_SHOWN]
        show(
            f"No likely duplicates: no pair reaches {found.threshold} by {found.metric}."
            + (" The closest are:" if closest else "")
        )
        _show_pairs(closest, names)
    show()
    if result["vectors"]:
        show_vectors(result["vectors"])


def _show_pairs(pairs: Rows, names: dict[int, str]) -> None:
    for pair in pairs:
        first, second = pair["first"], pair["second"]
        show()
        show(f"{pair['similarity']:.2f}  {first} ({names[first]}) and {second} ({names[second]})")
        parts = {"shared": "both", "only_first": f"only {first}", "only_second": f"only {second}"}
        for part, title in parts.items():
            show(f"      {title + ':':<10} {_listed(pair[part])}")


def _show_matches(matches: Rows, run: Path, metric: str) -> None:
    rows: list[tuple[object, ...]] = []
    for topic, group in groupby(matches, lambda match: match["topic"]):
        same = list(group)
        rows.append((run.resolve().name, topic, "", _listed(same[0]["words"])))
        for match in same:
            similarity = f"{match['similarity']:.2f}{' ' if match['is_mutual'] else '~'}"
            name = "  " + Path(match["run"]).resolve().name
            rows.append((name, match["match"], similarity, _listed(match["match_words"])))
        rows.append(("", "", "", ""))
    show_table(["run", "id", metric, "words"], rows[:-1], {"id", metric})
    if not all(match["is_mutual"] for match in matches):
        show()
        show(f"~ This topic is closer still to another topic of {run}.")


def _show_themes(themes: Rows, found: "Similarity") -> None:
    leaves = {node.topics[0]: node for node in found.tree if not node.children}
    show(f"{counted(len(themes), 'theme')} by {found.metric}:")
    for theme in themes:
        show()
        show(f"{theme['name']} ({counted(theme['messages'], 'message')})")
        for topic in theme["topics"]:
            show(f"  {topic:>4}  {leaves[topic].name} ({leaves[topic].messages:,})")


def _show_overlap(overlap: Rows) -> None:
    shared = f"shared of the nearest {overlap[0]['nearest']}"
    rows = [
        (
            f"{row['first']} and {row['second']}",
            f"{row['shared']:.1f}",
            f"{row['same_closest']:.0%}",
        )
        for row in overlap
    ]
    show_table(["metrics", shared, "same closest"], rows, {shared, "same closest"})


def _merge(run: "Run", groups: list[list[int]], *, ask: bool, quiet: bool) -> None:
    if not groups:
        return
    if not quiet:
        show(f"To merge: {'; '.join(' + '.join(map(str, group)) for group in groups)}.")
    try:
        if ask and not confirm("Merge them?", err=True):
            show("Nothing was merged.")
            return
    except Abort:
        raise SettingError("No answer came, so nothing was merged; add --yes to merge.") from None
    run.edit(merges=groups)
    if not quiet:
        show(f"Merged, leaving {counted(run.topics.height, 'topic')}. 'threadtopics undo' reverts.")


def _listed(words: list[str]) -> str:
    return ", ".join(words[:_WORDS_SHOWN]) or "-"
