// Everything about one theme: the body of its panel.

import { html } from "../dom.js";
import { estimate } from "../format.js";
import { topicLink } from "../parts/labels.js";
import { example } from "../parts/quote.js";
import { examplesOf, run, topicById } from "../source.js";
import { weight } from "../weight.js";
import { wordPattern } from "../words.js";
import { heading, nameField, overTime, part, themeChoice } from "./topic_view.js";

const MOST_QUOTED = 8;

function members(topics) {
  const rows = topics.map(({ id, place }) =>
    html("li", {}, topicLink(id), html("small", {}, estimate(run.shares[weight()][place])), !run.live?.readOnly && themeChoice(id)),
  );
  return part("Its topics", `Each with its share of all ${weight()}s.`, html("ul", { class: "theme-topics" }, rows));
}

function examples(topics) {
  const quotes = topics.slice(0, MOST_QUOTED).flatMap((topic) => {
    const pattern = wordPattern(topic.words);
    return examplesOf(topic).typical.slice(0, 1).map((message) => example(message, pattern, topicLink(topic.id)));
  });
  const caption = `One for each of its ${topics.length > MOST_QUOTED ? "largest " : ""}topics. Open a topic for random ones.`;
  return quotes.length > 0 && part("Typical messages", caption, html("ul", { class: "examples typical" }, quotes));
}

export function themeView(theme) {
  const topics = theme.members.map(topicById);
  return [
    heading(theme),
    html("div", { class: "editor" }, run.live?.readOnly ?? nameField(theme.id)),
    html("div", { class: "panel-columns" }, html("div", {}, members(topics), overTime(theme)), html("div", {}, examples(topics))),
  ];
}
