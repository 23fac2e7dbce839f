"""Users' own vectors, from a column of lists or of text."""

import numpy as np
import polars as pl

from threadtopics.embeddings.space import stored_vectors
from threadtopics.errors import InputError, option
from threadtopics.readers.where import matching_column
from threadtopics.threads.spool import Spool

MAX_DIMENSIONS = 8_192
_BLANKS = ["", "na", "nan", "null", "none"]
# What Python and R write around the numbers, such as np.float32(0.1) and c(0.1, 0.2).
_WRAPPERS = r"(?:np\.float\d+|array|tensor|c)\(|dtype=[\w.]+"
_NUMBER = r"[^\s,;\[\](){}]+"


def find_vector_column(column: str, spool: Spool) -> str:
    """Its name as the input spells it."""
    names = spool.columns()
    if (found := matching_column(column, names)) is None:
        raise InputError(
            f"The input has no column '{column}' for the run's {option('vector_column')}; "
            f"its columns are {', '.join(names[:20])}{' and more' * (len(names) > 20)}."
        )
    return found


def parse_vectors(
    cells: pl.Series, ids: pl.Series, dimensions: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The places of the cells that hold a vector, and those as unit vectors.

    `dimensions` is the length that they must have; None lets the first one set it.
    """
    lists = _as_lists(cells)
    places = (lists.list.len() > 0).fill_null(False).arg_true().to_numpy()
    if not places.size:
        return places, np.zeros((0, dimensions or 0), np.float16)
    lists = lists.gather(places)

    def refuse(faulty: np.ndarray, fault: str) -> None:
        if faulty.any():
            message = ids[int(places[faulty.argmax()])][:60]
            raise InputError(f"The vector of message '{message}' in '{cells.name}' {fault}.")

    numbers = lists.cast(pl.List(pl.Float64), strict=False)
    if lists.dtype == pl.List(pl.String):
        refuse(
            (lists.list.contains("...") & numbers.list.first().is_not_null()).to_numpy(),
            "was shortened with '...' when it was saved; save the vectors as lists, or in Parquet",
        )
    is_sound = numbers.list.eval(pl.element().is_finite().fill_null(False)).list.all().to_numpy()
    lengths = lists.list.len().to_numpy()
    refuse(~is_sound | (lengths < 2), "is not a list of numbers; write it like [0.12, -0.5, 0.3]")
    refuse(lengths > MAX_DIMENSIONS, f"has over {MAX_DIMENSIONS:,} numbers; give shorter vectors")
    expected = dimensions or int(lengths[0])
    found = lengths[(lengths != expected).argmax()]
    refuse(
        lengths != expected,
        f"has {found:,} numbers where {expected:,} are expected; make all vectors with one model",
    )
    vectors = numbers.list.to_array(expected).to_numpy()
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    has_length = largest[:, 0] > 0
    return places[has_length], stored_vectors(vectors[has_length] / largest[has_length])


def _as_lists(cells: pl.Series) -> pl.Series:
    """Lists of numbers, or of the pieces of text that should be numbers."""
    if isinstance(cells.dtype, pl.List | pl.Array) and not cells.dtype.inner.is_nested():
        return cells.cast(pl.List(pl.Float64 if cells.dtype.inner.is_numeric() else pl.String))
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        raise InputError(
            f"The column '{cells.name}' does not hold one list of numbers for each message; "
            "write each vector like [0.12, -0.5, 0.3]."
        )
    text = cells.cast(pl.String).str.strip_chars().str.to_lowercase().replace(_BLANKS, [""])
    return text.str.replace_all(_WRAPPERS, " ").str.extract_all(_NUMBER)
