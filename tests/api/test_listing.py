from pathlib import Path

import threadtopics
from threadtopics.api.listing import listed_topics


def test_a_listing_has_the_rows_of_the_topic_table(run):
    old_runs = sorted((Path(__file__).parents[1] / "store" / "format_1").rglob("manifest.json"))
    updated = run.merge(0, 2).rename(1, "Mine").update(["A rye loaf."])
    for path in (run.path, updated.path, old_runs[0].parent):
        assert listed_topics(path) == threadtopics.load(path).topics.to_dicts()
