"""LeadBP: leaders pick a topic and followers echo their parent, fitted by belief propagation."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from threadtopics.errors import SettingError
from threadtopics.models.blocks import Arrays, Blocks
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.leadbp.rounds import Shared, believe, fit_block, summarise
from threadtopics.models.leadbp.search import find_start, seed_counts
from threadtopics.models.leadbp.words import Words
from threadtopics.progress import progress
from threadtopics.text.corpus import Corpus

SAMPLE_TOKENS = 1_500_000

# A topic with fewer leaders than this may be no message's likeliest.
_FEW_LEADERS = 5
_TRIES_TO_FILL = 6
# A topic with less than this many tokens has died.
_LEAST_TOKENS = 0.5


@dataclass(eq=False)
class LeadBP(TopicModel):
    """Besides `topic_word_` it learns the `background_` words and each topic's `shares_`."""

    name: ClassVar[str] = "leadbp"
    needs_whole_corpus: ClassVar[bool] = False
    ranges: ClassVar = TopicModel.ranges | {"leader_scale": (1e-6, 1)}

    sweeps: int = 8
    # A reply leads with this times the square of its leader probability.
    leader_scale: float = 0.25
    # Topic i is steered toward the word ids of list i.
    seed_words: list[list[int]] | None = None

    def learned_shapes(self, n_words: int) -> dict[str, tuple[int | None, ...]]:
        return {
            "topic_word_": (self.n_topics, n_words),
            "background_": (n_words,),
            "shares_": (self.n_topics,),
            "piece_tokens_": (),
        }

    def _fit(self, blocks: Blocks) -> None:
        seeds = self._checked_seed_words(blocks.n_words)
        pull = seed_counts(seeds, blocks.word_counts)
        with progress("Fitting", self.sweeps) as advance:
            totals = blocks.remember(
                lambda: find_start(blocks.sample(SAMPLE_TOKENS), self.n_topics, self.seed, seeds)
            )
            self.piece_tokens_ = totals["piece_tokens"]
            self.topic_word_ = np.zeros((self.n_topics, blocks.n_words), np.float32)
            self._learn(totals)
            for _ in range(self.sweeps):
                totals = blocks.round(fit_block, self._shared(pull), advance)
                self._learn(totals)
            if totals["leads"].min() < _FEW_LEADERS:
                self.shares_ = blocks.remember(lambda: self._fill_empty_topics(blocks))["shares"]

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        return summarise(believe(corpus, self._shared()), corpus.parent, groups)

    def _checked_seed_words(self, n_words: int) -> list[list[int]]:
        seeds = self.seed_words or []
        if len(seeds) > self.n_topics:
            raise SettingError(f"Seed words for {len(seeds)} topics need at least as many topics.")
        if not all(0 <= word < n_words for words in seeds for word in words):
            raise SettingError(f"Seed words must be word ids between 0 and {n_words - 1}.")
        return seeds

    def _learn(self, totals: Arrays) -> None:
        counts, filler = totals["counts"][:, :-1], totals["counts"][:, -1]
        # A topic that all messages have left keeps its last words, and so can win some back.
        alive = counts.sum(axis=0) >= np.minimum(_LEAST_TOKENS, self.topic_word_.sum(axis=1))
        self.topic_word_[alive] = counts.T[alive]
        filler = np.maximum(filler, 0) + np.float32(1e-3)
        self.background_ = filler / filler.sum()
        self.shares_ = (totals["leads"] + 1) / (totals["leads"] + 1).sum()

    def _shared(self, pull: np.ndarray | None = None) -> Shared:
        words = Words.of(self.topic_word_.T, self.background_, pull)
        return Shared(words, self.shares_, self.leader_scale, int(self.piece_tokens_))

    def _fill_empty_topics(self, blocks: Blocks) -> Arrays:
        """Raise the share of a topic that labels nothing, until it wins the message nearest it."""
        parts = Blocks.cut(blocks.sample(SAMPLE_TOKENS)).parts
        shared = self._shared()
        has_words = self.topic_word_.any(axis=1)
        for _ in range(_TRIES_TO_FILL):
            nearest = np.max([_best_odds(part, shared) for part in parts], axis=0)
            empty = has_words & (nearest < 1)
            if not empty.any():
                break
            shares = shared.shares * np.where(empty, 1.2 / np.maximum(nearest, 1e-2), 1)
            # Above the largest share, it would win the messages that say nothing instead.
            shares = np.minimum(shares, 0.9 * shared.shares.max(), where=empty, out=shares)
            shared = shared._replace(shares=shares / shares.sum())
        return {"shares": shared.shares}


def _best_odds(block: Corpus, shared: Shared) -> np.ndarray:
    """For each topic, its best odds against a message's likeliest topic: 1 if it wins one."""
    beliefs = believe(block, shared).sum(axis=1)[block.lengths > 0]
    return (beliefs / beliefs.max(axis=1, keepdims=True)).max(axis=0, initial=0)
