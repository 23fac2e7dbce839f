import numpy as np
import polars as pl
import pytest

from threadtopics.analysis.themes import find_themes

IDS = np.array([0, 1, 2, 4, 5, 6, 7, 8, 9])
FAMILIES = [[0, 4, 7], [1, 5, 8], [2, 6, 9]]
NO_SHARED_WORDS = np.eye(IDS.size, dtype=np.float32)


def threads_within(families):
    """Each thread's messages fall on one family's topics. Later families have more threads."""
    random = np.random.default_rng(0)
    kinds = np.repeat(range(len(families)), [30 + 10 * n for n in range(len(families))])
    topics = np.concatenate([random.choice(families[kind], 5) for kind in kinds])
    thread = np.arange(topics.size) // 5
    return pl.DataFrame({"thread": thread, "topic": topics, "own_topic": topics})


def grouped(themes):
    return [[t for t in themes if themes[t] == n] for n in range(max(themes.values()) + 1)]


def test_topics_that_share_threads_are_one_theme_and_the_largest_comes_first():
    structure = threads_within(FAMILIES)
    assert grouped(find_themes([structure], IDS, NO_SHARED_WORDS)) == FAMILIES[::-1]
    shuffled = structure.sample(fraction=1, shuffle=True, seed=1).iter_slices(100)
    assert grouped(find_themes(shuffled, IDS, NO_SHARED_WORDS)) == FAMILIES[::-1]


def test_threads_that_are_counted_in_parts_give_the_same_themes(monkeypatch):
    monkeypatch.setattr("threadtopics.analysis.themes._MESSAGES_AT_A_TIME", 50)
    assert grouped(find_themes([threads_within(FAMILIES)], IDS, NO_SHARED_WORDS)) == FAMILIES[::-1]


def test_one_giant_thread_does_not_decide():
    giant = pl.DataFrame({"thread": [999] * 1000, "topic": [0, 1] * 500, "own_topic": [0, 1] * 500})
    themes = find_themes([threads_within(FAMILIES), giant], IDS, NO_SHARED_WORDS)
    assert sorted(grouped(themes)) == FAMILIES


def test_without_replies_shared_words_decide_and_without_those_nothing_is_grouped():
    alone = pl.DataFrame({"thread": range(IDS.size), "topic": IDS, "own_topic": IDS})
    shared = np.array([[topic in family for family in FAMILIES] for topic in IDS], np.float32)
    assert grouped(find_themes([alone], IDS, np.hstack([NO_SHARED_WORDS, shared]))) == FAMILIES
    assert grouped(find_themes([alone], IDS, NO_SHARED_WORDS)) == [[topic] for topic in IDS]


@pytest.mark.parametrize("n_threads", [5, 500])
def test_stray_messages_and_words_do_not_make_a_theme(n_threads):
    random = np.random.default_rng(0)
    topic = np.repeat(IDS, 4 * n_threads)
    stray, by_words = (
        np.where(random.random(topic.size) < 0.03, random.permutation(topic), topic) for _ in "ab"
    )
    thread = np.arange(topic.size) // 4
    structure = pl.DataFrame({"thread": thread, "topic": stray, "own_topic": by_words})
    words = 1000 * NO_SHARED_WORDS + random.poisson(0.5, NO_SHARED_WORDS.shape)
    assert len(grouped(find_themes([structure], IDS, words))) == IDS.size


@pytest.mark.parametrize("n", range(1, IDS.size + 1))
def test_any_number_of_themes_can_be_asked_for(n):
    themes = grouped(find_themes([threads_within(FAMILIES)], IDS, NO_SHARED_WORDS, n))
    assert len(themes) == n
    finer, coarser = (themes, FAMILIES) if n >= 3 else (FAMILIES, themes)
    assert all(any(set(small) <= set(large) for large in coarser) for small in finer)
