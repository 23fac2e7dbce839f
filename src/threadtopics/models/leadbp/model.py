"""LeadBP: leaders pick a topic and followers echo their parent, fitted by belief propagation."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from threadpoolctl import threadpool_limits

from threadtopics.corpus.blocks import Arrays, Blocks, first_threads
from threadtopics.corpus.corpus import Corpus
from threadtopics.discourse.shifts.detector import ShiftWeights, check_weights, shipped_weights
from threadtopics.errors import SettingError
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.leadbp.embedding import Embedding, learn_embedding
from threadtopics.models.leadbp.evidence.codes import CodeEvidence
from threadtopics.models.leadbp.evidence.vectors import VectorEvidence
from threadtopics.models.leadbp.evidence.words import WordEvidence
from threadtopics.models.leadbp.labels import Labelling
from threadtopics.models.leadbp.reader import Reader
from threadtopics.models.leadbp.refill import refill_empty_topics
from threadtopics.models.leadbp.rounds import Parameters, fit_block
from threadtopics.models.leadbp.start.coded import coded_totals
from threadtopics.models.leadbp.start.matrix import take_sample
from threadtopics.models.leadbp.start.search import find_clusters
from threadtopics.models.leadbp.tuning import Tuning
from threadtopics.progress import progress

SAMPLE_TOKENS = 5_000_000
# Learning word vectors takes more memory for each token than the search does.
_EMBEDDING_TOKENS = 2_500_000
# The more text each topic has, the less the search leaves the rounds to do. So there are 4 rounds
# from `large_topic_tokens` for each topic, and 2 from twice as many, unless there is a codebook.
_ROUNDS = 6, 4, 2
# The rounds before the last ones work on the sample, in which the topics settle as well.
_WHOLE_ROUNDS = 2

# A topic with fewer messages than this in the last round may get none when they are labelled.
_FEW_MESSAGES = 20
# A thread this short stays one document, even in a tiny corpus.
_SHORT_THREAD_TOKENS = 100


CALIBRATION = Path(__file__).with_name("calibration.json")


def _shipped_calibration() -> dict[str, dict[str, float]]:
    return json.loads(CALIBRATION.read_bytes())


@dataclass(eq=False)
class LeadBP(TopicModel):
    name: ClassVar[str] = "leadbp"
    needs_whole_corpus: ClassVar[bool] = False
    ranges: ClassVar = TopicModel.ranges | {"leader_scale": (1e-6, 1)}

    # None leaves the number of rounds to the size of the corpus.
    sweeps: int | None = None  # type: ignore[assignment]
    # A reply leads with this times its prior chance of a shift.
    leader_scale: float = 0.25
    # Topic i is the code whose definition has these word ids and, with an encoder, this vector.
    seed_words: list[list[int]] | None = None
    seed_vectors: list[list[float]] | None = None
    # The shift detector's weights, for each kind of vectors.
    shifts: dict[str, ShiftWeights] = field(default_factory=shipped_weights)
    # The weights that turn the posterior into a chance of being right, for each kind of vectors.
    calibration: dict[str, dict[str, float]] = field(default_factory=_shipped_calibration)
    tuning: Tuning = field(default_factory=Tuning)

    def __post_init__(self) -> None:
        check_weights(self.shifts)
        if not isinstance(self.tuning, Tuning):
            self.tuning = Tuning.from_json(self.tuning)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"tuning": asdict(self.tuning)}

    def learned_shapes(self, n_words: int) -> dict[str, tuple[int | None, ...]]:
        return {
            "topic_word_": (self.n_topics, n_words),
            "background_": (n_words,),
            "directions_": (self.n_topics, None),
            "code_words_": (None, None),
            "code_directions_": (None, None),
            "topic_prior_": (self.n_topics,),
            "word_vectors_": (n_words, None),
            "centre_": (None,),
            "document_tokens_": (),
            "encoder_axes_": (None, None),
        }

    def parameters(self) -> Parameters:
        """The learned arrays as a block needs them."""
        learned = self.learned()
        embedding = Embedding(
            learned["word_vectors_"], learned["centre_"], learned["encoder_axes_"]
        )
        return self._unlearned(embedding, int(learned["document_tokens_"])).restored(learned)

    def restore(self, learned: Arrays) -> Self:
        vars(self).pop("_frozen", None)
        return super().restore(learned)

    @cached_property
    def _frozen(self) -> Parameters:
        """For every batch that is labelled, as laying out the counts takes long."""
        return self.parameters()

    def _unlearned(self, embedding: Embedding, document_tokens: int) -> Parameters:
        tuning, weights = self.tuning, self.shifts.get(embedding.kind, {})
        reader = Reader(tuning, embedding, document_tokens, weights, self.leader_scale)
        concentration = (
            tuning.encoded_cosine_weight if embedding.is_encoded else tuning.cosine_weight
        )
        sources = WordEvidence(tuning), VectorEvidence(concentration), CodeEvidence(tuning)
        return Parameters(reader, sources)

    def _fit(self, blocks: Blocks) -> None:
        seeds = self._checked_seed_words(blocks.n_words)
        sample = partial(take_sample, blocks, SAMPLE_TOKENS)
        largeness = int(blocks.n_tokens / (self.n_topics * self.tuning.large_topic_tokens))
        rounds = self.sweeps or _ROUNDS[min(largeness, 1 if seeds else 2)]
        with progress("Fitting", rounds) as advance:
            self.restore(
                blocks.remember(lambda: self._search(sample(), seeds, blocks.jobs).learned())
            )
            parameters = self.parameters()
            for left in range(rounds, 0, -1):
                tokens = SAMPLE_TOKENS if left > _WHOLE_ROUNDS else None
                totals = blocks.round(fit_block, parameters, advance, tokens)
                parameters = parameters.updated(totals)
        self.restore(parameters.learned())
        if totals["messages"].min() < _FEW_MESSAGES:
            self.restore(
                blocks.remember(
                    lambda: refill_empty_topics(sample(), self.parameters(), len(seeds))
                )
            )

    def before_topics(self, sample: Corpus, jobs: int = 1) -> Parameters:
        """The word vectors of a sample, with sources that have learned nothing yet."""
        # A thread is cut if it is too large for half a topic of average size.
        tokens = max(sample.n_tokens // (2 * self.n_topics), _SHORT_THREAD_TOKENS)
        first = first_threads([sample], _EMBEDDING_TOKENS)
        embedding = learn_embedding(first, self.tuning, np.random.default_rng(self.seed), jobs)
        return self._unlearned(embedding, tokens)

    def _search(self, sample: Corpus, seeds: list[list[int]], jobs: int) -> Parameters:
        random = np.random.default_rng(self.seed)
        # The number of threads can change the last bits of a product, and with them a clustering.
        with threadpool_limits(1, "blas"):
            blank = self.before_topics(sample, jobs)
            reader, n_topics = blank.reader, self.n_topics
            if not seeds:
                return blank.updated(find_clusters(sample, reader, n_topics, random, jobs)[1])
            codes = CodeEvidence(self.tuning).defined(
                sample, reader, seeds, self.seed_vectors or []
            )
            coded = replace(blank, sources=(blank.sources[0], blank.sources[1], codes))
            return coded.updated(coded_totals(sample, reader, codes, n_topics, random, jobs))

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        parameters = self._frozen
        calibration = self.calibration.get(parameters.reader.embedding.kind)
        return Labelling(corpus, parameters).inference(groups, calibration)

    def _checked_seed_words(self, n_words: int) -> list[list[int]]:
        seeds = self.seed_words or []
        if len(seeds) > self.n_topics:
            raise SettingError(f"Seed words for {len(seeds)} topics need at least as many topics.")
        if not all(0 <= word < n_words for words in seeds for word in words):
            raise SettingError(f"Seed words must be word ids between 0 and {n_words - 1}.")
        return seeds
