"""Fill a template, and make it one page that may run and load nothing else."""

import base64
import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from threadtopics.analysis.scores.score_names import rounded
from threadtopics.wording import counted


def whole_percent(share: float) -> str:
    """Rounding never turns "nearly all" into "all", nor "a few" into "none"."""
    if 0.995 <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return f"{max(share, 0.001):.1%}" if 0 < share <= 0.005 else f"{share:.0%}"


def _longest_bar(rows: list[dict[str, Any]]) -> float:
    """The furthest that any row's share, or its interval, reaches."""
    return max(max(row["share"], row["high"] or 0) for row in rows) or 1


class _OptionalCache(FileSystemBytecodeCache):
    """A full disk where the package is installed must not fail a run that is written elsewhere."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


# Compiling the templates takes longer than filling them, so their code is kept beside ours.
_CACHE = str(Path(__file__).with_name("__pycache__"))
_templates = Environment(
    bytecode_cache=_OptionalCache(_CACHE) if os.access(_CACHE, os.W_OK) else None,
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    number="{:,}".format,
    percent="{:.1%}".format,
    whole_percent=whole_percent,
    counted=counted,
    rounded=rounded,
    longest_bar=_longest_bar,
)


class Page(NamedTuple):
    content: bytes
    # Its Content-Security-Policy, which it also holds.
    policy: str


def render_page(
    template: str, *, style: str, script: str = "", served: bool = False, **values: Any
) -> Page:
    """The template gets `values`, `style`, `script` and `policy`.

    A page that is `served` may ask its own server for data.
    """
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'" + "; connect-src 'self'" * served
    )
    page = _templates.get_template(f"{template}.html.j2").render(
        values, style=Markup(style), script=Markup(script), policy=Markup(policy)
    )
    # A file's name may hold bytes that are no UTF-8.
    return Page(page.encode(errors="backslashreplace"), policy)


def write_page(path: Path, template: str, **values: Any) -> None:
    path.write_bytes(render_page(template, **values).content)


def _allowed(text: str) -> str:
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return f"'sha256-{digest}'" if text else "'none'"
