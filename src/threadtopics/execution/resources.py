"""Refuse early a job that the disk or the memory cannot carry."""

import shutil
from pathlib import Path

import psutil

from threadtopics.errors import ResourceError, option
from threadtopics.execution.memory import address_limit
from threadtopics.holding import is_held
from threadtopics.models.contract import TopicModel
from threadtopics.progress import logger

# Lower bounds, so that no job that could finish is refused.
_DISK_FOR_EACH_TEXT_BYTE = 2.5
_TABLES_OF_WORDS_BY_TOPICS = 6
_TABLES_OF_MESSAGES_BY_TOPICS = 3
_BYTES_A_TOKEN_IN_MEMORY = 16
_MESSAGES_WORTH_A_NOTICE = 500_000
# Upper bounds. Reddit's dumps are packed with a window of 2 GB.
_BYTES_TO_READ_A_PACKED_BYTE = 20
_MOST_BYTES_TO_READ_A_FILE = 2_500_000_000


def check_disk(folder: Path, text_bytes: int) -> None:
    if is_held(folder):
        return
    needed, free = _DISK_FOR_EACH_TEXT_BYTE * text_bytes, shutil.disk_usage(folder).free
    if needed > free:
        raise ResourceError(
            f"This run needs at least {_size(needed)} of disk and {_size(free)} is free; free some "
            f"space or choose another {option('output')}."
        )


def check_memory(
    model: TopicModel, n_words: int, n_tokens: int, n_messages: int, largest_thread: int
) -> None:
    cells = _TABLES_OF_WORDS_BY_TOPICS * n_words + _TABLES_OF_MESSAGES_BY_TOPICS * largest_thread
    needed = 4 * model.n_topics * cells
    remedy = f"lower {option('n_topics')} or {option('max_words')}"
    if model.needs_whole_corpus:
        needed += _BYTES_A_TOKEN_IN_MEMORY * n_tokens
        remedy += ", or use the default model"
        if n_messages >= _MESSAGES_WORTH_A_NOTICE:
            logger.warning(
                "%s holds the whole corpus in memory (%s or more) and uses one core; the default "
                "model does neither.",
                model.name,
                _size(needed),
            )
    if needed > (available := available_memory()):
        raise ResourceError(
            f"{model.n_topics:,} topics of {n_words:,} words need at least {_size(needed)} of "
            f"memory and {_size(available)} is available; {remedy}."
        )


def readers_that_fit(largest_file_bytes: int) -> int:
    """How many files memory allows to be read at once."""
    each = min(_BYTES_TO_READ_A_PACKED_BYTE * largest_file_bytes, _MOST_BYTES_TO_READ_A_FILE)
    return max(available_memory() // each, 1)


def available_memory() -> int:
    left: int = psutil.virtual_memory().available
    if limit := address_limit():
        # Allocators keep addresses that they have freed, so some room is always assumed.
        left = min(left, max(limit - psutil.Process().memory_info().vms, limit // 8))
    return left


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:,.1f} MB"
