"""The look of the figures, and a matplotlib Figure that saves and shows itself as SVG."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from rich.cells import cell_len, set_cell_size

# From the palette of Okabe and Ito, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"
# The text block of a letter or A4 page, in inches.
WIDTH = 6.5
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "figure.titlesize": 10,
    "figure.labelsize": 7,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "text.parse_math": False,
}
# What XML cannot hold, and marks that would reorder the text around a name.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


class TopicFigure(Figure):
    """Its SVG keeps text as text, so that the viewer's fonts draw any script, and has no date."""

    def savefig(self, fname: Any, **options: Any) -> None:
        if (options.get("format") or str(fname).rpartition(".")[2]).lower() != "svg":
            super().savefig(fname, **options)
            return
        repeatable: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "threadtopics"}
        with matplotlib.rc_context(repeatable), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            options.setdefault("metadata", {"Date": None})
            super().savefig(fname, **options)

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        self.savefig(text, format="svg")
        return text.getvalue()


@contextmanager
def our_style() -> Iterator[None]:
    """Draw the same whatever the user's matplotlib settings are, and leave those alone."""
    with matplotlib.style.context(["default", _STYLE]):
        yield


def new_figure(title: str, height: float, notes: list[str]) -> TopicFigure:
    figure = TopicFigure(figsize=(WIDTH, height + 0.13 * len(notes)), layout="constrained")
    figure.suptitle(title, x=0.01, horizontalalignment="left", fontweight="bold")
    figure.supxlabel("\n".join(notes), x=0.01, horizontalalignment="left", color=GREY)
    return figure


def label(text: str, width: int) -> str:
    """Users' text, cut to about `width` Latin letters."""
    text = _UNPRINTABLE.sub(" ", text)
    if cell_len(text) <= width:
        return text
    whole_words, slash, _ = set_cell_size(text, width + 3).rpartition(" / ")
    return whole_words if slash else set_cell_size(text, width - 1).rstrip() + "…"
