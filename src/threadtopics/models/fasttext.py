"""Skip-gram word vectors, plain or with fastText's subwords (Bojanowski et al., 2017).

gensim's trainer takes many times as long on the one thread that a repeatable result allows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from threadtopics.compiled import vector_kernel
from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.simd.lane_maths import exp, larger
from threadtopics.models.simd.lanes import (
    LANES,
    filled,
    keep_loops_rolled,
    load32,
    padded_zeros,
    prefetch,
    store,
    total,
)
from threadtopics.offsets import offsets_of
from threadtopics.parallel import ordered_map
from threadtopics.progress import progress
from threadtopics.sparse import sum_rows

DIMENSIONS = 100
SUBWORD_LETTERS = 5
# Training reads about this many tokens at most, so a larger run is sampled.
TOKENS_TO_TRAIN = 2_500_000
_USUAL_PASSES = 20
# With less training than this, the vectors of a small run stay all alike.
_LEAST_TOKENS_TO_TRAIN = 100_000
_TOKENS_OF_A_TINY_RUN = 200
# A word is thinned out from this part of the average word's share, which suits any vocabulary.
_COMMON_OVER_AVERAGE = 0.5
_TOKENS_A_STEP = 100_000
_NEGATIVES_DRAWN = 300_007
_ROWS_AHEAD = 6


class Recipe(NamedTuple):
    window: int = 5
    first_rate: float = 0.05
    # Words that are commoner than this are thinned out.
    common_share: float = 1e-3
    # The words drawn against each neighbour, and the weight of each.
    negatives: int = 3
    negative_weight: float = 1


# This is five times as quick as the defaults, and finds related words as well.
_QUICK = Recipe(first_rate=0.1, negatives=1, negative_weight=2)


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
    common = min(_COMMON_OVER_AVERAGE / np.count_nonzero(counts), _QUICK.common_share)
    _train(network, counts, steps, len(steps), _QUICK._replace(common_share=common), random)
    return _centred(network, counts)[:, :DIMENSIONS].copy(), source


def train_skip_gram(
    blocks: Blocks, dimensions: int, window: int, passes: int, seed: int
) -> np.ndarray:
    """A row for each word, learned from all messages, each apart from its thread."""
    random = np.random.default_rng(seed)
    words = np.arange(blocks.n_words)
    network = _network_of(words, words, dimensions, random)
    steps = (
        step
        for _ in range(passes)
        for block in blocks.parts
        for step in _steps(block.word_ids, block.message_of)
    )
    n_steps = passes * sum(-(-block.n_tokens // _TOKENS_A_STEP) for block in blocks.parts)
    _train(network, blocks.word_counts, steps, n_steps, Recipe(window), random)
    return network.inputs[:, :dimensions]


def _steps(tokens: np.ndarray, texts: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for start in range(0, tokens.size, _TOKENS_A_STEP):
        yield tokens[start : start + _TOKENS_A_STEP], texts[start : start + _TOKENS_A_STEP]


def _train(
    network: SubwordNetwork,
    counts: np.ndarray,
    steps: Iterable[tuple[np.ndarray, np.ndarray]],
    n_steps: int,
    recipe: Recipe,
    random: np.random.Generator,
) -> None:
    """A step is some tokens, and for each the text within which it has neighbours."""
    noise = counts**0.75
    negatives = np.arange(counts.size, dtype=np.int32).repeat(
        random.multinomial(_NEGATIVES_DRAWN, noise / noise.sum())
    )
    random.shuffle(negatives)
    rarity = recipe.common_share * counts.sum() / np.maximum(counts, 1)
    chance_to_stay = np.sqrt(rarity) + rarity

    def lessons() -> Iterator[Callable[[], None]]:
        for step, (tokens, texts) in enumerate(steps):
            kept = np.flatnonzero(random.random(tokens.size) < chance_to_stay[tokens])
            reach = random.integers(1, recipe.window + 1, kept.size)
            drawn = np.roll(negatives, random.integers(negatives.size))
            rate = recipe.first_rate * (1 - step / n_steps)
            yield partial(learn, network, tokens[kept], texts[kept], reach, drawn, recipe, rate)

    # One thread learns, in order, while this one draws the next lesson.
    with progress("Training word vectors", n_steps) as advance, ThreadPoolExecutor(1) as learner:
        for _ in ordered_map(call, lessons(), jobs=2, pool=learner):
            advance(1)


def new_network(words: Sequence[str], random: np.random.Generator) -> SubwordNetwork:
    """A row for each word, and for each subword that two words share."""
    word, subword, part = pl.col("word"), pl.col("subword"), pl.col("part")
    own = pl.DataFrame({"word": words}).select(
        id=pl.int_range(pl.len()), word="<" + word + ">", part=pl.int_range(pl.len())
    )
    subwords = (
        own.with_columns(start=pl.int_ranges(word.str.len_chars().cast(int) - SUBWORD_LETTERS + 1))
        .explode("start", empty_as_null=False)
        .with_columns(subword=word.str.slice(pl.col("start"), SUBWORD_LETTERS))
        .filter(pl.min("id").over(subword) < pl.max("id").over(subword))
        .select("id", "word", part=subword.rank("dense").cast(int) + len(words) - 1)
    )
    parts = pl.concat([own, subwords]).sort("id", part)
    return _network_of(parts["id"].to_numpy(), parts["part"].to_numpy(), DIMENSIONS, random)


def _network_of(
    owners: np.ndarray, parts: np.ndarray, dimensions: int, random: np.random.Generator
) -> SubwordNetwork:
    """`owners` has the word of each of the `parts`, and rises."""
    inputs = padded_zeros(parts.max() + 1, dimensions, dtype=np.float32)
    random.random(dtype=np.float32, out=inputs)
    inputs -= 0.5
    inputs /= dimensions
    inputs[:, dimensions:] = 0  # The padding then stays 0.
    outputs = padded_zeros(owners[-1] + 1, dimensions, dtype=np.float32)
    return SubwordNetwork(offsets_of(np.bincount(owners)), parts.astype(np.int32), inputs, outputs)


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
    recipe: Recipe,
    rate: float,
) -> None:
    """Move each token toward its neighbours in its text, and away from the next `negatives`."""
    most = 2 * int(reach.max(initial=1)) * (1 + recipe.negatives)
    _learn(
        *network,
        tokens.astype(np.int32),
        texts.astype(np.int64),
        reach,
        negatives,
        recipe.negatives,
        np.float32(rate),
        np.float32(recipe.negative_weight),
        padded_zeros(network.inputs.shape[1], dtype=np.float32),
        np.zeros(most, np.uint32),
        padded_zeros(most, dtype=np.float32),
    )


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
    n_negatives: int,
    rate: np.float32,
    negative_weight: np.float32,
    hidden: np.ndarray,
    targets: np.ndarray,
    steps: np.ndarray,
) -> None:
    keep_loops_rolled()
    drawn, zeros = 0, filled(np.float32(0))
    for place in range(tokens.size):
        coming = tokens[min(place + _ROWS_AHEAD, tokens.size - 1)]
        prefetch(outputs[coming])
        for part in range(part_starts[coming], part_starts[coming + 1]):
            prefetch(inputs[parts[part]])

        n_near = 0
        for near in range(max(place - reach[place], 0), min(place + reach[place] + 1, tokens.size)):
            targets[n_near] = tokens[near]
            n_near += (near != place) & (texts[near] == texts[place])
        n_targets = n_near * (1 + n_negatives)
        for target in range(n_near, n_targets):
            targets[target] = negatives[drawn]
            drawn = drawn + 1 if drawn + 1 < negatives.size else 0
            prefetch(outputs[negatives[min(drawn + 2 * _ROWS_AHEAD, negatives.size - 1)]])

        first, last = part_starts[tokens[place]], part_starts[tokens[place] + 1]
        for lane in range(0, hidden.size, LANES):
            sums = zeros
            for part in range(first, last):
                sums += load32(inputs[np.uint32(parts[part])], lane)
            store(hidden, lane, sums * (np.float32(1) / np.float32(last - first)))
        for target in range(n_targets):
            row, sums = outputs[targets[target]], zeros
            for lane in range(0, hidden.size, LANES):
                sums += load32(hidden, lane) * load32(row, lane)
            steps[target] = total(sums)
        for lane in range(0, n_targets, LANES):
            # The logistic function, from exponentials of numbers up to 0.
            shift = larger(load32(steps, lane), zeros) * -1
            odds = exp(load32(steps, lane) + shift)
            store(steps, lane, odds / (odds + exp(shift)) * -rate)
        for target in range(n_near):
            steps[target] += rate
        for target in range(n_near, n_targets):
            steps[target] *= negative_weight

        for lane in range(0, hidden.size, LANES):
            own, change = load32(hidden, lane), zeros
            for target in range(n_targets):
                row, step = outputs[targets[target]], steps[target]
                change += load32(row, lane) * step
                store(row, lane, load32(row, lane) + own * step)
            for part in range(first, last):
                row = inputs[np.uint32(parts[part])]
                store(row, lane, load32(row, lane) + change)
