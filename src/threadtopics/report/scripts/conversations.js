// The list of sampled conversations, and the choice among them.

import { at } from "./charts.js";
import { all, button, byId, html, show, svg, userText } from "./dom.js";
import { count } from "./format.js";
import { colour, topicOption } from "./labels.js";
import { run, topics } from "./run.js";
import { readingOrder, threadView } from "./thread.js";

const threads = run.conversations.map((conversation) => {
  const order = readingOrder(conversation);
  return { size: conversation.size, order, shifts: order.filter((node) => node.shifts).length };
});

function shareOf(id, { order }) {
  return order.filter((node) => node.topic === id).length / order.length;
}

export function hasConversation(id) {
  return threads.some((thread) => shareOf(id, thread) > 0);
}

function card(thread) {
  const { size, order, shifts } = thread;
  const width = at(1 / order.length);
  const strip = order.map((node, index) =>
    svg("rect", { class: colour(node.topic), x: at(index / order.length), width, height: 5 }),
  );
  const changes = shifts ? count(shifts, "change") : "no change";
  const extent = `${order.length < size ? `${order.length} of ` : ""}${count(size, "message")}`;
  const parts = [
    userText(order[0].text || "(no text)", { class: "opening" }),
    svg("svg", { height: 5, "aria-hidden": "true" }, strip),
    html("small", {}, `${extent} · ${changes}`),
  ];
  const choice = button(parts, () => {
    for (const other of all("#thread-list button")) other.ariaPressed = other === choice;
    show(byId("thread"), threadView(thread));
  });
  return html("li", {}, choice);
}

function list(listed) {
  show(byId("thread-list"), listed.map(card));
  byId("thread-list").scrollTo(0, 0);
  byId("thread-list").querySelector("button").click();
}

// Those of a fair size with a change or two best show how to read a tree.
function easiestFirst() {
  const misfit = ({ order, shifts }) =>
    shifts ? Math.abs(order.length - 20) + 3 * Math.abs(shifts - 2) : Number.MAX_VALUE;
  return threads.toSorted((a, b) => misfit(a) - misfit(b));
}

export function listConversations(id) {
  byId("thread-topic").value = id ?? "";
  if (id === null) return list(easiestFirst());
  const holding = threads.filter((thread) => shareOf(id, thread) > 0);
  return list(holding.sort((a, b) => shareOf(id, b) - shareOf(id, a)));
}

export function startConversations() {
  if (!threads.length) return;
  const choice = byId("thread-topic");
  choice.append(...topics.map(({ id }) => id).filter(hasConversation).map(topicOption));
  choice.addEventListener("change", () => listConversations(choice.value ? Number(choice.value) : null));
  listConversations(null);
}
