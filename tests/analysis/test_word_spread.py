import numpy as np

from tests.models.planted import make_corpus
from threadtopics.analysis.word_spread import count_uses, naming_word_ids
from threadtopics.store.block_files import BlockFiles, block_path, save_block

SUBJECT, RARER, ADVERT, EVERYWHERE, OTHER = range(5)


def uses_of(folder, messages, topics, copies=1):
    corpus = make_corpus([-1] * len(messages), messages, 5)
    corpus.copies[:] = copies
    rows = np.arange(len(messages))
    save_block(block_path(folder, 0), corpus, rows, rows * 0)
    return count_uses(BlockFiles(folder, 1), np.array(topics), 2, 5)


def naming_words(*given):
    return naming_word_ids(uses_of(*given))[0].tolist()


def test_a_message_counts_once_for_each_of_its_words(tmp_path):
    uses = uses_of(tmp_path, [[4, 0, 4], [], [4], [1, 1], [4]], [0, 0, 0, 1, -1], [1, 1, 2, 1, 2])
    assert uses.messages.tolist() == [[1, 0, 0, 0, 2], [0, 1, 0, 0, 0], [0, 0, 0, 0, 1]]
    assert uses.repeats.tolist() == [[0, 0, 0, 0, 1], [0, 0, 0, 0, 0], [0, 0, 0, 0, 1]]
    assert uses.sizes.tolist() == [3, 1, 1]


def test_a_block_may_have_more_messages_than_one_sort_can_number(tmp_path):
    n_words, size = 2**20, 5000
    messages = [[7, 3, 7] if number % 2048 == 0 else [] for number in range(size)]
    rows = np.arange(size)
    save_block(block_path(tmp_path, 0), make_corpus([-1] * size, messages, n_words), rows, rows * 0)
    uses = count_uses(BlockFiles(tmp_path, 1), rows // 4000, 2, n_words)
    assert uses.messages[:, [3, 7]].tolist() == [[2, 2], [1, 1], [0, 0]]
    assert uses.messages.sum() == 6


def test_a_repeated_advert_ranks_below_words_that_fewer_messages_use(tmp_path):
    messages = [[SUBJECT]] * 30 + [[RARER]] * 4 + [[ADVERT]] * 8 + [[OTHER]] * 100
    copies = [8 if words == [ADVERT] else 1 for words in messages]
    assert naming_words(tmp_path, messages, [0] * 42 + [1] * 100, copies) == [
        SUBJECT,
        RARER,
        ADVERT,
    ]


def test_a_word_that_all_topics_use_comes_second_if_no_other_describes_the_topic(tmp_path):
    ours = [[SUBJECT]] * 8 + [[RARER]] * 6 + [[EVERYWHERE]] * 20 + [[]] * 6
    theirs = [[EVERYWHERE]] * 40 + [[OTHER]] * 60
    assert naming_words(tmp_path, ours + theirs, [0] * 40 + [1] * 100) == [
        SUBJECT,
        EVERYWHERE,
        RARER,
    ]
