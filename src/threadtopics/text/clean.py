"""Remove what is not the author's own words: links, mentions, markup and quoted parents."""

import html
import re

import polars as pl

from threadtopics.readers.markup import UNSEEN
from threadtopics.text.strings import is_unusual, rewrite_matching, rewrite_where

# Marks that a word may or may not be written with: soft hyphens, Arabic vowels and stretching.
OPTIONAL_MARKS = r"[\u00ad\u2060\ufeff\u0640\u064b-\u0652]"

# Excel spells a control character, such as a carriage return, as _x000D_.
_LINE_BREAK = r"<p>|<br ?/?>|\\n\\n|_x00[01][0-9A-Fa-f]_"
# Characters as JSON, Python and R spell them out: by their UTF-8 bytes, or by number.
_ESCAPE = re.compile(
    r"((?:\\x[0-9a-f]{2}){2,}|(?:<[0-9a-f]{2}>){2,})"
    r"|\\u([0-9A-Fa-f]{4})|\\U(000[0-9A-Fa-f]{5})|\\x(a0)|<U\+((?:000)?[0-9A-F]{4,5})>"
)
_ENTITY = r"&#?[A-Za-z0-9]+;"
_UNSEEN_START = r"<(?i-u:script|style|head|!--)"
# Kept apart from the rest: beside other patterns, an unclosed one would be rescanned each time.
_QUOTED_BLOCK = r"(?is)<blockquote.*?</blockquote>|\[quote.*?\[/quote\]"
# In ASCII, a match of any of the patterns above has one of these.
_SIGNS_OF_MARKUP = "<[&\\_"
_EDGE = r"(?-u:\b)"
# In scripts without spaces, the sentence goes on right after a link or a handle.
_LINK_TAIL = r"[!-~\u00c0-\u0dff]"
_LATIN = r"A-Za-z0-9\u00c0-\u024f"
_COUNTRY = "au|be|br|ca|cn|co|de|es|eu|fr|gg|gl|io|it|jp|ly|me|nl|ru|tv|uk|us"
_HANDLE = (
    r"[A-Za-z0-9_-]+[\u4e00-\u9fff]{1,6}[ :：]"
    rf"|[{_LATIN}_]+(?:[.@-][{_LATIN}_]+)*"
    r"|[\p{L}\p{M}\p{N}_-]+"
)
# Exports often spell a line end as backslash-n, so commands on n, r and t are taken by name.
_LATEX = (
    rf"(?:begin|end)\{{[a-z*]+\}}|(?:nabla|neq|newcommand|not|nu|rangle|rho|right[a-z]*|rm|tag|tau"
    rf"|text[a-z]*|tfrac|theta|tilde|times|to){_EDGE}|[nrt]|[A-Za-z]+"
)
_NOISE = "|".join(
    [
        # A quoted line, but not a spoiler (>!), a face (>.<) or a number (>50%, >>123).
        r"(?m:^[ \t]*>+(?:[^>!._0-9\n]|\.\.).*)",
        r"(?m:^(?:On .* wrote|.*<[^<>\s]+@[^<>\s]+>(?:.*|\s*wrote)):\r?$)",
        r"(?s://\s?@.*)",  # The earlier authors of a Weibo repost.
        rf"(?i-u:https?://|ftp://|www\.){_LINK_TAIL}+",
        # A link that was clipped before its address.
        r"(?i-u:https?:/+)|(?-u:\b)(?:https?:|ht(?:t|tps?:?)?(?:…|\.\.\.))\s*$",
        rf"[{_LATIN}._+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",  # A mail address.
        rf"[A-Za-z0-9.-]+\.(?:(?:com|org|net|edu|gov|co\.uk){_EDGE}|(?:{_COUNTRY})/)"
        rf"(?:[/A-Za-z0-9]{_LINK_TAIL}*)?",
        r"!\[(?:gif|img|video)\]\([^\s()\[\]]*(?:\)| )",  # Reddit's inline media, but no caption.
        r"\]\([^\s()\]]*\)",  # The target of a Markdown link.
        rf"(?:RT |回复)?[@＠](?:{_HANDLE})",
        r"(?:^|[\s/(\[])u/[A-Za-z0-9_-]+",
        r"</?[A-Za-z][A-Za-z0-9]*(?:\s+[A-Za-z-]+=[^<>]*)?\s*/?>",
        r"<(?i-u:!doctype|\?xml)[^<>]*>",
        r"&(?:amp;)*(?:[a-z]+|#[0-9]+|#x[0-9A-Fa-f]+);",  # An entity that was escaped twice.
        r"\[(?:deleted|removed|/?(?:b|i|u|url|img|code|spoiler))\]",
        r"\[ Removed by Reddit[^\[\]]*\]",
        rf"\\(?:{_LATEX})",
        r":[a-z][a-z0-9_+-]+:",  # An emoji by name.
        r"\[[\u4e00-\u9fff]{1,5}\]",  # A Weibo emoticon.
        r"转发微博|轉發微博|^Repost$|[™℠]",
    ]
)

