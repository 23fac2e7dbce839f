// The filters of the Messages view. They live in the address, under the names that the query has.

import { go, onView, viewed } from "../address.js";
import { all, button, byId, html, show, userText } from "../dom.js";
import { whole } from "../format.js";
import { chip, topicName, topicOption } from "../parts/labels.js";
import { numberOf, run, themes, topicById, topics } from "../source.js";
import { ask } from "./server.js";

const LISTS = ["topic", "theme", "role", "where"];
export const FILTERS = [
  ...LISTS, "search", "since", "until", "by", "group", "min_probability", "max_probability",
  "parent_topic", "parent_theme", "depth", "turns", "outcome", "like",
];

export function query(usualOrder = "random") {
  const given = FILTERS.filter((name) => viewed(name) && (name !== "by" || viewed("group")));
  const parts = given.map((name) => [name, LISTS.includes(name) ? [viewed(name)] : viewed(name)]);
  return JSON.stringify({ ...Object.fromEntries(parts), order: viewed("sort") || usualOrder });
}

export function narrow(changes, options) {
  go({ ...changes, at: "messages", page: "", read: "", start: "" }, options);
  scrollTo(0, 0);
}

function named(id) {
  return topicById(id) ? [chip(id), topicName(id)] : String(id);
}

const OUTCOMES = { unanswered: "went unanswered", long_dispute: "had a long dispute" };
const inPercent = (value) => `${Math.round(1e4 * value) / 100}%`;
const moment = (value) => value.slice(0, 16).replace("T", " ");
const IN_WORDS = {
  search: (value) => ["search: ", userText(value)],
  topic: (value) => named(Number(value)),
  theme: (value) => named(`T${value}`),
  role: (value) => `role: ${value}`,
  since: (value) => `from ${moment(value)}`,
  until: (value) => `to ${moment(value)}`,
  where: (value) => userText(value.replace("=", ": ")),
  group: (value) => [userText(viewed("by")), ": ", userText(value)],
  min_probability: (value) => `at least ${inPercent(value)} sure`,
  max_probability: (value) => `at most ${inPercent(value)} sure`,
  parent_topic: (value) => ["replying to ", named(Number(value))],
  parent_theme: (value) => ["replying to ", named(`T${value}`)],
  depth: (value) => `depth ${value}`,
  turns: () => "changing the topic",
  outcome: (value) => `opening a thread that ${OUTCOMES[value] ?? value}`,
  like: () => "like one message",
};

function showChosen() {
  const chosen = Object.keys(IN_WORDS).filter(viewed);
  const remove = (names) => () => {
    narrow(Object.fromEntries(names.map((name) => [name, ""])));
    byId("matches-title").focus();
  };
  const cross = () => html("b", { role: "img", "aria-label": "(remove)" }, "×");
  show(
    byId("chosen"),
    chosen.map((name) => button([html("span", {}, IN_WORDS[name](viewed(name))), cross()], remove([name]), { class: "chosen" })),
    chosen.length > 1 && button("Clear all", remove(FILTERS), { class: "link" }),
  );
}

async function offerGroups() {
  const [menu, by] = [byId("filter-group"), viewed("by")];
  const groups = by ? await ask("groups", { by }).catch(() => []) : [];
  if (by !== viewed("by")) return;
  const option = ([name, size]) => html("option", { value: name }, `${name} (${whole(size)})`);
  show(menu, html("option", { value: "" }, "Choose one"), groups.map(option));
  menu.hidden = !by;
  menu.value = viewed("group");
}

// A probability is typed in percent, and a field for days shows the day of a moment.
function bind(control) {
  const { name, type } = control;
  const read = () => {
    if (type === "checkbox") return control.checked ? "true" : "";
    return type === "number" && control.value ? Math.round(100 * control.value) / 1e4 : control.value;
  };
  control.addEventListener("change", () => control.validity.valid && narrow({ [name]: read(), ...(name === "by" && { group: "" }) }));
  onView([name], () => {
    const value = viewed(name);
    if (type === "checkbox") control.checked = value !== "";
    else if (type === "number") control.value = value && Math.round(1e4 * value) / 100;
    else if (control.value !== value) control.value = type === "date" ? value.slice(0, 10) : value;
  });
}

export function startFilters() {
  byId("filter-topic").append(...topics.map(({ id }) => topicOption(id)));
  byId("filter-theme")?.append(...themes.map(({ id }) => html("option", { value: numberOf(id) }, topicOption(id).text)));
  byId("filter-by").append(...run.live.columns.map((name) => html("option", { value: name }, name)));
  all("#messages :is(select, input)[name]").forEach(bind);
  byId("filters").open = matchMedia("(min-width: 901px)").matches;
  onView(FILTERS, showChosen);
  onView(["by"], offerGroups);
  onView(["role"], () => byId("role-note")?.toggleAttribute("hidden", !viewed("role")));
}
