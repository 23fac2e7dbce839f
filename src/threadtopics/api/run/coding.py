"""Check a run's labels against people's codes."""

from pathlib import Path
from typing import TYPE_CHECKING, Self

import polars as pl

from threadtopics.api.run.contents import Contents

if TYPE_CHECKING:
    from threadtopics.workflows.studies.coding import ToCode


class Coding(Contents):
    def draw_sample(self, n: int = 300, *, seed: int = 0) -> Self:
        """Draw `n` messages at random within each topic, for `to_code`. Earlier samples stay.

        >>> run.draw_sample(50).to_code("Coder A").total
        50
        """
        from threadtopics.workflows.studies.coding import add_sample

        add_sample(self.path, n, seed)
        return self

    def to_code(self, coder: str | None = None, n: int = 1) -> "ToCode":
        """The next `n` sampled messages that `coder`, or else anybody, has not coded.

        They come in random order, which must be kept: a coder may stop, but not pick and choose.
        Samples from before an update that added messages are not offered.

        >>> waiting = run.draw_sample(50).to_code("Coder A", 3)
        >>> len(waiting.messages), waiting.choices[-1].value
        (3, 'none')
        """
        from threadtopics.workflows.studies.coding import to_code

        return to_code(self.stored, coder, n)

    def record_code(self, id: str, code: int | str | None, coder: str) -> Self:
        """Keep one code: a topic's id, "other" or "none". None takes the coder's code back.

        To be quick, this leaves report.html as it is. `report` brings it up to date.

        >>> message = run.draw_sample(50).to_code("Coder A").messages[0]
        >>> run.record_code(message.id, "other", "Coder A").to_code("Coder A").done
        1
        """
        from threadtopics.workflows.studies.coding import record_code

        record_code(self.path, str(id), code, coder)
        return self

    def add_codes(
        self,
        table: str | Path | pl.DataFrame,
        *,
        coder: str | None = None,
        random: bool = False,
        rest_as_other: bool = False,
    ) -> Self:
        """Keep the codes of your own table, with the columns `id`, `code` and perhaps `coder`.

        Args:
            table: A file or a data frame. A code is a topic's id or name, "other" or "none".
            coder: Who coded the rows that name nobody.
            random: You drew the table's rows from all of the run's messages, each with the same
                chance. Only then are they used to correct shares.
            rest_as_other: Take a code that names no topic for "other", and not for a mistake.

        >>> run.add_codes(posts.head(3).select("id", code=0)).codes["code"].to_list()
        ['0', '0', '0']
        """
        from threadtopics.workflows.studies.coding import add_table

        add_table(self.path, table, coder, random=random, rest_as_other=rest_as_other)
        return self

    def drop_codes(self, coder: str) -> Self:
        """Remove all of one coder's codes. `undo` never removes any.

        >>> own = posts.head(3).select("id", code=0)
        >>> run.add_codes(own, coder="A").drop_codes("A").codes.height
        0
        """
        from threadtopics.workflows.studies.coding import drop_coder

        drop_coder(self.path, coder)
        return self

    @property
    def codes(self) -> pl.DataFrame:
        """A row for each message (`id`) and `coder`, with the `code` in today's topic ids."""
        from threadtopics.analysis.coding.codes import code_table

        return code_table(self.stored)
