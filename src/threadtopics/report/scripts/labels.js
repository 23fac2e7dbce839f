// How a topic is shown wherever it is mentioned: always by number, never by colour alone.

import { all, button, html, svg, userText } from "./dom.js";
import { groupOf, merge, nameOf, onEdit, separate } from "./edits.js";
import { run } from "./run.js";

export function colour(id) {
  return id == null ? "no-topic" : `colour-${id % run.colours}`;
}

export function chip(id) {
  const label = id == null ? "No topic" : `Topic ${id}`;
  return html("span", { class: `chip ${colour(id)}`, title: label }, id ?? "–");
}

export function topicName(id) {
  return userText(nameOf(id), { "data-name-of": id });
}

// Anything with `data-opens` opens that topic's panel.
export function opener(id) {
  return { href: `#topic-${id}`, "data-opens": id };
}

export function topicLink(id) {
  if (id == null) return html("span", { class: "topic-link" }, chip(id), "no topic");
  return html("a", { class: "topic-link", ...opener(id) }, chip(id), topicName(id));
}

function optionLabel(id) {
  return `${id} · ${nameOf(id)}`;
}

export function topicOption(id) {
  return html("option", { value: id, "data-option-of": id }, optionLabel(id));
}

// The number inside a drawn node.
export function nodeNumber(id, x, y) {
  const digits = String(id ?? "–").length;
  return svg("text", { class: `node-number digits-${digits}`, x, y }, id ?? "–");
}

function isMerged({ first, second }) {
  return groupOf(Number(first)).includes(Number(second));
}

function labelled(toggle) {
  toggle.textContent = isMerged(toggle.dataset) ? "Undo merge" : "Merge";
  const { first, second } = toggle.dataset;
  toggle.setAttribute("aria-label", `${toggle.textContent}: topics ${first} and ${second}`);
  return toggle;
}

export function mergeButton(first, second) {
  const toggle = () => (isMerged({ first, second }) ? separate(second) : merge(first, second));
  const attributes = { class: "merge", "data-first": first, "data-second": second };
  return labelled(button("", toggle, attributes));
}

// Every mention follows the edits.
onEdit(() => {
  const setText = (element, text) => element.textContent === text || (element.textContent = text);
  for (const name of all("[data-name-of]")) setText(name, nameOf(Number(name.dataset.nameOf)));
  for (const option of all("[data-option-of]")) setText(option, optionLabel(Number(option.value)));
  all("button.merge").forEach(labelled);
});
