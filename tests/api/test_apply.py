import shutil
from concurrent.futures import ThreadPoolExecutor

from polars.testing import assert_frame_equal

from tests.forum import forum
from threadtopics.store.files.layout import MANIFEST, MESSAGES_CSV, MODEL, NAMES, REPORT, TOPICS_CSV


def test_a_temporary_run_ends_as_a_saved_one_whatever_becomes_of_its_source(run, tmp_path):
    posts = forum(6, seed=1)
    saved, temporary = run.rename(0, "First").apply(posts, tmp_path / "saved"), run.apply(posts)
    shutil.rmtree(run.merge(0, 1).path)
    assert_frame_equal(temporary.messages, saved.messages)
    assert temporary.ledger == saved.ledger
    assert temporary.probabilities().tobytes() == saved.probabilities().tobytes()
    assert not (temporary._folder / MODEL).exists()
    with ThreadPoolExecutor(2) as threads:
        for topics in threads.map(lambda run: run.topics, [temporary] * 2):
            assert_frame_equal(topics, saved.topics)
    for name in (MANIFEST, MESSAGES_CSV, MODEL, NAMES, REPORT, TOPICS_CSV):
        assert (temporary.path / name).read_bytes() == (saved.path / name).read_bytes(), name
