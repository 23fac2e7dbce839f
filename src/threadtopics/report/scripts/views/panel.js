// The panel that opens over the page for a topic or a theme, so that readers keep their place.

import { go, onView, viewed } from "../address.js";
import { button, byId, html, show } from "../dom.js";
import { onEdit } from "../editing/edits.js";
import { placeOf } from "../parts/labels.js";
import { isTheme, themes, topicById, topics } from "../source.js";
import { hasConversation } from "./conversations.js";
import { themeView } from "./theme_view.js";
import { refreshEditor, topicView } from "./topic_view.js";

const panel = byId("panel");
const tray = byId("tray");
let current = null;
// The section that the address named before the panel opened.
let beneath = "";

function step(by) {
  const listed = isTheme(current.id) ? themes : topics;
  const { id } = listed[(listed.indexOf(current) + by + listed.length) % listed.length];
  go({ at: placeOf(id) }, { replace: true });
}

function leave() {
  go({ at: beneath });
}

function toConversations() {
  go({ at: "conversations", with: current.id, thread: "" });
  byId("conversations").scrollIntoView();
  byId("thread-topic").focus({ preventScroll: true });
}

const bar = html(
  "div",
  { class: "panel-bar" },
  button("← Previous", () => step(-1), { disabled: topics.length < 2 }),
  button("Next →", () => step(1), { disabled: topics.length < 2 }),
  button("Close", leave, { class: "close" }),
);
const body = html("div", { class: "panel-body" });

function open(topic) {
  current = topic;
  const toThreads = button("See it in conversations", toConversations, { class: "link" });
  show(body, isTheme(topic.id) ? themeView(topic) : topicView(topic, hasConversation(topic.id) && toThreads));
  refreshEditor(topic.id);
  // Everything outside an open dialog is inert, so the tray comes along, one key before the title.
  bar.after(tray);
  const isStepping = panel.open && bar.contains(document.activeElement);
  if (!panel.open) panel.showModal();
  body.scrollTo(0, 0);
  if (!isStepping) byId("panel-title").focus();
}

// The browser gives the focus back to the link that opened the panel. If that was in the topic
// list, or there was none, it goes to the topic that was read last.
function close() {
  panel.close();
  document.querySelector("main").before(tray);
  if (!document.activeElement.closest("main a:not(.topic-row a), main button, main select")) {
    current.row.classList.remove("folded");
    current.row.querySelector("a").focus();
  }
  current = null;
}

function followAddress() {
  const [, level, number] = viewed("at").match(/^(topic|theme)-(\d+)$/) ?? [];
  const topic = topicById(level === "theme" ? `T${number}` : Number(number));
  if (topic) return open(topic);
  beneath = viewed("at");
  if (current) close();
}

export function startPanel() {
  panel.append(bar, body);
  panel.addEventListener("click", ({ target }) => target === panel && leave());
  panel.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.altKey && !event.metaKey && !event.target.matches("input, select")) step(by);
  });
  // Escape closes the dialog without us.
  panel.addEventListener("close", () => current && !panel.open && leave());
  onEdit(() => current && refreshEditor(current.id));
  onView(["at", "weight"], followAddress);
}
