"""The rows of a CSV that need no mending, which polars parses many times faster than Python."""

import csv
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from threadtopics.readers.contract import ROW
from threadtopics.readers.csv.row_shape import RowShape

_FEWEST_BYTES = 100_000
_MOST_COLUMNS = 200


class PlainRows:
    """Takes rows out of a text, and holds them until they are put back among the others.

    A row is taken only if it and the rows around it are well-formed and plainly rows, so the
    mender still sees every doubtful row with its neighbours.
    """

    def __init__(self, names: list[str], dialect: dict[str, Any], shape: RowShape) -> None:
        self.names, self.shape, self.separator = names, shape, dialect["delimiter"]
        self.quote = None if dialect.get("quoting") == csv.QUOTE_NONE else '"'
        self.applies = (
            dialect.keys() <= {"delimiter", "quoting"} and 1 < len(names) <= _MOST_COLUMNS
        )
        self.n_passed = 0
        self._held: list[pl.DataFrame] = []

    def split(self, text: str, first_number: int) -> Iterator[tuple[str, int, int]]:
        """The pieces that are left, each with the number of rows and of lines taken after it."""
        content = text.encode(errors="surrogatepass")
        size = self._well_formed_bytes(content)
        if not size:
            yield text, 0, 0
            return
        line_starts, row_starts, may_hide_rows = self._places(content[:size])
        cells = self._cells(content[:size])
        is_plain = np.pad(self.shape.plain_rows(cells).to_numpy() & ~may_hide_rows, (2, 1))
        is_taken = is_plain[:-3] & is_plain[1:-2] & is_plain[2:-1] & is_plain[3:]
        numbers = pl.Series(ROW, first_number + np.arange(cells.height), pl.Int64)
        self._held.append(cells.hstack([numbers]).filter(is_taken))
        runs = np.flatnonzero(np.diff(is_taken)).reshape(-1, 2) + 1
        done = 0
        for (start, stop), n_rows, n_lines in zip(
            line_starts[row_starts[runs]].tolist(),
            np.diff(runs).ravel().tolist(),
            np.diff(row_starts[runs]).ravel().tolist(),
            strict=True,
        ):
            yield content[done:start].decode(), n_rows, n_lines
            self.n_passed += n_rows
            done = stop
        yield content[done:].decode(), 0, 0

    def put_back(self, others: pl.DataFrame, last_number: float) -> pl.DataFrame:
        """All the rows up to this number, in order."""
        if not self._held:
            return others
        held = pl.concat(self._held)
        n_due = int((held[ROW] <= last_number).sum())
        self._held = [held[n_due:]]
        rows = pl.concat([others, held[:n_due]])
        return rows.sort(ROW, maintain_order=True)

    def _well_formed_bytes(self, content: bytes) -> int:
        """How far the text is rows of the header's width, on which all parsers agree."""
        if not self.applies or len(content) < _FEWEST_BYTES:
            return 0
        cell = rf"[^{self.separator}\r\n]*"
        if self.quote:
            cell = rf'(?:[^{self.separator}"\r\n]*|"(?:[^"]|"")*")'
        rows = rf"\A(?:(?:{cell}[{self.separator}]){{{len(self.names) - 1}}}{cell}\r?\n)+"
        try:
            text = pl.Series([content]).cast(pl.String)
        except pl.exceptions.PolarsError:  # Some bytes of the file did not decode.
            return 0
        return text.str.extract_all(rows).list.first().str.len_bytes()[0] or 0

    def _cells(self, content: bytes) -> pl.DataFrame:
        cells = pl.read_csv(
            b"\n" + content,  # Or a first cell could pass for a mark of compression.
            has_header=False,
            skip_lines=1,
            separator=self.separator,
            quote_char=self.quote,
            schema=dict.fromkeys(map(str, range(len(self.names))), pl.String),
            null_values=[""],
        )
        cells.columns = self.names
        return cells

    def _places(self, content: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each line's first byte, each row's first line, and if its last line is like a row."""
        codes = np.frombuffer(content, np.uint8)
        ends_line = codes == ord("\n")
        returns = np.flatnonzero(codes == ord("\r"))
        ends_line[returns] = ~ends_line[returns + 1]
        line_starts = np.append(0, np.flatnonzero(ends_line) + 1)
        quotes = np.flatnonzero(codes == ord(self.quote)) if self.quote else np.empty(0, int)
        row_starts = np.flatnonzero(np.searchsorted(quotes, line_starts) % 2 == 0)
        separators = np.flatnonzero(codes == ord(self.separator))
        unspaced = separators[codes[separators + 1] != ord(" ")]
        n_all, n_unspaced = (
            np.diff(np.searchsorted(s, line_starts)) for s in (separators, unspaced)
        )
        is_like_row = (n_all >= len(self.names) - 1) & (n_unspaced > 0)
        return line_starts, row_starts, (np.diff(row_starts) > 1) & is_like_row[row_starts[1:] - 1]
