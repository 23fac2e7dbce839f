"""Figures for a paper, each drawn from one table of `analysis.shares`.

A figure that cannot show every topic or group shows the largest and says so. To choose others,
filter the table first. A column `level` says what to call the topics, if they are themes.
"""

from collections.abc import Iterable, Iterator
from math import ceil

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, PercentFormatter

from threadtopics.analysis.shares.intervals import LEAST_THREADS
from threadtopics.report.canvas import BLUE, GREY, ORANGE, label, new_figure, our_style
from threadtopics.wording import counted

_MOST_BARS, _MOST_PANELS, _MOST_ROWS, _MOST_SQUARES = 40, 18, 45, 12
_MOST_GROUPS = 15
_PANELS_ACROSS = 3
_MEASURES = {
    "": ("Labelled with the thread", BLUE, "o-"),
    "own_": ("From own words alone", ORANGE, "s--"),
    "shuffled_": ("Parents shuffled", GREY, "^:"),
}


@our_style()
def shares_figure(table: pl.DataFrame, weight: str = "message") -> Figure:
    """Bars, from the table of `shares`."""
    topics, notes = _largest(table, "share", _MOST_BARS)
    topics = topics.sort("share", descending=True, maintain_order=True)
    shown = table.join(topics.select("topic"), on="topic", maintain_order="right")
    notes += [_interval_note(shown, weight), *_correction_notes(shown)]
    figure = new_figure(f"{_level(table).title()}s by size", 0.9 + 0.19 * topics.height, notes)
    axes = figure.subplots()
    _bars(axes, shown)
    if _is_corrected(shown):
        _corrected_dots(axes, shown, np.arange(shown.height), "share")
    axes.set_xlabel(f"Share of {weight}s")
    _name_rows([axes], _topic_labels(topics, 42))
    _percent_axis(axes, "x")
    return figure


