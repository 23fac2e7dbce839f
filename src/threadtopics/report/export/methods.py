"""A methods paragraph with its references, written from a run's manifest.

It gives counts and settings, and never a path or a word from the data. An anonymous deposit
carries it too, so there it does not say which columns and values were filtered on.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from threadtopics.analysis.shares.role_mix import measured_reliability, reliability_text
from threadtopics.discourse.leaders.detector import load_detector
from threadtopics.discourse.roles.classifier import ROLES
from threadtopics.embeddings.encoder_files import shown_name
from threadtopics.store.manifest import Manifest
from threadtopics.store.topics.edits import Edit, Regrouping, Split
from threadtopics.wording import counted, in_a_row

REFERENCES = {
    "Angelopoulos et al., 2023": "Angelopoulos, A. N., Duchi, J. C. and Zrnic, T. (2023). PPI++: "
    "efficient prediction-powered inference. arXiv:2311.01453.",
    "Blei et al., 2003": "Blei, D. M., Ng, A. Y. and Jordan, M. I. (2003). Latent Dirichlet "
    "allocation. Journal of Machine Learning Research, 3, 993–1022.",
    "Krippendorff, 2004": "Krippendorff, K. (2004). Content Analysis: An Introduction to Its "
    "Methodology (2nd ed.). Sage.",
    "Kummerfeld et al., 2019": "Kummerfeld, J. K., Gouravajhala, S. R., Peper, J. J., Athreya, V., "
    "Gunasekara, C., Ganhotra, J., Patel, S. S., Polymenakos, L. and Lasecki, W. S. (2019). A "
    "large-scale corpus for conversation disentanglement. In Proceedings of the 57th Annual "
    "Meeting of the Association for Computational Linguistics, 3846–3856.",
    "Li et al., 2015": "Li, J., Gao, W., Wei, Z., Peng, B. and Wong, K.-F. (2015). Using "
    "content-level structures for summarizing microblog repost trees. In Proceedings of the 2015 "
    "Conference on Empirical Methods in Natural Language Processing.",
    "Li et al., 2016": "Li, J., Liao, M., Gao, W., He, Y. and Wong, K.-F. (2016). Topic "
    "extraction from microblog posts using conversation structures. In Proceedings of the 54th "
    "Annual Meeting of the Association for Computational Linguistics.",
    "Newcombe, 1998": "Newcombe, R. G. (1998). Interval estimation for the difference between "
    "independent proportions: comparison of eleven methods. Statistics in Medicine, 17(8), "
    "873–890.",
    "Quan et al., 2015": "Quan, X., Kit, C., Ge, Y. and Pan, S. J. (2015). Short and sparse text "
    "topic modeling via self-aggregation. In Proceedings of the 24th International Joint "
    "Conference on Artificial Intelligence, 2270–2276.",
    "Sievert and Shirley, 2014": "Sievert, C. and Shirley, K. (2014). LDAvis: a method for "
    "visualizing and interpreting topics. In Proceedings of the Workshop on Interactive Language "
    "Learning, Visualization, and Interfaces, 63–70.",
    "Sridhar, 2015": "Sridhar, V. K. R. (2015). Unsupervised topic modeling for short texts using "
    "distributed representations of words. ACL Anthology W15-1526, 192–200.",
    "Wilson, 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and "
    "statistical inference. Journal of the American Statistical Association, 22(158), 209–212.",
    "Yan et al., 2013": "Yan, X., Guo, J., Lan, Y. and Cheng, X. (2013). A biterm topic model for "
    "short texts. In Proceedings of the 22nd International Conference on World Wide Web, "
    "1445–1456.",
    "Zhang et al., 2017": "Zhang, A. X., Culbertson, B. and Paritosh, P. (2017). Characterizing "
    "online discussion using coarse discourse sequences. In Proceedings of the International AAAI "
    "Conference on Web and Social Media.",
}
MODEL_DESCRIPTIONS = {
    "leadbp": "LeadBP, a model in which a reply either leads with a topic of its own or follows "
    "its parent, derived from LeadLDA (Li et al., 2016) and fitted by belief propagation",
    "leadlda": "LeadLDA (Li et al., 2016), in which a reply either leads with a topic of its own "
    "or follows its parent",
    "treelda": "TreeLDA (Li et al., 2016), the variant of LeadLDA in which every message leads",
    "structlda": "StructLDA (Li et al., 2016), the variant of LeadLDA in which every reply follows",
    "btm": "the biterm topic model (Yan et al., 2013)",
    "satm": "the self-aggregation topic model (Quan et al., 2015)",
    "gmtm": "a Gaussian mixture of word vectors (Sridhar, 2015)",
    "lda": "latent Dirichlet allocation (Blei et al., 2003)",
}
_CHAT_RULES = {
    "ranked": "For {} that named no parent, we inferred one with a neural network that ranks "
    "recent messages by time, author, who is addressed and shared words. It was trained on chat "
    "logs in which people had marked the replies (Kummerfeld et al., 2019) and on Reddit threads "
    "(Zhang et al., 2017).",
    "previous": "We treated {} as replying to the message before.",
}
_MODELS_WITH_LEADERS = ("leadbp", "leadlda")


def methods_text(
    manifest: Manifest,
    weight: str = "message",
    *,
    anonymous: bool = False,
    level: str = "topic",
    coding: Sequence[str] = (),
) -> str:
    """One paragraph, and the works that it cites. `coding` is from `about_coding`."""
    sentences = [
        *_about_data(manifest, anonymous),
        *_about_words(manifest),
        *_about_vectors(manifest, anonymous),
        *_about_model(manifest),
        *_about_topics(manifest),
        *(_about_themes(manifest) if level == "theme" else []),
        *_about_roles(manifest),
        *_about_statistics(manifest, weight),
        *coding,
    ]
    paragraph = " ".join(sentences)
    cited = [reference for key, reference in REFERENCES.items() if f"({key})" in paragraph]
    return "\n\n".join([paragraph, "References", *cited]) + "\n"


def model_numbers(manifest: Manifest) -> dict[str, float]:
    """The model's settings, but for those that could hold words or paths."""
    settings = manifest.model.settings
    return {name: value for name, value in settings.items() if isinstance(value, int | float)}


