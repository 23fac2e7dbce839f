from jinja2 import DictLoader

from threadtopics.report import rendering


def test_a_page_is_filled_though_its_template_cannot_be_cached(tmp_path):
    templates = rendering._templates.overlay(
        loader=DictLoader({"page": "{{ word }}"}),
        bytecode_cache=rendering._OptionalCache(str(tmp_path / "gone")),
    )
    assert templates.get_template("page").render(word="rye") == "rye"
