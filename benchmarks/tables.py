"""Print a table of results as Markdown."""

import polars as pl


def show(title: str, table: pl.DataFrame, digits: int = 3) -> None:
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=200,
        float_precision=digits,
    ):
        print(f"\n{title}\n\n{table}")


def with_mean(table: pl.DataFrame) -> pl.DataFrame:
    """With a last row of means, which the first column names."""
    return pl.concat(
        [table, table.mean().with_columns(pl.lit("mean").alias(table.columns[0]))],
        how="vertical_relaxed",
    )