def _about_data(manifest: Manifest, anonymous: bool) -> list[str]:
    ledger = manifest.ledger
    sentences = [
        f"We analysed {counted(ledger['messages'], 'message')} in "
        f"{counted(ledger['threads'], 'thread')} with threadtopics "
        f"{manifest.versions['threadtopics']}; {ledger['replies_linked']:,} of them were "
        "linked to the message they reply to."
    ]
    if used := _filters_used(manifest, anonymous):
        sentences.append(f"We kept messages {in_a_row(used)}.")
    if ledger["dropped"]:
        sentences.append(
            f"Of {counted(ledger['rows_read'], 'row')} read, we dropped "
            f"{sum(ledger['dropped'].values()):,} ({_reasons(ledger['dropped'])})."
        )
    if ledger["repaired"]:
        sentences.append(f"Some links were repaired ({_reasons(ledger['repaired'])}).")
    if ledger["missing_parents"]:
        missing = counted(ledger["missing_parents"], "reply", "replies")
        sentences.append(f"The parent of {missing} was not in the data.")
    if ledger["chat_links"]:
        linked = counted(ledger["chat_links"], "chat message")
        sentences.append(_CHAT_RULES[manifest.settings["read"]["chat_rule"]].format(linked))
    return sentences


def _filters_used(manifest: Manifest, anonymous: bool) -> list[str]:
    """A value that matched no message is not claimed."""
    ledger, read = manifest.ledger, manifest.settings["read"]
    matched = {entry["option"]: entry["matched"] for entry in ledger["filters"]}
    communities, languages, authors = (
        matched.get(name, read[name]) for name in ("communities", "languages", "exclude_authors")
    )
    conditions = [entry for entry in ledger["filters"] if entry["option"] == "where"]
    where = " and ".join(
        f"{entry['column']} was {' or '.join(f'“{v}”' if v else 'blank' for v in entry['matched'])}"
        for entry in conditions
    )
    chosen = f"with chosen values in {counted(len(conditions), 'column')}"
    clauses = {
        f"from {_moment(read['since'], anonymous)}": read["since"],
        f"up to {_moment(read['until'], anonymous)}": read["until"],
        f"in {counted(len(communities), 'community', 'communities')}": communities,
        f"in the languages {', '.join(languages)}": languages,
        f"not by {counted(len(authors), 'listed author')}": authors,
        "not by known bots": "bots" in ledger["dropped"],
        chosen if anonymous else f"where {where}": conditions,
    }
    return [clause for clause, applies in clauses.items() if applies]


def _moment(written: str | None, anonymous: bool) -> str | None:
    """A filter's time of day is often that of one message."""
    if anonymous and written and len(written.strip()) > len("2024-05-31"):
        return f"a time on {datetime.fromisoformat(written.strip()).date()}"
    return written


