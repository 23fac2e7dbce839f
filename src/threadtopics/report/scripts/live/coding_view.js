// Coding a random sample by keyboard. The coder never sees the model's topic, and cannot skip.

import { onView } from "../address.js";
import { all, button, byId, html, show, userText } from "../dom.js";
import { count, whole } from "../format.js";
import { chip } from "../parts/labels.js";
import { messageText } from "../parts/quote.js";
import { plain } from "../words.js";
import { act, reloadSaying } from "./live_edits.js";
import { loader } from "./server.js";

const view = byId("coding");
const field = byId("code");
const CODER = "threadtopics coder";
let coder = sessionStorage.getItem(CODER) ?? "";
let waiting = null;
// The ids of the messages that were coded since the page was loaded.
const coded = [];
let isSaving = false;

async function save(id, code) {
  if (isSaving) return;
  isSaving = true;
  const isDone = await act({ action: "record_code", id, code, coder });
  if (isDone && code === null) coded.pop();
  else if (isDone) coded.push(id);
  await next();
  isSaving = false;
}

function takeBack() {
  if (coded.length) save(coded.at(-1), null);
}

// Those that the typed number or letters may mean, the likeliest first.
function offered() {
  const typed = plain(field.value.trim());
  const tests = [
    ({ value }) => String(value) === typed,
    ({ value }) => String(value).startsWith(typed),
    ({ name }) => plain(name).startsWith(typed),
    ({ name }) => plain(name).includes(typed),
    ({ about }) => plain(about).includes(typed),
  ];
  return [...new Set(tests.flatMap((test) => waiting.choices.filter(test)))];
}

function mark(chosen) {
  for (const option of all("#codes button")) option.ariaCurrent = option === chosen;
  chosen?.scrollIntoView({ block: "nearest" });
}

function showChoices() {
  const choice = ({ value, name, about }) => {
    const key = typeof value === "number" ? chip(value) : html("span", { class: "chip no-topic" }, value[0]);
    const parts = [key, userText(name), html("small", { dir: "auto" }, about)];
    return html("li", {}, button(parts, () => save(waiting.messages[0].id, value), { tabindex: -1 }));
  };
  show(byId("codes"), offered().map(choice)).scrollTo(0, 0);
  mark(field.value.trim() ? byId("codes").querySelector("button") : null);
}

function onKey(event) {
  const options = all("#codes button");
  const place = options.findIndex((option) => option.ariaCurrent === "true");
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (by) mark(options.at(place < 0 ? Math.min(by, 0) : (place + by) % options.length));
  else if (event.key === "Enter" && !event.isComposing) options[place]?.click();
  else if (event.key === "z" && (event.ctrlKey || event.metaKey)) takeBack();
  else return;
  event.preventDefault();
}

function inContext({ text, ancestors, left_out: leftOut }) {
  const gap = leftOut > 0 && html("li", { class: "note" }, `${count(leftOut, "message")} left out`);
  const above = ancestors.map((each, index) => [html("li", {}, messageText(each)), index === 0 && gap]);
  return [
    ancestors.length > 0 && [html("h3", {}, "What it answers"), html("ol", { class: "ancestors" }, above)],
    html("h3", {}, "The message to code"),
    html("div", { class: "to-code" }, messageText(text)),
  ];
}

function draw(answer) {
  waiting = answer;
  const { messages: [message], done, total } = answer;
  show(byId("coded"), total > 0 && [userText(coder), ` has coded ${whole(done)} of ${count(total, "message")}.`]);
  Object.assign(byId("coding-progress"), { max: total || 1, value: done, hidden: !total });
  byId("take-back").hidden = !coded.length;
  byId("coding-status").hidden = false;
  byId("draw-sample").hidden = Boolean(message);
  byId("coding-done").hidden = !total;
  byId("coding-task").hidden = !message;
  if (!message) return byId("sample-size").focus();
  show(byId("coding-message"), inContext(message));
  view.querySelector(".ancestors")?.scrollTo(0, 1e9);
  field.value = "";
  showChoices();
  if (matchMedia("(pointer: fine)").matches) field.focus({ preventScroll: true });
  scrollTo(0, 0);
}

const load = loader(view, draw, ({ message }) => show(byId("coded"), message));

function next() {
  byId("coder-form").hidden = coder !== "";
  return coder ? load("coding", { coder }) : byId("coder").focus();
}

function onSubmit(id, submit) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
}

function setCoder(name) {
  sessionStorage.setItem(CODER, (coder = name.trim()));
  for (const part of ["coding-status", "draw-sample", "coding-task"]) byId(part).hidden = true;
  coded.length = 0;
  next();
}

export function startCoding() {
  if (!field) return;
  onSubmit("coder-form", () => setCoder(byId("coder").value));
  onSubmit("draw-sample", () => act({ action: "draw_sample", n: byId("sample-size").valueAsNumber }, "Drawing a sample…").then(next));
  byId("change-coder").addEventListener("click", () => setCoder(""));
  byId("take-back").addEventListener("click", takeBack);
  view.addEventListener("focus", () => all("input", view).find((input) => input.checkVisibility())?.focus({ preventScroll: true }));
  field.addEventListener("input", showChoices);
  field.addEventListener("keydown", onKey);
  onView(["at"], () => {
    if (!view.hidden) next();
    else if (coded.length) reloadSaying("Your codes are kept in the run, and the figures now use them.");
  });
}
