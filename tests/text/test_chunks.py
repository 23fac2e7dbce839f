import numpy as np
import pytest

from threadtopics.text.chunks import (
    CLOSES_PASTE,
    GIVEN,
    LINE_END,
    OPENS_PASTE,
    WORD,
    lay_out_words,
)


@pytest.mark.parametrize("seed", range(5))
def test_words_are_laid_out_as_the_tokens_before_them_say(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(4, size=12)
    kinds = random.integers(6, size=sizes.sum()).astype(np.uint8)
    chunk_ids = random.integers(12, size=200).astype(np.int32)
    starts = np.array([0, *np.sort(random.integers(200, size=20)), 200])
    ids = np.arange(kinds.size, dtype=np.int32)
    chunks = np.split(ids, sizes.cumsum()[:-1])

    expected, offsets = [], [0]
    for message in np.split(chunk_ids, starts[1:-1]):
        before = [LINE_END]
        for token in (token for chunk in message for token in chunks[chunk]):
            if kinds[token] in (WORD, GIVEN):
                line = [kind for kind in before if kind in (WORD, GIVEN, LINE_END)]
                pastes = [kind for kind in before if kind in (OPENS_PASTE, CLOSES_PASTE)]
                flags = before[-1] == WORD, kinds[token] == GIVEN, line[-1] == LINE_END
                expected.append((token, *flags, pastes[-1:] == [OPENS_PASTE]))
            before.append(kinds[token])
        offsets.append(len(expected))

    words, found_offsets, *flags = lay_out_words(chunk_ids, starts, sizes, ids, kinds)
    assert list(zip(words, *flags, strict=True)) == expected
    assert found_offsets.tolist() == offsets