def _about_words(manifest: Manifest) -> list[str]:
    vocabulary, text = manifest.vocabulary, manifest.settings["text"]
    languages, least = vocabulary["stop_languages"], vocabulary["min_count"]
    found = vocabulary["found_function_words"]
    removed = {
        f"stop words ({', '.join(languages)})": languages,
        f"{counted(len(found), 'word')} that the program took for function words": found,
        f"{counted(len(text['stop_words']), 'word')} of our own choice": text["stop_words"],
        "hashtags": text["hashtag_labels"],
        f"words used fewer than {least} times": least > 1,
        f"all but the {text['max_words']:,} commonest": vocabulary["words"] == text["max_words"],
    }
    parts = [part for part, was in removed.items() if was]
    if vocabulary["given_tokens"]:
        without = f", without {in_a_row(parts)}" if parts else ""
        size = counted(vocabulary["words"], "word")
        return [f"We used the input's own tokens{without}: a vocabulary of {size}."]
    aside = {
        "recurring_passages": "passages that many threads repeat",
        "code_and_logs": "code or logs",
    }
    pasted = [name for why, name in aside.items() if why in manifest.ledger["set_aside"]]
    # Words copied from a parent without a quotation sign count as boilerplate.
    quotations = "marked quotations" if text["keep_boilerplate"] else "quotations"
    parts = ["links", "mentions", quotations, *pasted, *parts]
    folded = ", and counted the forms of a word as one" if text["fold_words"] else ""
    return [
        f"We removed {in_a_row(parts)}{folded}, which left a vocabulary of "
        f"{counted(vocabulary['words'], 'word')}."
    ]


def _about_vectors(manifest: Manifest, anonymous: bool) -> list[str]:
    if not (source := manifest.settings["vectors"]):
        return []
    counts, model = manifest.ledger["vectors"], source["encoder"]
    messages, axes = counted(counts["from_source"], "message"), counts["axes"]
    reduced = f"reduced to {counted(axes, 'principal component')}"
    if model is None:
        return [f"We supplied vectors of our own for {messages}, which were {reduced}."]
    # A folder's name is the user's own words.
    name = "in a local folder" if anonymous and shown_name(model) != model else shown_name(model)
    sentences = [
        f"The sentence encoder {name} (revision {source['revision'][:12]}) gave vectors for "
        f"{messages}, from at most {counts['max_tokens']} tokens of each, which were {reduced}."
    ]
    if counts["predicted"]:
        sentences.append(
            "Those messages were chosen by a hash of their text; the vectors of a further "
            f"{counted(counts['predicted'], 'message')} were predicted from their words by ridge "
            "regression."
        )
    return sentences


def _about_model(manifest: Manifest) -> list[str]:
    model, numbers = manifest.model, model_numbers(manifest)
    topics = counted(int(numbers.pop("n_topics")), "topic")
    settings = ", ".join(f"{name} = {value}" for name, value in numbers.items())
    description = MODEL_DESCRIPTIONS.get(model.name, f"the model “{model.name}”")
    sentences = [f"We fitted {topics} with {description}; {settings}."]
    origin = manifest.fitted_on
    if origin and manifest.updates:
        sentences.append(_about_updates(manifest, origin.messages))
    elif origin:
        sentences.append(
            f"The vocabulary and the model were learned from another set of "
            f"{counted(origin.messages, 'message')}, and applied unchanged."
        )
    if model.k_reason:
        sentences.append(f"The program chose the number of topics: {model.k_reason}.")
    if seeded := len(manifest.seeded_names):
        sentences.append(_about_definitions(manifest, seeded))
    if model.name in _MODELS_WITH_LEADERS and manifest.ledger["replies_linked"]:
        sentences.append(
            _about_leaders(manifest.settings["detector"], model.settings.get("shifts"))
        )
    return sentences


def _about_definitions(manifest: Manifest, seeded: int) -> str:
    topics, settings = counted(seeded, "topic"), manifest.model.settings
    free = counted(settings["n_topics"] - seeded, "topic was", "topics were")
    ending = f"; {free} left free" if settings["n_topics"] > seeded else ""
    if not manifest.settings["codebook"]:
        return f"We steered {topics} with seed words{ending}."
    means = "their words and sentence vectors" if settings.get("seed_vectors") else "their words"
    return (
        f"We defined {topics} in advance by the names and definitions of a codebook, which the "
        f"model matched to messages by {means}{ending}."
    )


