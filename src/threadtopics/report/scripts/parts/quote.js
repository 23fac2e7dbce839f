// A quoted message, under its parent.

import { html, userText } from "../dom.js";
import { oneLine, percent } from "../format.js";
import { chip } from "./labels.js";

function tagged(text, pattern, tag, between = (part) => part) {
  const parts = pattern ? text.split(pattern) : [text];
  return parts.map((part, index) => (index % 2 ? html(tag, {}, part) : between(part)));
}

export function messageText(text, marked, underlined) {
  if (!text) return html("p", { class: "text absent" }, "(no text)");
  return html("p", { class: "text", dir: "auto" }, tagged(text, marked, "mark", (part) => tagged(part, underlined, "u")));
}

export function messageFacts(message, ...more) {
  const facts = [
    html("span", {}, "id ", userText(message.id, { class: "id" })),
    message.author && userText(message.author),
    message.time?.slice(0, 10),
    message.role && `role: ${message.role}`,
    message.basis === "context" && "topic from its thread",
    message.basis === "unlike" && "its thread fits no topic",
    message.probability < 0.995 && `topic probability ${percent(message.probability, 0)}`,
  ];
  return html("p", { class: "facts" }, more, facts.filter(Boolean).map((fact) => html("span", {}, fact)));
}

function parentQuote(parent) {
  const text =
    parent.text === undefined
      ? html("p", { class: "text absent" }, "(id ", userText(parent.id), ", whose text stands elsewhere in this topic)")
      : messageText(oneLine(parent.text));
  return html("div", { class: "parent", title: `Parent, id ${parent.id}` }, chip(parent.topic), text);
}

export function example(message, pattern, ...more) {
  return html(
    "li",
    { class: "example" },
    message.parent && parentQuote(message.parent),
    html(
      "div",
      { class: message.parent ? "quoted reply" : "quoted" },
      chip(message.topic),
      html("div", {}, messageText(message.text, pattern), messageFacts(message, ...more)),
    ),
  );
}
