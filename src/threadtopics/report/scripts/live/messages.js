// The Messages view: every message of the run that meets the filters, a page at a time.

import { go, onView, viewed } from "../address.js";
import { all, button, byId, hasSelection, html, show, userText } from "../dom.js";
import { count, percent, whole } from "../format.js";
import { topicLink } from "../parts/labels.js";
import { example, messageText } from "../parts/quote.js";
import { formsOf, run, wordsMeant, wordsStarting } from "../source.js";
import { plain, wordPattern } from "../words.js";
import { FILTERS, narrow, query, startFilters } from "./filters.js";
import { loader, serverAddress } from "./server.js";
import { showSpread } from "./spread.js";

const view = byId("messages");
const MOST_SUGGESTIONS = 5;
const TYPING_PAUSE = 200;
let shown = { messages: [], page: 1, pages: 1 };
let asked = null;
// After a step past the end of a page, the place of the message to open on the next.
let toOpen = null;

function open(id, options) {
  go({ read: id, start: "" }, options);
}

// Opens the next match or the one before, turning the page if need be.
export function stepThrough(by) {
  const place = shown.messages.findIndex(({ id }) => id === viewed("read"));
  const next = shown.messages[place < 0 ? 0 : place + by];
  if (next) return open(next.id, { replace: viewed("read") !== "" });
  if (shown.page + by < 1 || shown.page + by > shown.pages) return;
  toOpen = by > 0 ? 0 : -1;
  go({ page: shown.page + by }, { replace: true });
}

function match(message, pattern) {
  const item = example(message, pattern);
  const topic = !viewed("topic") && html("span", { class: "topic-fact" }, topicLink(message.topic));
  const opener = html("span", {}, button("Read in its thread", () => open(message.id), { class: "link opens" }));
  // The reader has the id, which here would only be in the way.
  const [, ...facts] = item.querySelector(".facts").children;
  show(item.querySelector(".facts"), topic, facts, opener);
  item.dataset.id = message.id;
  item.addEventListener("click", ({ target }) => {
    if (!target.closest("a, button") && !hasSelection()) open(message.id);
  });
  return item;
}

export function openMatch() {
  return document.querySelector("#matches > [aria-current=true]");
}

function markOpen() {
  for (const item of all("#matches > li")) item.ariaCurrent = item.dataset.id === viewed("read");
  openMatch()?.scrollIntoView({ block: "nearest" });
}

// The search takes words as they are spelled, so it offers the last word's other forms.
function suggestions() {
  const [, before, word] = viewed("search").trim().match(/^(.*\s|)([\p{L}\p{N}\p{M}']+)$/u) ?? [];
  if (!word || (before.split('"').length - 1) % 2) return null;
  const typed = plain(viewed("search")).split(/\s+/);
  const isNew = (other) => !typed.includes(plain(other));
  const meant = wordsMeant(word);
  const forms = [...new Set(meant.flatMap(formsOf))].filter(isNew).slice(0, 2 * MOST_SUGGESTIONS);
  const longer = wordsStarting(word).filter((other) => !meant.includes(other) && isNew(other)).slice(0, MOST_SUGGESTIONS);
  const choice = (label, words) => button(userText(label), () => narrow({ search: before + words }), { class: "link" });
  return [
    forms.length > 0 && html("span", {}, "Add its other forms: ", choice(forms.join(", "), [word, ...forms].join(" OR "))),
    longer.length > 0 && html("span", {}, "Longer words:", longer.map((other) => [" ", choice(other, other)])),
  ];
}

function pager({ page, pages }) {
  const turn = (by) => () => {
    go({ page: page + by === 1 ? "" : page + by });
    byId("matches-title").focus();
    scrollTo(0, 0);
  };
  return pages > 1 && [
    button("← Previous", turn(-1), { disabled: page === 1 }),
    html("span", { class: "note" }, `Page ${whole(page)} of ${whole(pages)}`),
    button("Next →", turn(1), { disabled: page === pages }),
  ];
}

function draw(answer) {
  shown = answer;
  const { total, like, messages, found } = answer;
  const share = total / run.live.messages;
  const part = total > 0 && share < 1 && `${share < 0.001 ? "under 0.1%" : percent(Math.min(share, 0.999))} of the run`;
  show(byId("matches-title"), total ? count(total, "message") : "No message matches", " ", html("small", {}, part));
  const aboutLike = total ? "Those that most resemble this message, the closest first:" : "None was found to resemble this message by its words:";
  show(byId("like"), like && [html("p", { class: "caption" }, aboutLike), messageText(like.text)]);
  show(byId("suggestions"), suggestions());
  const pattern = wordPattern(found);
  show(byId("matches"), messages.map((message) => match(message, pattern)));
  show(byId("pager"), pager(answer));
  showSpread(answer);
  byId("download").href = serverAddress("download", { query: query("input") });
  byId("download").hidden = !total;
  byId("no-matches").hidden = total > 0 || like !== null;
  byId("sort-field").hidden = !total || like !== null;
  if (toOpen !== null && total) open(messages.at(toOpen).id, { replace: true });
  toOpen = null;
  markOpen();
}

function fail({ message }) {
  draw({ total: 0, page: 1, pages: 1, like: null, messages: [], found: [], byTopic: [], overTime: [] });
  asked = null;
  byId("no-matches").hidden = true;
  show(byId("matches-title"), "The messages cannot be shown");
  show(byId("like"), html("p", { class: "missing", role: "alert" }, message));
}

const load = loader(view, draw, fail);

function refresh() {
  const wanted = { query: query(), page: viewed("page") };
  if (view.hidden || asked === JSON.stringify(wanted)) return;
  asked = JSON.stringify(wanted);
  load("messages", wanted);
}

function startSearchField() {
  const field = byId("search");
  let timer;
  // One search is one step for Back, however many keys it took.
  const search = () => narrow({ search: field.value }, { replace: viewed("at") === "messages" && viewed("search") !== "" });
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE);
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    clearTimeout(timer);
    search();
    byId("matches-title").focus();
  });
  onView(["search"], () => {
    if (field.value !== viewed("search")) field.value = viewed("search");
  });
}

export function startMessages() {
  startFilters();
  startSearchField();
  onView([...FILTERS, "at", "sort", "page"], refresh);
  onView(["read"], markOpen);
}