def _about_updates(manifest: Manifest, n_fitted: int) -> str:
    updates = manifest.updates
    n_added = sum(each.messages_added for each in updates)
    n_new = sum(len(each.new_topics) for each in updates)
    found = (
        f" LeadBP found {counted(n_new, 'further topic')} in threads that these did not suit."
        if n_new
        else ""
    )
    is_applied = manifest.command == "apply"
    applied = " The result was applied to the present messages." if is_applied else ""
    return (
        f"The model was learned from {counted(n_fitted, 'message')}, and its topics were left "
        f"unchanged when we added {n_added:,} more in {counted(len(updates), 'update')}."
        f"{found}{applied}"
    )


def _about_leaders(detector: dict[str, Any], shifts: dict[str, Any] | None) -> str:
    """`shifts` are the weights of the model's own shift detector, if it has one."""
    method = "leads came from a conditional random field (Li et al., 2015)"
    training = "trained on the discourse acts of English Reddit threads (Zhang et al., 2017)"
    training += " as a proxy"
    if shifts:
        method = "leaves its parent's subject came from a logistic regression"
        training = "trained on model-labelled replies"
    if detector["weights"] != load_detector().weights:
        training = "with weights of our own"
    offset = f"; we added {detector['offset']:g} to its scores" if detector["offset"] else ""
    return f"Where the data gave none, the probability that a reply {method} {training}{offset}."


def _about_topics(manifest: Manifest) -> list[str]:
    basis = manifest.ledger["basis"]
    edits = [edit for edit in manifest.edits if isinstance(edit, Edit)]
    sentences = ["Topics are described by their most relevant words (Sievert and Shirley, 2014)."]
    splits = sum(isinstance(edit, Split) for edit in manifest.edits)
    made = {"merge": sum(len(edit.merges) for edit in edits), "split": splits}
    if changes := [counted(number, kind) for kind, number in made.items() if number]:
        left = counted(len(manifest.topics), "topic")
        sentences.append(f"We made {in_a_row(changes)}, which left {left}.")
    if splits:
        sentences.append("A topic was split by fitting LeadBP on its messages alone.")
    if renamed := {topic for edit in edits for topic in edit.names}:
        sentences.append(f"We named {counted(len(renamed), 'topic')} ourselves.")
    if "unlike" in basis:
        sentences.append(
            "Threads that resembled no topic, by a threshold set from the fitted threads, were "
            f"left without a topic and out of the shares ({counted(basis['unlike'], 'message')})."
        )
    other = " other" if "unlike" in basis else ""
    sentences.append(f"Each{other} message was given its most probable topic.")
    if basis["context"] or basis["none"]:
        sentences.append(
            f"Of the{other} messages without a known word, {basis['context']:,} took a topic "
            f"from their thread and {basis['none']:,} were left without one and out of the shares."
        )
    return sentences


def _about_themes(manifest: Manifest) -> list[str]:
    regroupings = [n for n, edit in enumerate(manifest.edits) if isinstance(edit, Regrouping)]
    since = manifest.edits[regroupings[-1] if regroupings else 0 :]
    sentences = [f"Results are given for {counted(len(manifest.theme_records), 'theme')}."]
    if manifest.found_themes or regroupings:
        is_ours = any(isinstance(edit, Regrouping) and edit.asked for edit in since)
        sentences.append(
            "Topics were grouped into themes by modularity, in a graph that links topics that "
            "share threads and, more weakly, words. "
            + ("We chose the number of themes." if is_ours else "That also gave their number.")
        )
    if moved := {topic for edit in since if isinstance(edit, Edit) for topic in edit.moves}:
        sentences.append(f"We moved {counted(len(moved), 'topic')} to another theme ourselves.")
    return [*sentences, "A message's theme is that of its topic."]


def _about_roles(manifest: Manifest) -> list[str]:
    if not (languages := list(measured_reliability(manifest))):
        return []
    return [
        f"Messages recognised as {' or '.join(languages)} were given a discourse role "
        f"({', '.join(ROLES)}) by the program's classifier: logistic regressions on a message's "
        "wording and on the messages around it.",
        reliability_text(manifest),
        "These figures come with the program, and shares of roles are not corrected for its "
        "mistakes.",
    ]


def _about_statistics(manifest: Manifest, weight: str) -> list[str]:
    sentences = [
        f"Shares count each {weight} once. Their 95% intervals are score intervals (Wilson, "
        "1927) on an effective sample size from a jackknife that leaves out whole threads, with "
        "a floor on the variance that follows from the threads' sizes; intervals for differences "
        "combine them (Newcombe, 1998) and are not adjusted for multiple comparisons."
    ]
    if manifest.ledger["replies_linked"]:
        sentences.append(
            "Transitions between topics are compared with those found when each message is "
            "labelled from its own words alone, and with those expected under shuffled parents."
        )
    return sentences


def _reasons(counts: dict[str, int]) -> str:
    return "; ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items())
