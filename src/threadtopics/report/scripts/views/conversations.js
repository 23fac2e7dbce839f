// The list of sampled conversations, and the choice among them.

import { bindChoice, go, onView, viewed } from "../address.js";
import { all, button, byId, html, show, svg, userText } from "../dom.js";
import { count, oneLine } from "../format.js";
import { at } from "../parts/charts.js";
import { colour, topicOption } from "../parts/labels.js";
import { leadsTo } from "../parts/leads.js";
import { conversations, run, topics } from "../source.js";
import { readingOrder, threadView } from "./thread.js";

const threads = conversations.map((conversation, number) => {
  const order = readingOrder(conversation);
  return { number, size: conversation.size, turns: conversation.turns, order, shifts: order.filter((node) => node.shifts).length };
});

function shareOf(id, { order }) {
  return order.filter((node) => node.topic === id).length / order.length;
}

export function hasConversation(id) {
  return threads.some((thread) => shareOf(id, thread) > 0);
}

function card(thread) {
  const { size, turns, order, shifts } = thread;
  const width = at(1 / order.length);
  const strip = order.map((node, index) =>
    svg("rect", { class: colour(node.topic), x: at(index / order.length), width, height: 5 }),
  );
  const changes = turns ? `${shifts < turns ? `${shifts} of ` : ""}${count(turns, "change")} of topic` : "no change of topic";
  const extent = `${order.length < size ? `${order.length} of ` : ""}${count(size, "message")}`;
  const parts = [
    userText(oneLine(order[0].text) || "(no text)", { class: "opening" }),
    svg("svg", { height: 5, "aria-hidden": "true" }, strip),
    html("small", {}, `${extent} · ${changes}`),
  ];
  return html("li", {}, button(parts, () => go({ thread: thread.number }), { value: thread.number }));
}

// Those of a fair size with a change or two best show how to read a tree.
function easiestFirst() {
  const misfit = ({ order, shifts }) =>
    shifts ? Math.abs(order.length - 20) + 3 * Math.abs(shifts - 2) : Number.MAX_VALUE;
  return threads.toSorted((a, b) => misfit(a) - misfit(b));
}

function list() {
  const chosen = byId("thread-topic").value;
  const share = (thread) => shareOf(Number(chosen), thread);
  const listed = chosen ? threads.filter(share).sort((a, b) => share(b) - share(a)) : easiestFirst();
  show(byId("thread-list"), listed.map(card)).scrollTo(0, 0);
}

function read() {
  const cards = all("#thread-list button");
  const chosen = cards.find(({ value }) => value === viewed("thread")) ?? cards[0];
  for (const other of cards) other.ariaPressed = other === chosen;
  const thread = threads[chosen.value];
  show(byId("thread"), threadView(thread), run.live && html("p", { class: "caption" }, leadsTo({ read: thread.order[0].id }, "Read the whole thread")));
}

export function startConversations() {
  if (!threads.length) return;
  const choice = byId("thread-topic");
  choice.append(...topics.map(({ id }) => id).filter(hasConversation).map(topicOption));
  bindChoice("with", "#thread-topic");
  onView(["with"], list);
  onView(["with", "thread"], read);
}
