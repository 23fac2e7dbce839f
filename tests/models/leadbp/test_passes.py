"""The kernels of a round, against enumeration and plain Python."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.planted import make_corpus, planted_corpus
from tests.reference import leadbp as reference
from threadtopics.models.leadbp.beliefs import NO_LEADERS, Leaders, keep_two, pass_beliefs
from threadtopics.models.leadbp.documents import cut_branches, cut_giant_threads, pool_words
from threadtopics.models.leadbp.embedding import Embedding
from threadtopics.models.leadbp.evidence.source import Assignment, ThreadReading
from threadtopics.models.leadbp.evidence.vectors import VectorEvidence
from threadtopics.models.leadbp.evidence.words import UNIT, WordEvidence
from threadtopics.models.leadbp.labels import chance_of_moving
from threadtopics.models.leadbp.tuning import Tuning
from threadtopics.models.simd.lanes import padded_copy, padded_zeros
from threadtopics.row_maths import by_group


def forests(most):
    return st.integers(1, most).flatmap(
        lambda size: st.tuples(*(st.integers(-1, message - 1) for message in range(size)))
    )


def passed(corpus, evidence, shares, last=NO_LEADERS):
    """Padding gets the least evidence, as it does from the words."""
    beliefs = padded_copy(evidence, np.float32)
    beliefs[..., shares.size :] = evidence.min(axis=2, keepdims=True)
    pass_beliefs(corpus, beliefs, 0.5 * corpus.leader**2, 0.05 * shares.size * shares, last)
    return beliefs


def check_against_enumeration(parent, n_topics, seed):
    random, size = np.random.default_rng(seed), len(parent)
    corpus = make_corpus(parent, [[]] * size, 1, random.random(size), [0, size])
    evidence, shares = random.normal(-9, 2, (size, 2, n_topics)), random.dirichlet([1] * n_topics)
    last = Leaders(
        random.integers(n_topics, size=(2, size), dtype=np.uint16),
        random.random((2, size), np.float32) / 2,
    )
    # A lone message has no other leaders to learn from.
    picked = np.bincount(last.topics.ravel(), last.leads.ravel(), n_topics) * (size > 1)
    mixture = 0.05 * n_topics * shares + picked
    leads = 0.5 * corpus.leader.astype(float) ** 2
    states = reference.states(parent, leads, mixture / mixture.sum(), evidence)
    beliefs = passed(corpus, evidence, shares, last)[..., :n_topics]
    np.testing.assert_allclose(beliefs, reference.beliefs(states, n_topics), atol=2e-4)
    for groups in (np.arange(n_topics), np.arange(n_topics) % 2 * 2):
        exact = [
            np.nan if above < 0 else reference.shift(states, message, above, groups)
            for message, above in enumerate(parent)
        ]
        moved = chance_of_moving(by_group(beliefs, groups), corpus.parent)
        np.testing.assert_allclose(np.where(corpus.parent < 0, np.nan, moved), exact, atol=2e-4)


@given(forests(4), st.integers(1, 3), st.integers(0, 1000))
def test_beliefs_and_shifts_are_the_exact_posterior(parent, n_topics, seed):
    check_against_enumeration(parent, n_topics, seed)


def test_beliefs_are_exact_across_lanes():
    check_against_enumeration([-1, 0, 0], 18, seed=0)


def test_many_faint_replies_outweigh_a_root_without_overflow():
    size = 100_001
    corpus = make_corpus([-1] + [0] * (size - 1), [[]] * size, 1)
    evidence = np.tile([-50.0, -49.99], (size, 2, 1))
    evidence[0] = [-10, -200]
    beliefs = passed(corpus, evidence, np.array([0.5, 0.5])).sum(axis=1)
    assert beliefs[0, 1] > 0.999
    np.testing.assert_allclose(beliefs.sum(axis=1), 1, atol=1e-4)


def test_the_two_likeliest_topics_are_kept():
    beliefs = np.random.default_rng(0).dirichlet(np.ones(40), 50).reshape(50, 2, 20)
    topics, roles = keep_two(padded_copy(beliefs, np.float32))
    np.testing.assert_array_equal(topics.T, np.argsort(-beliefs.sum(axis=1))[:, :2])
    kept = np.take_along_axis(beliefs, topics.T[:, None, :], axis=2)
    kept /= kept.sum(axis=(1, 2), keepdims=True)
    np.testing.assert_allclose(roles.transpose(2, 0, 1), kept, rtol=1e-5)


@pytest.mark.parametrize("n_topics", [2, 19])
def test_evidence_and_counts_leave_the_thread_out(n_topics):
    random = np.random.default_rng(n_topics)
    corpus, _ = planted_corpus(n_threads=6, words_per_topic=6)

    def two_topics():
        drawn = random.random((n_topics, corpus.n_messages)).argsort(axis=0)
        return drawn[:2].astype(np.uint16, order="C")

    last, units = two_topics(), random.integers(20_000, size=(2, corpus.n_tokens), dtype=np.uint16)
    counts = random.random((corpus.n_words, n_topics)) / 20
    cells = np.tile(corpus.word_ids, (2, 1)), np.repeat(last, corpus.lengths, axis=1)
    np.add.at(counts, cells, units * UNIT)
    background = random.dirichlet(np.ones(corpus.n_words))
    source = WordEvidence(Tuning(), counts=counts, background=background)
    reading = ThreadReading(corpus, pool_words(corpus, corpus.thread_of), None, None)
    tokens = list(reference.tokens(corpus, counts, last, units * UNIT))

    state = {"topics": last, "units": units}
    evidence = padded_zeros(corpus.n_messages, 2, n_topics, dtype=np.float32)
    source.add_evidence(reading, state, evidence)
    expected = reference.evidence(corpus, tokens, background)
    np.testing.assert_allclose(evidence[..., :n_topics], expected, rtol=1e-5)

    topics = two_topics()
    roles = random.uniform(0.1, 0.25, (2, 2, corpus.n_messages)).astype(np.float32)
    new, gathered = source.gather(reading, state, Assignment(topics, roles))
    rows, expected = (
        gathered["word_counts"],
        reference.word_counts(corpus, tokens, background, topics, roles),
    )
    np.testing.assert_allclose(rows.values, expected[rows.index], atol=2e-3)
    assert (new["units"] * UNIT).sum() == pytest.approx(rows.values[:, :-1].sum(), rel=1e-5)


def unit(rows):
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-12)


def test_a_messages_vector_weighs_each_word_by_the_root_of_its_uses():
    random = np.random.default_rng(0)
    words = [[0, 1, 0, 0, 2], [], [2], [3, 2, 3]]
    word_vectors, centre = random.normal(size=(4, 32)), random.normal(0, 0.1, 32)
    uses = np.array([np.bincount(message, minlength=4) for message in words])
    expected = unit(unit(np.sqrt(uses) @ word_vectors) - centre) * uses.any(axis=1, keepdims=True)
    embedding = Embedding(word_vectors.astype(np.float32), centre.astype(np.float32), np.eye(0))
    corpus = make_corpus([-1, 0, 0, -1], words, 4)
    np.testing.assert_allclose(embedding.of_messages(corpus, Tuning()), expected, atol=1e-5)

    encoded = unit(random.normal(size=(4, 5)))
    joined = embedding._replace(encoder_axes=np.eye(5)).of_messages(
        replace(corpus, further={"vectors": encoded}), Tuning(encoded_share=0.36)
    )
    np.testing.assert_allclose(joined[:, :32], 0.8 * expected, atol=1e-5)
    np.testing.assert_allclose(joined[[0, 2, 3], 32:37], 0.6 * encoded[[0, 2, 3]], atol=1e-3)


def test_vectors_give_their_cosines_and_are_summed_by_vote():
    random = np.random.default_rng(0)
    vectors, directions = (unit(random.normal(size=(n, 32))).astype(np.float32) for n in (9, 19))
    reading = ThreadReading(None, None, vectors, random.random(9, np.float32))
    source, evidence = VectorEvidence(3, directions), padded_copy(np.ones((9, 2, 19)), np.float32)
    source.add_evidence(reading, {}, evidence)
    expected = 1 + 3 * reading.substance[:, None] * (vectors @ directions.T)
    np.testing.assert_allclose(evidence[..., :19], np.stack([expected] * 2, axis=1), atol=1e-5)

    topics, votes = random.integers(19, size=(2, 9)), random.random((2, 2, 9))
    weights = sum(np.eye(19)[topics[rank]].T * votes[:, rank].sum(axis=0) for rank in range(2))
    _, gathered = source.gather(reading, {}, Assignment(topics, votes))
    expected = unit(weights * reading.substance @ vectors)
    np.testing.assert_allclose(source.updated(gathered).directions, expected, atol=1e-5)


@given(forests(40), st.integers(0, 12), st.integers(0, 1000))
def test_a_branch_is_cut_just_where_its_tokens_times_its_odds_pass_the_bar(parent, bar, seed):
    random = np.random.default_rng(seed)
    words = [[0] * random.integers(4) for _ in parent]
    corpus, odds = (
        make_corpus(parent, words, 1, thread_starts=[0, len(parent)]),
        random.random(len(parent)) * 3,
    )
    document_of = cut_branches(corpus, odds, bar)

    def gathered(top):
        below = [m for m, above in enumerate(parent) if above == top]
        return len(words[top]) + sum(
            gathered(m) for m in below if document_of[m] == document_of[top]
        )

    for message, above in enumerate(parent):
        is_cut = document_of[message] not in document_of[:message]
        assert is_cut == (above < 0 or gathered(message) * odds[message] > bar)
        assert is_cut or document_of[message] == document_of[above]


@given(forests(40), st.integers(0, 30), st.integers(0, 1000))
def test_documents_are_connected_and_hold_every_token(parent, most_tokens, seed):
    random = np.random.default_rng(seed)
    words = [random.integers(5, size=random.integers(4)) for _ in parent]
    corpus = make_corpus(parent, words, 6, thread_starts=[0, len(parent)])
    documents = pool_words(corpus, cut_giant_threads(corpus, most_tokens, 50))
    members = np.split(documents.messages, documents.message_starts[1:-1])
    assert sorted(documents.messages) == list(range(len(parent)))
    if corpus.n_tokens <= most_tokens:
        assert len(members) == 1
    for first, messages in zip(documents.entry_starts, members, strict=False):
        if corpus.n_tokens > most_tokens:
            assert np.isin(corpus.parent[messages[1:]], messages).all()
        tokens = [t for m in messages for t in range(*corpus.offsets[m : m + 2])]
        entries, own = first + documents.token_entries[tokens], corpus.word_ids[tokens]
        np.testing.assert_array_equal(documents.words[entries], own)
        np.testing.assert_allclose(
            documents.token_weights[entries], np.bincount(own)[own] ** -0.5, 1e-6
        )
