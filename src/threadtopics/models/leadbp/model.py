"""LeadBP: leaders pick a topic and followers echo their parent, fitted by belief propagation."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from threadtopics.models.blocks import Arrays, Blocks
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.leadbp import rounds
from threadtopics.models.leadbp.kernels import LEADER, Words
from threadtopics.models.leadbp.pieces import cut_pieces
from threadtopics.models.leadbp.start import find_start
from threadtopics.progress import progress
from threadtopics.text.corpus import Corpus

SAMPLE_TOKENS = 2_000_000


@dataclass(eq=False)
class LeadBP(TopicModel):
    name: ClassVar[str] = "leadbp"
    needs_whole_corpus: ClassVar[bool] = False
    ranges: ClassVar = TopicModel.ranges | {"leader_scale": (1e-6, 1)}

    sweeps: int = 12
    # A reply leads with this share of its leader probability.
    leader_scale: float = 0.05
    # Topic i is steered toward the word ids of list i.
    seed_words: list[list[int]] | None = None

    def learned_shapes(self, n_words: int) -> dict[str, tuple[int | None, ...]]:
        return {
            "topic_word_": (self.n_topics, n_words),
            "background_": (n_words,),
            "piece_tokens_": (),
        }

    def _fit(self, blocks: Blocks) -> None:
        piece_tokens = max(min(blocks.n_tokens, SAMPLE_TOKENS) // (2 * self.n_topics), 30)
        self.piece_tokens_ = np.array(piece_tokens)
        with progress("Fitting", self.sweeps) as advance:
            totals = blocks.remember(
                lambda: find_start(
                    blocks.sample(SAMPLE_TOKENS), self.n_topics, piece_tokens, self.seed
                )
            )
            self._learn(totals)
            for _ in range(self.sweeps):
                shared = rounds.Shared(self._words(), self.leader_scale, piece_tokens)
                self._learn(blocks.round(rounds.fit_block, shared, advance))

    def _learn(self, totals: Arrays) -> None:
        self.topic_word_ = totals["counts"].T
        filler = np.maximum(totals["word_weights"] - totals["counts"].sum(axis=1), 0) + 1e-3
        self.background_ = (filler / filler.sum()).astype(np.float32)

    def _words(self) -> Words:
        counts = np.ascontiguousarray(self.topic_word_.T, np.float32)
        totals = counts.sum(axis=0, dtype=float).astype(np.float32)
        filler = np.array([0.85, 0.65], np.float32)
        return Words(counts, totals, self.background_, filler, np.float32(0.05))

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        pieces = cut_pieces(corpus, int(self.piece_tokens_))
        weights = (1 / np.sqrt(pieces.counts))[pieces.token_entries]
        evidence = rounds.weigh_evidence(
            corpus, pieces, weights, self._words(), rounds.NOTHING_HELD
        )
        state: Arrays = {}
        for _ in range(3 if corpus.n_threads < corpus.n_messages else 1):
            beliefs = evidence.copy()
            topics, roles = rounds.pass_beliefs(corpus, beliefs, self.leader_scale, state)
            state = {"topics": topics, "leads": roles[LEADER]}
        by_role = np.zeros((2, groups.max() + 1, corpus.n_messages), np.float32)
        for topic, group in enumerate(groups):
            by_role[:, group] += beliefs[:, topic :: self.n_topics].T
        follows, leads = by_role.transpose(0, 2, 1)
        probabilities = np.ascontiguousarray(follows + leads)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        parents = np.maximum(probabilities[corpus.parent] - follows, 0)
        parents /= parents.sum(axis=1, keepdims=True) + 1e-30
        shift = np.clip((leads * (1 - parents)).sum(axis=1), 0, 1)
        return Inference(probabilities, np.where(corpus.parent < 0, np.nan, shift))
