// One message, whole and in its thread, beside the list of matches.

import { go, onView, viewed } from "../address.js";
import { all, button, byId, hasSelection, html, show, userText } from "../dom.js";
import { count, oneLine, whole } from "../format.js";
import { colour } from "../parts/labels.js";
import { leadsTo } from "../parts/leads.js";
import { messageText } from "../parts/quote.js";
import { run } from "../source.js";
import { readingOrder, threadView } from "../views/thread.js";
import { wordPattern } from "../words.js";
import { openMatch, stepThrough } from "./messages.js";
import { loader } from "./server.js";

const reader = byId("reader");
const body = byId("reader-body");

function close() {
  const opener = openMatch()?.querySelector(".opens");
  go({ read: "", start: "" });
  (opener ?? byId("matches-title")).focus();
}

function otherColumns(columns) {
  const row = ([name, value]) => {
    const leads = run.live.columns.includes(name) && !/^[[{]|…$/.test(value);
    return [html("dt", {}, userText(name)), html("dd", {}, leads ? leadsTo({ where: `${name}=${value}` }, userText(value)) : userText(value))];
  };
  return html("details", { class: "columns" }, html("summary", {}, "Its other columns"), html("dl", {}, columns.map(row)));
}

function distantParent({ id, text }) {
  return button(["↑ Answers ", userText(oneLine(text.slice(0, 200)) || "(no text)")], () => go({ read: id }, { replace: true }), { class: "link answers" });
}

function textOf({ found, columns }) {
  const pattern = wordPattern(found);
  return (node, index, order) => {
    const isChosen = node.id === viewed("read");
    const choose = () => go({ read: node.id }, { replace: true });
    const text = messageText(node.text.replace(/\n(?:[ \t\r]*\n){2,}/g, "\n\n"), pattern, wordPattern(node.telling));
    text.classList.add(colour(node.topic));
    if (!isChosen) text.addEventListener("click", () => hasSelection() || choose());
    return {
      text: [isChosen && node.above && node.above !== order[index - 1] && distantParent(node.above), text, node.isCut && button("Show all of it", choose, { class: "link" })],
      isChosen,
      below: isChosen && html("div", { class: "actions" }, leadsTo({ like: node.id }, "Find others like it"), otherColumns(columns)),
    };
  };
}

function otherParts({ size, start, stop, step }) {
  const from = (place) => () => go({ start: Math.max(place, 0) }, { replace: true });
  return stop - start < size && html(
    "p",
    { class: "note cut parts" },
    button("← Earlier", from(start - step), { class: "link", disabled: start === 0 }),
    `Messages ${whole(start + 1)} to ${whole(stop)}${start ? ", under those that they answer" : ""}`,
    button("Later →", from(stop), { class: "link", disabled: stop === size }),
  );
}

function draw(thread) {
  const { size, turns } = thread;
  const changes = html("small", {}, turns ? `${count(turns, "change")} of topic` : "no change of topic");
  show(byId("reader-title"), size > 1 ? [`A thread of ${count(size, "message")} `, changes] : "A message on its own");
  const hadFocus = body.contains(document.activeElement);
  show(body, threadView({ size, order: readingOrder(thread) }, { note: otherParts(thread), written: textOf(thread) }));
  if (hadFocus) byId("reader-title").focus();
  const [transcript, chosen, mark] = [".transcript", ".transcript [aria-current]", ".node[aria-current]"].map((part) => body.querySelector(part));
  if (!chosen) return;
  // Room is left above it for what it answers.
  transcript.scrollTop = chosen.offsetTop - transcript.clientHeight / 3;
  const tree = mark.closest(".reply-tree");
  const [inner, outer] = [mark, tree].map((part) => part.getBoundingClientRect());
  tree.scrollBy(inner.left - outer.left - outer.width / 2, inner.top - outer.top - outer.height / 2);
}

const load = loader(reader, draw, ({ message }) => {
  show(byId("reader-title"), "The thread cannot be shown");
  show(body, html("p", { class: "missing", role: "alert" }, message));
});

function follow() {
  const [id, wasHidden] = [viewed("read"), reader.hidden];
  reader.hidden = !id;
  if (!id) return show(body);
  load("thread", { id, start: viewed("start"), search: viewed("search") });
  if (wasHidden) byId("reader-title").focus({ preventScroll: true });
  openMatch()?.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  const isElsewhere = byId("messages").hidden || byId("panel").open || event.target.matches("input, select");
  if (isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
  const by = { j: 1, k: -1 }[event.key];
  if (by) stepThrough(by);
  else if (event.key === "Escape" && !reader.hidden) close();
}

export function startReader() {
  for (const step of all("[data-step]", reader)) step.addEventListener("click", () => stepThrough(Number(step.dataset.step)));
  byId("close-reader").addEventListener("click", close);
  addEventListener("keydown", onKey);
  onView(["read", "start", "search"], follow);
}
