"""Join the page's style sheets and script modules into one text each."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

_HERE = Path(__file__).parent
_STYLE_SHEETS = ("base", "layout", "topics", "panel", "messages", "charts", "print")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:function|const) (\w+))", re.MULTILINE)


def style(sheets: tuple[str, ...] = _STYLE_SHEETS) -> str:
    return "\n".join((_HERE / "styles" / f"{name}.css").read_text("utf-8") for name in sheets)


def script() -> str:
    """A page in one file cannot import, so each module becomes a function that is run once."""
    sources = {path.stem: path.read_text("utf-8") for path in sorted(_HERE.glob("scripts/*.js"))}
    needs = {name: [found[1] for found in _IMPORT.findall(text)] for name, text in sources.items()}
    modules = (_enclosed(name, sources[name]) for name in TopologicalSorter(needs).static_order())
    return "\n".join(["const modules = {};", *modules])


def _enclosed(name: str, source: str) -> str:
    body = _EXPORT.sub("", _IMPORT.sub(r"const \1 = modules.\2;", source))
    exports = ", ".join(_EXPORT.findall(source))
    return f"modules.{name} = (() => {{\n{body}return {{ {exports} }};\n}})();"
