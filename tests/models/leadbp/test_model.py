import json
from dataclasses import replace
from functools import cache
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_limits

import threadtopics
from tests.models.planted import make_corpus, matched_share, planted_corpus
from threadtopics.analysis.scores.agreement import nmi
from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import join_corpora
from threadtopics.discourse.leaders.training import f1_and_auc
from threadtopics.errors import SettingError
from threadtopics.models.leadbp import LeadBP, model
from threadtopics.models.leadbp.tuning import Tuning
from threadtopics.pipeline.prepare import prepare_in_memory

WORDS_PER_TOPIC = 25
CORPUS, TRUTH = planted_corpus(4, words_per_topic=WORDS_PER_TOPIC)
ROOTS = CORPUS.thread_starts[:-1]


def topics_of(corpus, n_topics, **settings):
    fitted = LeadBP(n_topics, **settings).fit(Blocks.cut(corpus))
    return fitted.infer(corpus).probabilities.argmax(axis=1)


def joined(corpus, parent):
    """One thread, in which nothing marks the former first posts."""
    parent[0] = -1
    leader = np.where(corpus.parent < 0, 0.5, corpus.leader)
    return replace(corpus, thread_starts=[0, corpus.n_messages], parent=parent, leader=leader)


SHAPES = {
    "no replies": CORPUS.unlinked(),
    "one root": joined(CORPUS, np.maximum(CORPUS.parent, 0)),
    "one chain": joined(CORPUS, np.arange(CORPUS.n_messages) - 1),
    "two threads": replace(CORPUS, thread_starts=[0, ROOTS[60], CORPUS.n_messages]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_topics_are_found_whatever_the_shape_of_the_threads(shape):
    assert matched_share(topics_of(SHAPES[shape], 4), TRUTH) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_thirty_messages_are_enough(seed):
    corpus, truth = planted_corpus(3, n_threads=4, words_per_topic=12, shift=0, seed=seed)
    assert matched_share(topics_of(corpus, 3), truth) > 0.9


@pytest.mark.parametrize("n_topics", [10, 40])
def test_no_topic_is_empty_when_there_are_more_topics_than_subjects(n_topics):
    assert np.unique(topics_of(CORPUS, n_topics)).size == n_topics


def test_filler_goes_to_the_background():
    corpus, _ = planted_corpus(4, words_per_topic=WORDS_PER_TOPIC, filler=0.6)
    fitted = LeadBP(4).fit(Blocks.cut(corpus))
    assert np.argsort(-fitted.topic_word_, axis=1)[:, :5].max() < 4 * WORDS_PER_TOPIC


def test_a_flood_of_separate_reposts_gets_one_topic_of_its_own():
    n_copies, n_words = 3000, CORPUS.n_words + 10
    advert = list(range(CORPUS.n_words, n_words))
    flood = make_corpus([-1] * n_copies, [advert[: 8 + n % 3] for n in range(n_copies)], n_words)
    flood = replace(flood, copies=np.full(n_copies, n_copies // 3))
    topics = topics_of(join_corpora([replace(CORPUS, n_words=n_words), flood]), 5)
    assert np.unique(topics[-n_copies:]).size == 1
    assert topics[-1] not in topics[:-n_copies]
    assert matched_share(topics[:-n_copies], TRUTH) > 0.95


def test_a_thread_of_reposts_leaves_the_other_subjects_apart(shared):
    run = threadtopics.fit(shared / "cases/repost-flood.csv", 4)
    by_thread = run.messages.group_by("thread_id").agg(pl.col("topic").unique())
    assert sorted(by_thread["topic"].to_list()) == [[0], [1], [2], [3]]


def test_a_start_from_a_small_sample_serves_the_whole_corpus(monkeypatch):
    corpus, truth = planted_corpus(8, n_threads=2000)
    monkeypatch.setattr(model, "SAMPLE_TOKENS", corpus.n_tokens // 20)
    assert matched_share(topics_of(corpus, 8), truth) > 0.98


def test_the_threads_of_blas_do_not_change_the_model():
    blocks = Blocks.cut(planted_corpus(20, n_threads=1000)[0])
    with threadpool_limits(1):
        one = LeadBP(20).fit(Blocks(blocks.parts)).topic_word_
    with threadpool_limits(4):
        np.testing.assert_array_equal(LeadBP(20).fit(Blocks(blocks.parts, 3)).topic_word_, one)


@pytest.mark.parametrize("subjects", [[2], [3, 0], [1, 3, 0, 2]])
def test_each_list_of_seed_words_steers_its_own_topic(subjects):
    seeds = [[subject * WORDS_PER_TOPIC + word for word in range(2)] for subject in subjects]
    topics = topics_of(CORPUS, 4, seed_words=seeds)
    assert matched_share(topics, TRUTH) > 0.95
    for topic, subject in enumerate(subjects):
        assert (topics[subject == TRUTH] == topic).mean() > 0.95


@pytest.mark.parametrize("seeds", [[[0], [1], [2]], [[-1]], [[CORPUS.n_words]]])
def test_seed_words_that_cannot_work_are_refused(seeds):
    with pytest.raises(SettingError, match="Seed words"):
        topics_of(CORPUS, 2, seed_words=seeds)


@pytest.mark.parametrize(
    ("largeness", "seeds", "rounds"), [(0.9, None, 6), (1.1, None, 4), (9, None, 2), (9, [[0]], 4)]
)
def test_much_text_for_each_topic_takes_fewer_rounds(largeness, seeds, rounds):
    blocks = Blocks.cut(CORPUS)
    blocks.round = Mock(wraps=blocks.round)
    tuning = Tuning(large_topic_tokens=CORPUS.n_tokens / 4 / largeness)
    LeadBP(4, seed_words=seeds, tuning=tuning).fit(blocks)
    assert blocks.round.call_count == rounds


def test_a_saved_model_keeps_its_tuned_numbers():
    fitted = LeadBP(4, tuning={"word_weight": 0.1}).fit(Blocks.cut(CORPUS))
    saved = json.loads(json.dumps(fitted.settings()))
    assert saved["tuning"].keys() == vars(Tuning()).keys()
    kept, retuned = (
        LeadBP(**settings).restore(fitted.learned()).infer(CORPUS).probabilities
        for settings in (saved, saved | {"tuning": {}})
    )
    np.testing.assert_array_equal(kept, fitted.infer(CORPUS).probabilities)
    assert np.abs(kept - retuned).max() > 0.1


def test_an_encoders_vectors_place_messages_whose_words_say_little():
    random = np.random.default_rng(0)
    is_noise = random.random(CORPUS.n_tokens) < 0.8
    noise = replace(
        CORPUS, word_ids=np.where(is_noise, random.permutation(CORPUS.word_ids), CORPUS.word_ids)
    )
    vectors = np.eye(8)[TRUTH] + random.normal(0, 0.1, (TRUTH.size, 8)) - np.eye(8)[TRUTH].mean(0)
    encoded = replace(noise, further={"vectors": vectors.astype(np.float16)})
    assert matched_share(topics_of(noise, 4), TRUTH) < 0.85
    assert matched_share(topics_of(encoded, 4), TRUTH) > 0.97


def test_short_posts_without_replies_make_no_giant_topic(shared):
    purities = []
    for seed in range(4):
        run = threadtopics.fit(shared / "cases/words/one-giant-topic.csv", 6, seed=seed)
        counts = run.messages.group_by("topic", "subject").len().group_by("topic")
        assert counts.agg(pl.col("len").sum())["len"].max() <= 0.45 * run.messages.height
        purities.append(counts.agg(pl.col("len").max())["len"].sum() / run.messages.height)
    # Posts of three words leave much to chance: `btm` too falls under a half with some seeds.
    assert min(purities[0], np.mean(purities)) >= 0.5


def test_texts_dealt_out_at_random_do_not_seem_to_stay_on_topic(shared):
    rows = pl.read_ndjson(shared / "data/coarse_discourse.jsonl.gz", infer_schema_length=None)
    run = threadtopics.fit(rows.select("id", "parent_id", pl.col("text").shuffle(0)), 20)
    overall = run.staying().row(0, named=True)
    assert overall["own_share"] == pytest.approx(overall["shuffled_share"], abs=0.04)


@cache
def prepared_once(path):
    return prepare_in_memory(path)


@cache
def labelled(path, seed=0):
    """Each message's label, topic and probability."""
    prepared = prepared_once(path)
    labels = prepared.messages["label"]
    fitted = LeadBP(labels.n_unique(), seed).fit(Blocks.cut(prepared.corpus))
    table = fitted.infer(prepared.corpus).probabilities
    return pl.DataFrame({"label": labels, "topic": table.argmax(1), "probability": table.max(1)})


# The best pooled peer reaches 0.56 and 0.84.
@pytest.mark.parametrize(("name", "floor"), [("coarse_discourse", 0.565), ("sttm_tweet", 0.88)])
def test_quality_floor(shared, name, floor):
    fits = [labelled(shared / f"data/{name}.jsonl.gz", seed) for seed in range(3)]
    assert np.mean([nmi(messages["topic"], messages["label"]) for messages in fits]) > floor
    assert all(messages["topic"].n_unique() == messages["label"].n_unique() for messages in fits)


def test_probability_is_about_the_chance_of_having_the_topics_commonest_label(shared):
    messages = labelled(shared / "data/coarse_discourse.jsonl.gz").with_columns(
        agrees=pl.col("label") == pl.col("label").mode().min().over("topic")
    )
    assert messages["probability"].mean() == pytest.approx(messages["agrees"].mean(), abs=0.12)
    doubtful = messages.filter(pl.col("probability") < 0.5)
    sure = messages.filter(pl.col("probability") > 0.7)
    assert min(doubtful.height, sure.height) > 0.05 * messages.height
    assert sure["agrees"].mean() > doubtful["agrees"].mean() + 0.1


def test_shifts_are_found_at_about_their_rate_in_chats_that_people_labelled(shared):
    messages = threadtopics.fit(shared / "data/tiage.jsonl.gz", 20).messages
    replies = messages.drop_nulls(["shift", "shift_probability"])
    is_shift, probability = replies["shift"].to_numpy(), replies["shift_probability"].to_numpy()
    assert probability.mean() == pytest.approx(is_shift.mean(), abs=0.1)
    assert f1_and_auc(is_shift, probability)["auc"] > 0.56