@our_style()
def time_figure(table: pl.DataFrame, weight: str = "message") -> Figure:
    """A panel for each topic, from the table of `shares_over_time`."""
    topics, notes = _largest(table, "messages", _MOST_PANELS)
    dated = table.drop_nulls("start")
    if dated["low"].has_nulls():
        notes.append("The line is dotted where there is no interval.")
    if undated := table.filter(pl.col("start").is_null())["messages"].sum():
        notes.append(f"Left out: {counted(int(undated), 'message')} with no date or a stray one.")
    title = f"Share of {weight}s, by {table['period'][0]}"
    notes += [_interval_note(dated, weight), *_correction_notes(dated)]
    figure = new_figure(title, 0.6 + 1.3 * ceil(topics.height / _PANELS_ACROSS), notes)
    periods = dated.select("group", pl.col("start").dt.epoch("s")).unique(maintain_order=True)
    ticks = _ticks(periods)
    for axes, rows in _panels(figure, topics, dated):
        time = rows["start"].dt.epoch("s").to_numpy()
        share, low, high = _numbers(rows, "share", "low", "high")
        axes.fill_between(time, low, high, color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(time, share, ":", color=BLUE, linewidth=0.8, marker="." if time.size == 1 else "")
        solid = np.where(np.isnan(low), np.nan, share)
        axes.plot(time, solid, color=BLUE, marker="o" if time.size <= 16 else "", clip_on=False)
        if _is_corrected(dated):
            share, low, high = _corrected(rows, "share")
            axes.vlines(time, low, high, color=ORANGE, linewidth=0.9)
            axes.plot(time, share, "D", color=ORANGE, markersize=3, clip_on=False)
        axes.set_xticks(ticks["start"], ticks["group"], fontsize=7)
        _percent_axis(axes, "y")
    # Thin periods swing widely, so they set the scale only if there are no others.
    drawn = dated.join(topics.select("topic"), on="topic")
    (highs,) = _numbers(
        drawn.select(high=pl.max_horizontal("^(corrected_)?high$")).drop_nulls(), "high"
    )
    figure.axes[0].set_ylim(0, 1.05 * highs.max() if highs.any() else None)
    return figure


@our_style()
def groups_figure(table: pl.DataFrame, weight: str = "message", by: str = "group") -> Figure:
    """A panel for each topic, from the table of `shares` by a column."""
    figure = _dots(table, "share", f"Share of {weight}s, by {label(by, 40)}", weight)
    figure.axes[0].set_xlim(left=0)
    return figure


@our_style()
def differences_figure(table: pl.DataFrame, weight: str = "message") -> Figure:
    """A panel for each topic, from the table of `differences`."""
    title = f"Share of {weight}s minus that of {label(table['baseline'][0], 20)}, in points"
    figure = _dots(table, "difference", title, weight)
    for axes in figure.axes:
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
        axes.xaxis.set_major_formatter(lambda difference, _: _hundredths(difference))
    return figure


@our_style()
def transitions_figure(table: pl.DataFrame, weight: str = "message") -> Figure:
    """Shaded squares, from the table of `transitions`."""
    topics, notes = _largest(table, "replies", _MOST_SQUARES, "with the most replies")
    level = _level(table)
    notes.append(
        f"Each row shares out the replies that leave one {level}; it is blank if none does. "
        f"Each {weight} counts once."
    )
    ids, size = topics["topic"], topics.height
    pairs = pl.DataFrame({"parent_topic": ids}).join(
        ids.to_frame(), how="cross", maintain_order="left_right"
    )
    cells = pairs.join(table, on=["parent_topic", "topic"], how="left", maintain_order="left")
    figure = new_figure(
        f"Which {level}s lead to which", 1.5 + min(0.3 * size, 0.8 + 0.12 * size), notes
    )
    panels = figure.subplots(1, len(_MEASURES), sharey=True)
    # Few enough shades for the colour bar to stay a drawing. The root brings out small shares.
    colours = colormaps["Blues"].resampled(40)
    edges = np.arange(size + 1) - 0.5
    for axes, prefix in zip(panels, _MEASURES, strict=True):
        shares = _numbers(cells, f"{prefix}leaving_share")[0].reshape(size, size)
        squares = axes.pcolormesh(edges, edges, shares, cmap=colours, norm=PowerNorm(0.5, 0, 1))
        if size <= 6:
            _write_percentages(axes, shares)
        axes.set_xticks(range(size), ids.cast(pl.String), fontsize=7 if size <= 8 else 5.5)
        axes.set_title(_MEASURES[prefix][0], size=7.5)
        axes.set_xlabel(f"{level.title()} of the reply")
    _name_rows(panels, _topic_labels(topics, 24))
    panels[0].set_ylabel(f"{level.title()} of the parent")
    bar = figure.colorbar(squares, ax=panels, format=PercentFormatter(1), aspect=30, pad=0.02)
    bar.set_ticks([0, 0.05, 0.25, 0.5, 1])
    bar.outline.set_visible(False)
    return figure


@our_style()
def staying_figure(table: pl.DataFrame, weight: str = "message") -> Figure:
    """Three lines, from the table of `staying`."""
    rows = table.filter(pl.col("depth") != "all")
    notes = [f"Each {weight} counts once.", _interval_note(rows, weight)]
    figure = new_figure("Do replies stay on topic?", 2.9, notes)
    axes, place = figure.subplots(), np.arange(rows.height)
    for prefix, (name, colour, line) in _MEASURES.items():
        share, low, high = _numbers(rows, *(prefix + part for part in ("share", "low", "high")))
        axes.vlines(place, low, high, color=colour, linewidth=0.9)
        axes.plot(place, share, line, color=colour, label=name, clip_on=False)
    axes.set_xticks(place, rows["depth"])
    axes.set(
        xlabel="Depth of the reply", ylabel=f"Replies on the parent's {_level(table)}", ylim=(0, 1)
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
    _percent_axis(axes, "y")
    return figure


@our_style()
def roles_figure(table: pl.DataFrame, weight: str = "message") -> Figure:
    """A panel of bars for each role, from the table of `role_mix`."""
    topics, notes = _largest(table, "messages", _MOST_BARS)
    shown = table.join(topics.select("topic"), on="topic", maintain_order="left")
    notes.append(_interval_note(shown, weight))
    notes.append("Roles come from a classifier, whose mistakes the intervals do not allow for.")
    title = f"Each role's share of a {_level(table)}'s {weight}s"
    figure = new_figure(title, 1 + 0.19 * topics.height, notes)
    by_role = shown.partition_by("role")
    panels = figure.subplots(1, len(by_role), sharex=True, sharey=True, squeeze=False).ravel()
    for axes, rows in zip(panels, by_role, strict=True):
        _bars(axes, rows)
        axes.set_title(rows["role"][0])
        _percent_axis(axes, "x", 2)
    _name_rows(panels, _topic_labels(topics, 32))
    return figure


def _bars(axes: Axes, table: pl.DataFrame) -> None:
    share, low, high = _numbers(table, "share", "low", "high")
    axes.barh(range(share.size), share, 0.7, color=BLUE, alpha=0.55)
    axes.hlines(range(share.size), low, high, color="black", linewidth=0.9)


def _dots(table: pl.DataFrame, column: str, title: str, weight: str) -> Figure:
    sizes = table.group_by("group", maintain_order=True).agg(pl.col("messages").sum())
    groups = sizes.filter(pl.col("messages").rank("ordinal", descending=True) <= _MOST_GROUPS)
    most_panels = min(_MOST_PANELS, _MOST_ROWS // groups.height * _PANELS_ACROSS)
    largest = "with the most messages in these groups"
    topics, notes = _largest(table, "messages", most_panels, largest)
    if groups.height < sizes.height:
        notes.append(f"The {groups.height} largest of {sizes.height} groups are shown.")
    shown = table.join(groups.with_row_index("row"), on="group", maintain_order="left")
    panel_height = 0.5 + 0.15 * groups.height
    notes += [_interval_note(shown, weight), *_correction_notes(shown)]
    figure = new_figure(title, 0.6 + panel_height * ceil(topics.height / _PANELS_ACROSS), notes)
    for axes, rows in _panels(figure, topics, shown):
        row, value, low, high = _numbers(rows, "row", column, "low", "high")
        axes.hlines(row, low, high, color=BLUE)
        faces = np.where(np.isnan(low), "white", BLUE)
        axes.scatter(value, row, facecolors=faces, edgecolors=BLUE, zorder=3, clip_on=False)
        if _is_corrected(shown):
            _corrected_dots(axes, rows, row, column)
        _percent_axis(axes, "x", 4)
    _name_rows(figure.axes, [label(name, 20) for name in groups["group"]])
    return figure


def _is_corrected(table: pl.DataFrame) -> bool:
    return "corrected_low" in table.columns and table["corrected_low"].count() > 0


def _corrected(table: pl.DataFrame, column: str) -> list[np.ndarray]:
    """No value is drawn without its interval."""
    value, low, high = _numbers(table, *(f"corrected_{name}" for name in (column, "low", "high")))
    return [np.where(np.isnan(low), np.nan, value), low, high]


def _corrected_dots(axes: Axes, table: pl.DataFrame, row: np.ndarray, column: str) -> None:
    value, low, high = _corrected(table, column)
    axes.hlines(row + 0.28, low, high, color=ORANGE)
    axes.plot(value, row + 0.28, "D", color=ORANGE, markersize=3, zorder=4, clip_on=False)


def _correction_notes(table: pl.DataFrame) -> list[str]:
    if "corrected_low" not in table.columns:
        return []
    if not _is_corrected(table):
        return ["The coded sample is not enough to correct these."]
    gaps = ", where it is large enough" if table["corrected_low"].has_nulls() else ""
    return [
        "Blue: the model's labels, among the messages that have a topic.",
        f"Orange diamonds: among all messages, corrected by a coded random sample{gaps}.",
    ]


def _ticks(periods: pl.DataFrame) -> pl.DataFrame:
    """Two or three periods, far enough apart for their names."""
    if periods.is_empty():
        return periods
    starts = periods["start"].to_numpy()
    is_long = len(periods["group"][0]) > len("2021-Q1")
    wanted = np.interp([0.15, 0.85] if is_long else [0, 0.45, 0.9], [0, 1], starts[[0, -1]])
    return periods[np.unique(np.abs(starts - wanted[:, None]).argmin(axis=1))]


def _panels(
    figure: Figure, topics: pl.DataFrame, table: pl.DataFrame
) -> Iterator[tuple[Axes, pl.DataFrame]]:
    across = min(topics.height, _PANELS_ACROSS)
    shape = ceil(topics.height / across), across
    grid = figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).ravel()
    for spare in grid[topics.height :]:
        spare.remove()
    for axes, topic, title in zip(grid, topics["topic"], _topic_labels(topics, 26), strict=False):
        axes.set_title(title)
        axes.tick_params(labelbottom=True)
        yield axes, table.filter(pl.col("topic") == topic)


def _largest(
    table: pl.DataFrame, size: str, most: int, which: str = "largest"
) -> tuple[pl.DataFrame, list[str]]:
    """The topics to show, and a note if they are not all."""
    topics = table.group_by("topic", "name").agg(pl.col(size).sum())
    shown = topics.sort(size, "topic", descending=[True, False]).head(most).sort("topic")
    if topics.height <= most:
        return shown, []
    return shown, [f"Of {topics.height:,} {_level(table)}s, the {most} {which} are shown."]


def _level(table: pl.DataFrame) -> str:
    return table["level"][0] if "level" in table.columns else "topic"


def _interval_note(table: pl.DataFrame, weight: str) -> str:
    units = ("thread", "author") if weight == "author" else ("thread",)
    too_few = f"fewer than {LEAST_THREADS} {'s or '.join(units)}s"
    if table["low"].null_count() == table.height:
        return f"No interval is drawn, as there is none for {too_few}."
    note = f"95% intervals, from leaving out one whole {' or '.join(units)} at a time."
    return f"{note} There is none for {too_few}." if table["low"].has_nulls() else note


def _topic_labels(topics: pl.DataFrame, width: int) -> list[str]:
    pairs = topics.select("topic", "name").iter_rows()
    return [label(f"{topic}\u00a0\u00a0{name}", width) for topic, name in pairs]


def _numbers(table: pl.DataFrame, *columns: str) -> list[np.ndarray]:
    return [table[column].cast(pl.Float64).to_numpy() for column in columns]


def _name_rows(panels: Iterable[Axes], names: list[str]) -> None:
    """Of panels that share their rows. Ticks are slow to make, even those that are not drawn."""
    for axes in panels:
        if axes.yaxis.get_tick_params()["labelleft"]:
            axes.tick_params(axis="y", length=0)
            axes.yaxis.set_major_locator(FixedLocator(range(len(names))))
            axes.set_yticklabels(names, parse_math=False)
            axes.set_ylim(len(names) - 0.5, -0.5)
        else:
            axes.yaxis.set_visible(False)


def _percent_axis(axes: Axes, which: str, most_steps: int = 5) -> None:
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(MaxNLocator(most_steps, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{_hundredths(share)}%")
    axis.grid(True)


def _hundredths(share: float) -> str:
    return f"{round(100 * share, 6) + 0:g}".replace("-", "−")


def _write_percentages(axes: Axes, shares: np.ndarray) -> None:
    for (row, column), share in np.ndenumerate(shares):
        if share >= 0.005:
            colour = "white" if share > 0.4 else "black"
            axes.text(column, row, f"{share:.0%}", color=colour, size=6, ha="center", va="center")
