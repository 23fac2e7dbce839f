import pytest

import threadtopics
from tests.forum import forum


@pytest.fixture
def posts(tmp_path):
    forum().write_csv(tmp_path / "posts.csv")
    return tmp_path / "posts.csv"


@pytest.fixture
def run(posts, tmp_path):
    return threadtopics.fit(posts, 3, output=tmp_path / "run")
