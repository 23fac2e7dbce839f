"""Topics for the threads that fit none of a model's.

The test for such threads misses many on a new subject, and marks some that share no subject at
all. So they only give a start: topics are fitted on them, and then on the threads that those topics
suit better than the earlier ones do.
"""

from dataclasses import dataclass

import numpy as np

from threadtopics.corpus.blocks import Blocks, block_messages
from threadtopics.corpus.corpus import UNKNOWN_WORDS, Corpus
from threadtopics.corpus.selecting import chosen_messages, with_words
from threadtopics.models.choose_k import choose_k
from threadtopics.models.contract import MAX_TOPICS, TopicModel
from threadtopics.models.extended import Addition
from threadtopics.models.likelihood import Likelihood, gain_as_new
from threadtopics.models.registry import DEFAULT_MODEL, make_model
from threadtopics.models.unlike import learn_unlike_test

_PASSES = 2
_MARGIN = 0.15
# A new topic needs this many threads, or else this many messages with words.
_LEAST_THREADS, _LEAST_MESSAGES = 3, 30


@dataclass(frozen=True)
class NewTopics:
    addition: Addition
    # Which of the corpus's words the topics know.
    is_kept: np.ndarray


def find_new_topics(
    earlier: TopicModel,
    earlier_counts: np.ndarray,
    corpus: Corpus,
    is_unlike: np.ndarray,
    seed: int,
    jobs: int = 1,
) -> NewTopics | None:
    """`corpus` has the earlier model's words first, and then any new ones."""
    n_earlier, n_known = earlier.topic_word_.shape
    widened = np.pad(earlier.topic_word_, [(0, 0), (0, corpus.n_words - n_known)])
    earlier_counts = np.pad(earlier_counts, (0, corpus.n_words - n_known))
    n_words = corpus.thread_lengths
    is_large = np.bincount(corpus.thread_of, corpus.lengths > 0) >= _LEAST_MESSAGES
    chosen = is_unlike & (n_words > 0)
    # Such a thread is a subject even if no other shares it.
    stands_alone = chosen & is_large

    def is_enough() -> bool:
        has_room = n_earlier < MAX_TOPICS
        return has_room and (chosen.sum() >= _LEAST_THREADS or bool(stands_alone.any()))

    def fitted_on(threads: Corpus) -> tuple[TopicModel, np.ndarray]:
        blocks = Blocks.cut(threads, jobs)
        choice = choose_k(blocks)
        n_topics = 1 if choice.is_guess else min(choice.n_topics, MAX_TOPICS - n_earlier)
        # Among a few threads, the number that predicts best can be one topic for each.
        while True:
            model = make_model(DEFAULT_MODEL, n_topics=n_topics, seed=seed).fit(blocks)
            n_large = max(_n_large_topics(model, threads), 1)
            if n_large == n_topics:
                return model, blocks.word_counts
            n_topics, blocks = n_large, Blocks.cut(threads, jobs)

    for _ in range(_PASSES):
        if not is_enough():
            return None
        members = chosen_messages(corpus, chosen[corpus.thread_of])
        model, counts = fitted_on(members)
        sides = (
            Likelihood(model.topic_word_, counts, earlier_counts),
            Likelihood(widened, earlier_counts, counts),
        )
        gain = sides[0].of(corpus) - sides[1].of(corpus)
        # Each is judged without its own words, or any thread would suit the topic that it is in.
        gain[chosen] = gain_as_new(model.topic_word_, counts, widened, earlier_counts, members)
        chosen = stands_alone | (gain > _MARGIN * n_words)
    if not is_enough():
        return None

    members = chosen_messages(corpus, chosen[corpus.thread_of])
    is_kept = np.arange(corpus.n_words) < n_known
    is_kept[members.word_ids] = True
    members = with_words(members, is_kept)
    model, counts = fitted_on(members)
    test = learn_unlike_test(model.topic_word_, counts, members)
    addition = Addition(
        model, test, counts, earlier_counts[is_kept], _MARGIN, UNKNOWN_WORDS in corpus.further
    )
    return NewTopics(addition, is_kept)


def _n_large_topics(model: TopicModel, corpus: Corpus) -> int:
    """How many of the topics have enough threads or messages to be one."""
    batches = corpus.batches(block_messages(corpus.n_messages))
    topic = np.concatenate([model.infer(each).probabilities.argmax(axis=1) for each in batches])
    thread, topic = corpus.thread_of[corpus.lengths > 0], topic[corpus.lengths > 0]
    in_threads = np.unique(thread.astype(np.int64) * model.n_topics + topic) % model.n_topics
    threads, messages = (
        np.bincount(each, minlength=model.n_topics) for each in (in_threads, topic)
    )
    return int(((threads >= _LEAST_THREADS) | (messages >= _LEAST_MESSAGES)).sum())
