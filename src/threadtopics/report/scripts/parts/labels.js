// How a topic is shown wherever it is mentioned: always by number, never by colour alone.

import { all, button, html, svg, userText } from "../dom.js";
import { groupOf, isPaired, merge, nameOf, onEdit, separate } from "../editing/edits.js";
import { idFrom, isTheme, levelOf, numberOf, run } from "../source.js";

export function colour(id) {
  return id == null ? "no-topic" : `colour-${numberOf(id) % run.colours}`;
}

export function chip(id) {
  const label = id == null ? "No topic" : `${isTheme(id) ? "Theme" : "Topic"} ${numberOf(id)}`;
  return html("span", { class: `chip ${isTheme(id) ? "theme " : ""}${colour(id)}`, title: label }, id ?? "–");
}

export function topicName(id) {
  return userText(nameOf(id), { "data-name-of": id });
}

// Its part of the address.
export function placeOf(id) {
  return `${levelOf(id)}-${numberOf(id)}`;
}

// The attributes of a link that opens a topic's panel.
export function opener(id) {
  return { href: `#${placeOf(id)}`, "data-opens": id };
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

// Two topics that were each merged with a third have no merge of their own to undo.
function labelled(toggle) {
  const [first, second] = [toggle.dataset.first, toggle.dataset.second].map(Number);
  toggle.disabled = !isPaired(first, second) && groupOf(first).includes(second);
  toggle.textContent = toggle.disabled ? "Merged" : isPaired(first, second) ? "Undo merge" : "Merge";
  toggle.setAttribute("aria-label", `${toggle.textContent}: topics ${first} and ${second}`);
  return toggle;
}

export function mergeButton(first, second) {
  const toggle = () => (isPaired(first, second) ? separate : merge)(first, second);
  const attributes = { class: "merge", "data-first": first, "data-second": second };
  return labelled(button("", toggle, attributes));
}

// Every mention follows the edits.
onEdit(() => {
  const setText = (element, text) => element.textContent === text || (element.textContent = text);
  for (const name of all("[data-name-of]")) setText(name, nameOf(idFrom(name.dataset.nameOf)));
  for (const option of all("[data-option-of]")) setText(option, optionLabel(idFrom(option.value)));
  all("button.merge").forEach(labelled);
});
