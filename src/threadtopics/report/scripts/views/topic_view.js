// Everything about one topic: the body of its panel.

import { all, button, byId, html, numberTable, show, userText } from "../dom.js";
import { groupOf, merge, move, nameOf, rename, separate, themeOf } from "../editing/edits.js";
import { count, estimate, interval, percent } from "../format.js";
import { smallBar } from "../parts/charts.js";
import { chip, colour, mergeButton, topicLink, topicName, topicOption } from "../parts/labels.js";
import { leadsTo } from "../parts/leads.js";
import { example } from "../parts/quote.js";
import { examplesOf, formsOf, run, themes, topics } from "../source.js";
import { weight } from "../weight.js";
import { wordPattern } from "../words.js";
import { timeChart } from "./over_time.js";

export function part(heading, caption, ...content) {
  return html("section", {}, html("h3", {}, heading), html("p", { class: "caption" }, caption), content);
}

// As a search.
function anyFormOf(word) {
  return formsOf(word).map((form) => (/^\p{L}+$/u.test(form) ? form : `"${form}"`)).join(" OR ");
}

function words({ id, place }) {
  const rows = run.words[place].map(([word, size, ownShare]) =>
    html(
      "li",
      {},
      leadsTo({ topic: id, search: anyFormOf(word) }, userText(word)),
      smallBar(size, 10),
      html("small", {}, percent(ownShare, 0)),
    ),
  );
  const caption = "A longer bar is a word that the topic uses more. The percentage is the part of the word’s uses that the model gives to this topic.";
  return part("Distinctive words", caption, html("ol", { class: `word-bars ${colour(id)}` }, rows));
}

function examples(topic) {
  const pattern = wordPattern([...topic.words, ...run.words[topic.place].map(([word]) => word)]);
  const { typical, random } = examplesOf(topic);
  const inThread = ({ id }) => run.live && html("span", {}, leadsTo({ topic: topic.id, read: id }, "Read in its thread"));
  const list = (kind, messages) =>
    messages.length
      ? html("ul", { class: `examples ${kind}` }, messages.map((message) => example(message, pattern, inThread(message))))
      : html("p", { class: "missing" }, typical.length ? "No other text to quote." : "No message to quote.");
  return [
    part("Typical messages", "Readable ones that are rich in the topic’s words, each under its parent.", list("typical", typical)),
    part("Random messages", "Drawn by lot from the messages that have words. Judge the topic by these.", list("random", random)),
  ];
}

function nearest({ id, place }) {
  const { title, threshold } = run.likeness;
  const rows = run.likeness.nearest[place].map(([other, similarity]) =>
    html(
      "li",
      {},
      topicLink(other),
      html("small", {}, similarity.toFixed(2), similarity >= threshold && html("b", { class: "twin" }, " ≈ likely duplicate")),
      mergeButton(id, other),
    ),
  );
  return part("Nearest topics", `By ${title}; 1 is identical.`, html("ul", { class: "nearest-topics" }, rows));
}

export function overTime({ id, figures }) {
  const entry = figures.time?.topics.find((other) => other.id === id);
  if (!entry?.shares[weight()].some(Boolean)) return null;
  const rows = run.time.names.map((name, index) => [leadsTo({ topic: id, ...run.time.spans[index] }, name), estimate(entry.shares[weight()][index])]);
  const caption = `Share of each ${run.time.period}’s ${weight()}s, in its 95% band.`;
  return part("Over time", caption, timeChart(entry, 90), numberTable([run.time.period, "share"], rows));
}

export function nameField(id) {
  const field = html("input", { id: "topic-name", dir: "auto", maxlength: 200, autocomplete: "off" });
  field.addEventListener("input", () => rename(id, field.value));
  return html("label", { class: "field" }, "Name", field);
}

// In the explorer a move relabels the run at once, so stepping through the menu must not make one.
export function themeChoice(id) {
  const attributes = { "data-theme-of": id, "aria-label": `Theme of topic ${id}`, onchange: () => run.live || move(id, menu.value) };
  const menu = html("select", attributes, themes.map((theme) => topicOption(theme.id)), html("option", { value: "new" }, "A new theme"));
  return run.live ? html("div", { class: "field" }, menu, button("Move", () => move(id, menu.value))) : menu;
}

// A split fits a model, so only the explorer offers it.
function splitter(topic) {
  const parts = html("input", { id: "split-into", type: "number", min: 2, placeholder: "auto", "aria-label": "Number of finer topics" });
  const split = () => dispatchEvent(new CustomEvent("split", { detail: { topic, n_topics: Number(parts.value) || null } }));
  return html("div", { class: "field" }, "Split into", parts, "finer topics", button("Split", () => parts.reportValidity() && split()));
}

function editor({ id }) {
  const choice = html(
    "select",
    { id: "merge-with", "aria-label": "Topic to merge with" },
    html("option", { value: "" }, "Choose a topic"),
    topics.filter((other) => other.id !== id).map((other) => topicOption(other.id)),
  );
  const join = button("Merge", () => choice.value && merge(id, Number(choice.value)), { id: "merge-chosen" });
  return html(
    "div",
    { class: "editor" },
    nameField(id),
    run.themes && html("div", { class: "field" }, "Theme", themeChoice(id)),
    topics.length > 1 && html("div", { class: "field" }, "Merge with", choice, join),
    run.live && splitter(id),
    html("p", { id: "merge-note", class: "note", role: "status" }),
  );
}

// Brings the editor in line with the edits, without disturbing someone who is typing.
export function refreshEditor(id) {
  if (!byId("topic-name")) return;
  const group = groupOf(id);
  if (document.activeElement !== byId("topic-name")) byId("topic-name").value = nameOf(group[0]);
  for (const choice of all("[data-theme-of]")) choice.value = themeOf(Number(choice.dataset.themeOf));
  if (!byId("merge-note")) return;
  const leave = () => {
    separate(id);
    byId("merge-with").focus();
  };
  const note = `Topics ${group.join(", ")} will become topic ${group[0]} and share its name. `;
  show(byId("merge-note"), group.length > 1 && [note, button("Keep this one apart", leave)]);
}

export function heading(topic, ...actions) {
  const value = topic.figures.shares[weight()][topic.place];
  const share = `${percent(value[0])} of ${weight()}s (${interval(value)})`;
  return [
    html("h2", { id: "panel-title", tabindex: -1 }, chip(topic.id), topicName(topic.id)),
    html("p", { class: "size" }, `${count(topic.messages, "message")} · ${share} · ${topic.spread}`, run.live && leadsTo({ topic: topic.id }, "Read all its messages"), actions),
  ];
}

export function topicView(topic, ...actions) {
  return [
    heading(topic, actions),
    run.live?.readOnly ? html("p", { class: "editor note" }, run.live.readOnly) : editor(topic),
    html(
      "div",
      { class: "panel-columns" },
      html("div", {}, words(topic), overTime(topic), run.likeness && nearest(topic)),
      html("div", {}, examples(topic)),
    ),
  ];
}
