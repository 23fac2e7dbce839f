// The panel that opens over the page for a topic, so that readers keep their place.

import { hasConversation, listConversations } from "./conversations.js";
import { button, byId, html, show } from "./dom.js";
import { onEdit } from "./edits.js";
import { topicById, topics } from "./run.js";
import { refreshEditor, topicView } from "./topic_view.js";

const panel = byId("panel");
const tray = byId("tray");
let current = null;

function step(by) {
  open(topics[(topics.indexOf(current) + by + topics.length) % topics.length]);
}

function toConversations() {
  panel.close();
  listConversations(current.id);
  byId("conversations").scrollIntoView({ behavior: "instant" });
  byId("thread-topic").focus({ preventScroll: true });
}

const bar = html(
  "div",
  { class: "panel-bar" },
  button("← Previous", () => step(-1), { disabled: topics.length < 2 }),
  button("Next →", () => step(1), { disabled: topics.length < 2 }),
  button("Close", () => panel.close(), { class: "close" }),
);
const body = html("div", { class: "panel-body" });

function open(topic) {
  current = topic;
  const toThreads = button("See it in conversations", toConversations, { class: "link" });
  show(body, topicView(topic, hasConversation(topic.id) && toThreads));
  refreshEditor(topic.id);
  // Everything outside an open dialog is inert, so the tray comes along.
  panel.append(tray);
  const isStepping = panel.open && bar.contains(document.activeElement);
  if (!panel.open) panel.showModal();
  body.scrollTo(0, 0);
  if (!isStepping) byId("panel-title").focus();
}

function openFromAddress() {
  const topic = topicById(Number(location.hash.match(/^#topic-(\d+)$/)?.[1]));
  if (topic) open(topic);
}

export function startPanel() {
  panel.append(bar, body);
  addEventListener("click", (event) => {
    const link = event.target.closest("[data-opens]");
    if (event.target === panel) panel.close();
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    open(topicById(Number(link.dataset.opens)));
  });
  panel.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.altKey && !event.target.matches("input, select")) step(by);
  });
  panel.addEventListener("close", () => panel.open || document.body.append(tray));
  onEdit(() => panel.open && refreshEditor(current.id));
  addEventListener("hashchange", openFromAddress);
  openFromAddress();
}