# Code points that Unicode keeps for a program's own use. They enclose what a machine wrote.
PASTE_START, PASTE_END = "\ufdd0", "\ufdd1"
_TIME = r"[0-9]{1,2}:[0-9]{2}"
_LEVEL = "(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|SEVERE)"
_MACHINE_LINES = [
    # A log: the line opens with a time to the second, or with a level.
    rf"[\[(]?(?:[0-9/.-]{{5,10}}[ T]|[A-Z][a-z]{{2}} +[0-9]+ )?{_TIME}:[0-9]{{2}}.*",
    rf"(?:\[ *[0-9]+\.[0-9]{{3,}}\]|[\[(]?{_LEVEL}[\]):]|{_LEVEL} +[\[a-z0-9]|npm (?:ERR|WARN)).*",
    # A stack trace.
    r"at [^ \n]+ ?\(.*\)|at [^ \n]+:[0-9]+|#[0-9]+ +0x.*|(?:Traceback \(|Caused by: ).*",
    r'File ".*", line [0-9]+.*(?:\n    .*)?|(?:Exception in thread|goroutine [0-9]).*',
    r"[A-Za-z0-9_.]+(?:Error|Exception)(?:: .*)?|(?:from )?[^ \n]*/[^ \n]*\.[a-z]+:[0-9]+.*",
    # A statement of a program.
    r"[ -~]*(?:[A-Za-z0-9_]\([ -~]*\);|[)=] ?\{)|[A-Za-z_][ -~]{0,40} = [ -~]*;",
]
# In any language: a year, a time and a closing colon.
_QUOTATION_HEADER = (
    rf"[^\n]{{0,60}}(?:20[0-9]{{2}}|[./][0-9]{{2}},? )[^\n]{{0,16}}{_TIME}[^\n]{{0,80}}[:：]"
)
_PASTE, _PASTE_BUT_NO_HEADER = (
    r"(?s:```.*?(?:```|$)|~~~\n.*?~~~|<pre[ >].*?</pre>|\[code\].*?\[/code\]|\{code.*?\{code\})"
    r"|(?m:^(?:(?:    |\t)[ \t]*[^-*>\s].*[=(){};_/\\].*[^.?!\s]\r?\n?)+$)"
    rf"|(?m:^[ \t]*(?:{'|'.join(lines)})[ \r]*$)"
    for lines in ([*_MACHINE_LINES, _QUOTATION_HEADER], _MACHINE_LINES)
)
_MAY_HOLD_A_PASTE = r"\n|```|<pre|\[code|\{code"


def own_words(text: pl.Series, *, mark_pastes: bool = False) -> pl.Series:
    """The text with a full stop in place of each removed part, so no phrase spans the gap."""
    text = rewrite_where(text, is_unusual(text, _SIGNS_OF_MARKUP), _decoded)
    if mark_pastes:
        text = rewrite_where(text, text.str.contains(_MAY_HOLD_A_PASTE), _with_pastes_marked)
    return text.str.replace_all(_NOISE, ".")


def _decoded(text: pl.Series) -> pl.Series:
    text = rewrite_matching(text, _ESCAPE.pattern, _decode_escapes)
    text = rewrite_matching(text, _ENTITY, _decode_entities)
    text = rewrite_matching(text, _UNSEEN_START, lambda message: UNSEEN.sub(".", message))
    text = text.str.replace_all(OPTIONAL_MARKS, "")
    return text.str.replace_all(_LINE_BREAK, "\n").str.replace_all(_QUOTED_BLOCK, ".")


def _with_pastes_marked(text: pl.Series) -> pl.Series:
    # Searching for headers along with the rest takes more than twice as long.
    is_needy = text.str.contains(_PASTE_BUT_NO_HEADER) | text.str.contains(_TIME)
    # On lines of their own, so that a quoted line still opens with its sign.
    enclosed = f"{PASTE_START}\n${{0}}\n{PASTE_END}"
    return rewrite_where(text, is_needy, lambda some: some.str.replace_all(_PASTE, enclosed))


def _decode_escapes(message: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[1]:
            return bytes.fromhex(re.sub(r"[\\x<>]", "", found[1])).decode(errors="replace")
        return chr(int("".join(found.groups("")), 16))

    # JSON spells an emoji as two halves, which UTF-16 joins.
    halves = _ESCAPE.sub(character, message).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")


def _decode_entities(message: str) -> str:
    try:
        return html.unescape(message)
    except ValueError:  # A number of thousands of digits.
        return message
