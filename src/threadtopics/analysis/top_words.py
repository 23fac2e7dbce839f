"""The words that tell a topic from the others, and a name made of them."""

from collections import defaultdict

import numpy as np

from threadtopics.text.phrases import Phrase
from threadtopics.text.unspaced import join_phrase
from threadtopics.text.vocabulary import Vocabulary

# 0 ranks words by their weight in the topic, 1 by how much more the topic uses them than the
# corpus does (the relevance of Sievert and Shirley, 2014, with lambda = 1 - this).
_LIFT_WEIGHT = 0.4
# A word is shown as a phrase if this share of its uses in the topic falls in the phrase.
_PHRASE_SHARE = 0.4
_WORDS_IN_A_NAME = 3


def top_word_ids(topic_word: np.ndarray, word_counts: np.ndarray, n: int) -> list[np.ndarray]:
    """Each topic's `n` most telling words, or as many as it has. Ties go to the lower id."""
    commonness = np.maximum(word_counts, 1) ** _LIFT_WEIGHT
    tops = []
    for weights in topic_word:
        score = weights / commonness
        least = np.partition(score, -n)[-n] if n < score.size else 0
        # Soft counts leave a trace of every word in every topic.
        best = np.flatnonzero((score >= least) & (score > 1e-3 * score.max()))
        tops.append(best[np.argsort(-score[best], kind="stable")[:n]])
    return tops


def shown_words(
    topic_word: np.ndarray, vocabulary: Vocabulary, phrases: list[Phrase], n: int
) -> list[list[str]]:
    """Top words for people: phrases whole, and no word beside its own plural."""
    phrases_with = defaultdict(list)
    for phrase in phrases:
        for word in phrase.word_ids:
            phrases_with[word].append(phrase)
    lists = []
    candidates = top_word_ids(topic_word, vocabulary.counts, 3 * n)
    for weights, ids in zip(topic_word, candidates, strict=True):
        shown: list[str] = []
        covered: set[str] = set()
        for word in ids.tolist():
            spelling = vocabulary.words[word]
            if spelling in covered or len(shown) == n:
                continue
            holding = [phrase for phrase in phrases_with[word] if _holds(phrase, word, weights)]
            if not holding:
                shown.append(spelling)
                covered |= _forms(spelling)
                continue
            phrase = max(holding, key=lambda phrase: (len(phrase.word_ids), phrase.share))
            if (text := join_phrase(phrase.text)) not in shown:
                shown.append(text)
            for part in phrase.word_ids:
                if _holds(phrase, part, weights):
                    covered |= _forms(vocabulary.words[part])
        lists.append(shown)
    return lists


def name_from(words: list[str]) -> str:
    """The first words that do not repeat one another."""
    chosen: list[str] = []
    stems: set[str] = set()
    for word in words:
        own = {part.lstrip("#")[:4] for part in word.split()}
        if not own & stems and len(chosen) < _WORDS_IN_A_NAME:
            chosen.append(word)
            stems |= own
    return " / ".join(chosen) or "(no words)"


def _holds(phrase: Phrase, word: int, weights: np.ndarray) -> bool:
    # The rarest word, which has the highest id, shows how much of the phrase is in this topic.
    uses = min(phrase.share * weights[max(phrase.word_ids)], weights[phrase.word_ids].min())
    return bool(uses >= _PHRASE_SHARE * weights[word])


def _forms(word: str) -> set[str]:
    if len(word) < 4:
        return {word}
    plural = word[:-1] + "ies" if word.endswith("y") else word + "s"
    singular = word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")
    return {word, plural, singular}
