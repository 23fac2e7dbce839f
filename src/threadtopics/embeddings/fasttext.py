"""Skip-gram word vectors, plain or with fastText's subwords (Bojanowski et al., 2017).

gensim's trainer takes about three times as long on the one thread that a repeatable result allows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from threadtopics.compiled import vector_kernel
from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.offsets import offsets_of
from threadtopics.progress import progress
from threadtopics.sparse import sum_rows

DIMENSIONS = 100
WINDOW = 5
NEGATIVES = 3
SUBWORD_LETTERS = 5
# Training reads about this many tokens at most, so a larger run is sampled.
TOKENS_TO_TRAIN = 2_500_000
_USUAL_PASSES = 20
# With less training than this, the vectors of a small run stay all alike.
_LEAST_TOKENS_TO_TRAIN = 100_000
_TOKENS_OF_A_TINY_RUN = 200
_FIRST_RATE = 0.05
# Words that are commoner than this are thinned out.
_COMMON_SHARE = 1e-3
_TOKENS_A_STEP = 100_000


class SubwordNetwork(NamedTuple):
    # Word w is the mean of the rows parts[part_starts[w]:part_starts[w + 1]] of `inputs`.
    part_starts: np.ndarray
    parts: np.ndarray
    inputs: np.ndarray
    outputs: np.ndarray


def train_fasttext(
    blocks: Iterable[Corpus], words: Sequence[str]
) -> tuple[np.ndarray, dict[str, Any]]:
    """A row for each word, of zeros if the sample lacks it, and a record of the training."""
    tokens, threads, is_sample = _sample(blocks)
    counts = np.bincount(tokens, minlength=len(words))
    size = max(tokens.size, _TOKENS_OF_A_TINY_RUN)
    passes = round(min(max(_USUAL_PASSES * size, _LEAST_TOKENS_TO_TRAIN), TOKENS_TO_TRAIN) / size)
    source = {"file": None, "tokens": tokens.size, "is_sample": is_sample, "passes": passes}
    if np.count_nonzero(counts) < 2:
        return np.zeros((len(words), DIMENSIONS), np.float32), source

    random = np.random.default_rng(0)
    network = new_network(words, random)
    steps = [*_steps(tokens, threads)] * passes
    _train(network, counts, steps, len(steps), WINDOW, random)
    return _centred(network, counts), source


def train_skip_gram(
    blocks: Blocks, dimensions: int, window: int, passes: int, seed: int
) -> np.ndarray:
    """A row for each word, learned from all messages, each apart from its thread."""
    random = np.random.default_rng(seed)
    network = _network_of([[word] for word in range(blocks.n_words)], dimensions, random)
    steps = (
        step
        for _ in range(passes)
        for block in blocks.parts
        for step in _steps(block.word_ids, block.message_of)
    )
    n_steps = passes * sum(-(-block.n_tokens // _TOKENS_A_STEP) for block in blocks.parts)
    _train(network, blocks.word_counts, steps, n_steps, window, random)
    return network.inputs


def _steps(tokens: np.ndarray, texts: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for start in range(0, tokens.size, _TOKENS_A_STEP):
        yield tokens[start : start + _TOKENS_A_STEP], texts[start : start + _TOKENS_A_STEP]


def _train(
    network: SubwordNetwork,
    counts: np.ndarray,
    steps: Iterable[tuple[np.ndarray, np.ndarray]],
    n_steps: int,
    window: int,
    random: np.random.Generator,
) -> None:
    """A step is some tokens, and for each the text within which it has neighbours."""
    noise = counts**0.75
    negatives = random.choice(counts.size, 300_007, p=noise / noise.sum()).astype(np.int32)
    rarity = _COMMON_SHARE * counts.sum() / np.maximum(counts, 1)
    chance_to_stay = np.sqrt(rarity) + rarity
    with progress("Training word vectors", n_steps) as advance:
        for step, (tokens, texts) in enumerate(steps):
            kept = np.flatnonzero(random.random(tokens.size) < chance_to_stay[tokens])
            reach = random.integers(1, window + 1, kept.size)
            rate = _FIRST_RATE * (1 - step / n_steps)
            drawn = np.roll(negatives, random.integers(negatives.size))
            learn(network, tokens[kept], texts[kept].astype(np.int64), reach, drawn, rate)
            advance(1)


def new_network(words: Sequence[str], random: np.random.Generator) -> SubwordNetwork:
    """A row for each word, and for each subword that two words share."""
    subwords = [
        [word[start : start + SUBWORD_LETTERS] for start in range(len(word) - SUBWORD_LETTERS + 1)]
        for word in (f"<{word}>" for word in words)
    ]
    uses = Counter(subword for own in subwords for subword in dict.fromkeys(own))
    shared = (subword for subword, n_words in uses.items() if n_words > 1)
    rows = {subword: row for row, subword in enumerate(shared, len(words))}
    parts = [[row, *(rows[s] for s in own if s in rows)] for row, own in enumerate(subwords)]
    return _network_of(parts, DIMENSIONS, random)


def _network_of(
    parts: list[list[int]], dimensions: int, random: np.random.Generator
) -> SubwordNetwork:
    inputs = random.random((max(map(max, parts)) + 1, dimensions), np.float32)
    inputs -= 0.5
    inputs /= dimensions
    return SubwordNetwork(
        offsets_of(np.array([len(own) for own in parts])),
        np.array([row for own in parts for row in own], np.int32),
        inputs,
        np.zeros((len(parts), dimensions), np.float32),
    )


def _sample(blocks: Iterable[Corpus]) -> tuple[np.ndarray, np.ndarray, bool]:
    """The first tokens, the thread of each, and whether more were left. Thread order is a hash."""
    tokens, threads, n_threads = [], [], 0
    seen: set[bytes] = set()
    for block in blocks:
        is_new = np.repeat(_first_copies(block, seen), block.lengths)
        tokens.append(block.word_ids[is_new])
        threads.append(np.repeat(block.thread_of + n_threads, block.lengths)[is_new])
        n_threads += block.n_threads
        if is_sample := sum(map(len, tokens)) > TOKENS_TO_TRAIN:
            break
    kept = slice(TOKENS_TO_TRAIN)
    return np.concatenate(tokens)[kept], np.concatenate(threads)[kept], is_sample


def _first_copies(block: Corpus, seen: set[bytes]) -> np.ndarray:
    """A repeated message is read once, or a flood of reposts would shape every vector."""
    is_first = block.copies == 1
    for message in np.flatnonzero(~is_first):
        words = block.word_ids[block.offsets[message] : block.offsets[message + 1]].tobytes()
        is_first[message] = words not in seen
        seen.add(words)
    return is_first


def _centred(network: SubwordNetwork, counts: np.ndarray) -> np.ndarray:
    """Vectors from little text all point one way, which would make every two words look alike."""
    values = sum_rows(
        network.inputs, network.parts, np.ones(network.parts.size), network.part_starts
    )
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    values -= np.einsum("w,wd->d", (counts / counts.sum()).astype(np.float32), values)
    values[counts == 0] = 0
    return values


def learn(
    network: SubwordNetwork,
    tokens: np.ndarray,
    texts: np.ndarray,
    reach: np.ndarray,
    negatives: np.ndarray,
    rate: float,
) -> None:
    """Move each token toward its neighbours in its text, and away from the next `negatives`."""
    hidden, change = np.empty((2, network.inputs.shape[1]), np.float32)
    _learn(*network, tokens, texts, reach, negatives, np.float32(rate), hidden, change)


@vector_kernel
def _learn(
    part_starts: np.ndarray,
    parts: np.ndarray,
    inputs: np.ndarray,
    outputs: np.ndarray,
    tokens: np.ndarray,
    texts: np.ndarray,
    reach: np.ndarray,
    negatives: np.ndarray,
    rate: np.float32,
    hidden: np.ndarray,
    change: np.ndarray,
) -> None:
    size, drawn = inputs.shape[1], 0
    for place in range(tokens.size):
        own = parts[part_starts[tokens[place]] : part_starts[tokens[place] + 1]]
        for axis in range(size):
            hidden[axis] = change[axis] = 0
        for row in own:
            for axis in range(size):
                hidden[axis] += inputs[row, axis] / np.float32(own.size)
        for near in range(max(place - reach[place], 0), min(place + reach[place] + 1, tokens.size)):
            if near == place or texts[near] != texts[place]:
                continue
            for draw in range(NEGATIVES + 1):
                target = tokens[near]
                if draw:
                    target = negatives[drawn]
                    drawn = drawn + 1 if drawn + 1 < negatives.size else 0
                score = np.float32(0)
                for axis in range(size):
                    score += hidden[axis] * outputs[target, axis]
                predicted = np.float32(1) / (np.float32(1) + np.exp(-score))
                step = rate * (np.float32(draw == 0) - predicted)
                for axis in range(size):
                    before = outputs[target, axis]
                    change[axis] += step * before
                    outputs[target, axis] = before + step * hidden[axis]
        for row in own:
            for axis in range(size):
                inputs[row, axis] += change[axis]
