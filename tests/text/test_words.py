from itertools import chain, pairwise

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadtopics.text.chunks import number_chunks
from threadtopics.text.words import _FACE, _TERM, _TOKEN, _for_alphabet, first_hashtag, split_words

PIECES = [*'aAD1-.,:;!?()[]"*/#& é\n', "ab", "401", "(k)", "NET", "eightchr"]


def listed(words):
    spelled = words.spellings.gather(words.ids).to_list()
    return [spelled[first:stop] for first, stop in pairwise(words.offsets)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rye FLOUR, rye", "rye flour rye"),
        ("see https://a.invalid/rye?x=1 or www.b.invalid and shop.com/oven", "see or and"),
        ("面包http:", "面包"),
        ("rye https:// oat http:/… malt htt…", "rye oat malt"),
        ("http: slower than https", "http slower than https"),
        ("[this loaf](https://a.invalid/crumb) rose", "this loaf rose"),
        ("RT @baker: ask @ann.bsky.social, u/bob or cook@mail.invalid", "ask or"),
        ("> quoted crust\n&gt; quoted too\nmy crust", "my crust"),
        ("[quote=ann]old[/quote]new <blockquote>old\nold</blockquote>", "new"),
        ("<b>bold</b> &amp; **starred** <a href='x'>link</a>", "bold starred link"),
        ("[deleted]", ""),
        ("![gif](giphy|3o7aCd|downsized) rye ![img](emote|t5_2qh1i|4271) a gif", "rye a gif"),
        ('![img](k2x9ab "my loaf")', "my loaf"),
        ("<STYLE>p > a {color: red}</STYLE>rye<script>if (a<b) go()</script>", "rye"),
        ("&lt;!-- SC_OFF --&gt;rye<!--[if mso]>\n<xml>Normal</xml><![endif]-->", "rye"),
        ('<?xml version="1.0"?><!DOCTYPE html PUBLIC "-//W3C//DTD XHTML//EN">rye', "rye"),
        ("a <script> tag and <!-- stay open", "a tag and stay open"),
        ("rye_x000D_\noats_x000d_spelt", "rye oats spelt"),
        ("caf<U+00E9> <U+0001F35E>rye <f0><9f><8d><9e>", "café rye"),
        (r"caf\u00e9 \ud83c\udf5erye \ud83c \U0001F35E \u9762\u5305 \u0026amp;", "café rye 面包"),
        (r"don\xe2\x80\x99t\xa0knead", "don't knead"),
        (">!the king dies!< sadly\n>50% agree\n>.< oops", "the king dies sadly 50 agree oops"),
        ("&gt; quoted<p>my reply", "my reply"),
        (
            "On 3 May, Bo <b@x.invalid>\nwrote:\n> old\nAm 3. Mai schrieb Hans <h@x.invalid>:\nneu",
            "neu",
        ),
        ("M&uuml;nchen don&#39;t &amp;amp; Bundes\u00adtag", "münchen don't bundestag"),
        (r"first\nSourdough\nrises \theta", "first sourdough rises"),
        (
            "Node.js/React reçu/envoyé bbc.co.uk josé.garcía@correo.invalid",
            "node js react reçu envoyé",
        ),
        ("https://a.invalid/wiki/Москва_река мост", "мост"),
        ("@tanaka今日の洗濯", "今日 の 洗濯"),
        ("@Kevin王小明 面包 @राहुल भाषा", "面包 भाषा"),
        ("C#とJavaとF#の違い", "C# と java と F# の 違い"),
        ("كَتَبَ كـــتب", "كتب كتب"),
        ("자전거를 자전거는 마을", "자전거 자전거 마을"),
        ("#Sourdough is #1_hobby", "#sourdough is #1_hobby"),
        ("Crème brûlée und Käse", "crème brûlée und käse"),
        ("cre\u0300me ＯＶＥＮ İstanbul", "crème oven istanbul"),
        ("l’œuf isn’t the baker's", "œuf isn't the baker"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("C++ and C# :smile:", "C++ and C#"),
        (r"$\frac{mass}{volume}$", "mass volume"),
        ("今天用面粉做面包[哈哈]//@某人:别人的话", "今天 用 面粉 做 面包"),
        ("#周末 烘焙#面包很软", "#周末烘焙 面包 很软"),
        ("天気が悪いので洗濯", "天気 が 悪い ので 洗濯"),
        ("กาแฟไม่ใส่น้ำตาล", "กาแฟ ไม่ ใส่ น้ำตาล"),
    ],
)
def test_what_is_a_word(text, expected):
    assert listed(split_words(pl.Series([text]))) == [expected.split()]


def test_given_tokens_are_kept_as_they_are():
    words = split_words(
        pl.Series(["ignored", "Split This"]), pl.Series([["New York", "!", ""], None])
    )
    assert listed(words) == [["New York", "!"], ["split", "this"]]


def test_punctuation_and_the_start_of_a_message_part_words():
    words = split_words(pl.Series(["new york. old", "town hall"]))
    assert words.joined.tolist() == [False, True, False, False, True]


def test_the_first_hashtag_is_the_label():
    text = pl.Series(["#1 on #Bread #rye", "see https://a.invalid/#top", "#烘焙#好吃"])
    assert first_hashtag(text).to_list() == ["bread", None, "烘焙"]


@given(
    st.lists(
        st.text("ab #@<>[]/.\n'面包のก", max_size=30) | st.text(max_size=10), min_size=1, max_size=5
    )
)
def test_a_message_is_split_alike_whatever_stands_beside_it(texts):
    alone = [listed(split_words(pl.Series([text])))[0] for text in texts]
    assert listed(split_words(pl.Series(texts))) == alone


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), min_size=1))
def test_no_token_crosses_two_chunks(texts):
    chunks, ids, starts = number_chunks(pl.Series(texts))
    pattern = f"{_FACE}|{_TERM}|{_TOKEN}"
    in_chunks = chunks.str.extract_all(_for_alphabet(pattern, chunks)).gather(ids).to_list()
    tokens = [list(chain(*in_chunks[first:stop])) for first, stop in pairwise(starts)]
    assert tokens == pl.Series(texts).str.extract_all(pattern).to_list()
    assert chunks.is_unique().all()


def test_a_dated_header_is_removed_though_it_is_marked_as_pasted():
    header = "On 3 Apr 2021 at 12:00, Ada wrote:"
    text = split_words(pl.Series([f"rye\n{header}\n> {header}\noat"]), terms=False)
    assert text.spellings.gather(text.ids).to_list() == ["rye", "oat"]
    assert not text.pasted.any()
