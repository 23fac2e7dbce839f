import re
import tomllib
from pathlib import Path

from threadtopics.store.versions import versions

# These draw, print, serve, lock, unpack or count resources, and decide no number or label.
CHANGE_NO_RESULT = {
    *["filelock", "jinja2", "markupsafe", "matplotlib", "psutil", "rich", "threadpoolctl"],
    *["click", "starlette", "uvicorn", "xlsxwriter", "xopen"],
}


def test_every_dependency_is_recorded_or_known_to_change_no_result():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    required = {re.match(r"[\w-]+", line)[0].lower() for line in project["project"]["dependencies"]}
    assert required - set(versions()) - CHANGE_NO_RESULT == set()
