"""Remove what is not the author's own words: links, mentions, markup and quoted parents."""

import polars as pl

# Kept apart from the rest: beside other patterns, an unclosed one would be rescanned each time.
_QUOTED_BLOCK = r"(?is)<blockquote.*?</blockquote>|\[quote.*?\[/quote\]"
_EDGE = r"(?-u:\b)"
_LINK_TAIL = r"[!-~\u00c0-\u024f]"
_NOISE = "|".join(
    [
        r"(?m:^[ \t]*(?:>|&gt;).*)",  # A quoted line.
        r"(?m:^On .* wrote:\r?$)",
        r"(?s://\s?@.*)",  # The earlier authors of a Weibo repost.
        rf"(?i-u:https?://|ftp://|www\.){_LINK_TAIL}+",
        r"[A-Za-z0-9._+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",  # A mail address.
        rf"[A-Za-z0-9.-]+\.(?:(?:com|org|net|edu|gov){_EDGE}|[a-z][a-z]/)(?:[/A-Za-z0-9]{_LINK_TAIL}*)?",
        r"\]\([^\s()\]]*\)",  # The target of a Markdown link.
        r"(?:RT |回复)?[@＠][\p{L}\p{N}_]+(?:[.@-][\p{L}\p{N}_]+)*",
        rf"{_EDGE}u/[A-Za-z0-9_-]+",
        r"</?[A-Za-z][A-Za-z0-9]*(?:\s+[A-Za-z-]+=[^<>]*)?\s*/?>",
        r"&(?:amp;)*(?:[a-z]+|#[0-9]+|#x[0-9A-Fa-f]+);",
        r"\[(?:deleted|removed|/?(?:b|i|u|url|img|code|spoiler))\]",
        r"\[ Removed by Reddit[^\[\]]*\]",
        r"\\(?:(?:begin|end)\{[a-z*]+\}|[A-Za-z]+)",  # A LaTeX command.
        r":[a-z][a-z0-9_+-]+:",  # An emoji by name.
        r"\[[\u4e00-\u9fff]{1,5}\]",  # A Weibo emoticon.
        r"转发微博|轉發微博|^Repost$|[™℠]",
    ]
)


def own_words(text: pl.Series) -> pl.Series:
    """The text with a full stop in place of each removed part, so no phrase spans the gap."""
    return text.str.replace_all(_QUOTED_BLOCK, ".").str.replace_all(_NOISE, ".")
