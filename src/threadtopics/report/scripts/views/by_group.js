// Shares by group, or each group's difference from a baseline: a shaded table of topics by groups.

import { bindChoice, go, onView, viewed } from "../address.js";
import { byId, html, show, showInSteps, userText } from "../dom.js";
import { count, differenceInterval, estimate, isClear, points } from "../format.js";
import { figures } from "../level.js";
import { topicLink } from "../parts/labels.js";
import { leadsTo } from "../parts/leads.js";
import { run } from "../source.js";
import { weight } from "../weight.js";

// The groups are the same at both levels.
const view = run.groups;

function shadedCell(main, small, strength, attributes) {
  const element = html("td", attributes, main, html("small", {}, small));
  element.style.setProperty("--strength", Math.sqrt(strength).toFixed(2));
  return element;
}

function shareCell(value, name, largest) {
  if (!value) return html("td", {}, "–");
  const [share, low, high] = value.map((part) => (100 * part).toFixed(1));
  const range = value[1] === null ? "no interval" : `${low}–${high}`;
  const attributes = { class: value[0] < 0.005 && "faint", "data-tip": `${name}: ${estimate(value)}` };
  return shadedCell(share, range, value[0] / largest, attributes);
}

function differenceCell(value, largest) {
  if (!value) return html("td", {}, "–");
  const [difference] = value;
  const className = isClear(value) ? `clear ${difference < 0 ? "less" : "greater"}` : "faint";
  const strength = isClear(value) ? Math.abs(difference) / largest : 0;
  return shadedCell(points(difference), differenceInterval(value), strength, { class: className });
}

function leadingTo({ id }) {
  return (cell, group) => show(cell, leadsTo({ topic: id, by: view.column, group: view.names[group] }, ...cell.childNodes));
}

// Fills the menu with the baselines on offer, of which the first is the default. Gives the chosen one.
function chooseBaseline() {
  const offered = (figures().groups.topics[0]?.change[weight()] ?? []).map(([group]) => group);
  const chosen = offered.find((group) => view.names[group] === viewed("baseline")) ?? offered[0];
  const option = (name, group) => offered.includes(group) && html("option", { value: name, selected: group === chosen }, name);
  show(byId("baseline"), view.names.map(option));
  return chosen;
}

function draw() {
  const baseline = chooseBaseline();
  const choice = byId("group-measure").querySelector("[value=differences]");
  choice.disabled = baseline === undefined;
  choice.checked = !choice.disabled && viewed("show") === "differences";
  byId("shares-caption").hidden = choice.checked;
  byId("group-measure").querySelector("[value=shares]").checked = !choice.checked;
  byId("differences-caption").hidden = byId("baseline-field").hidden = !choice.checked;
  byId("more-baselines").hidden = !choice.checked || byId("baseline").length === view.names.length;

  const valuesOf = ({ change, shares }) => (choice.checked ? new Map(change[weight()]).get(baseline) : shares[weight()]);
  const sizes = figures().groups.topics.flatMap(valuesOf).map((value) => Math.abs(value?.[0] ?? 0));
  const largest = Math.max(0.01, ...sizes);
  const cellOf = (value, group) => {
    if (!choice.checked) return shareCell(value, view.names[group], largest);
    return group === baseline ? html("td", { class: "faint" }, "baseline") : differenceCell(value, largest);
  };
  const heads = view.names.map((name, group) =>
    html("th", { scope: "col" }, userText(name), html("small", {}, count(view.threads[group], "thread"))),
  );
  const body = html("tbody");
  const more = showInSteps(body, figures().groups.topics, 25, (entry) =>
    html("tr", {}, html("th", { scope: "row" }, topicLink(entry.id)), valuesOf(entry).map(cellOf).map(leadingTo(entry))),
  );
  const table = html("table", { class: "heat" }, html("thead", {}, html("tr", {}, html("td"), heads)), body);
  table.style.setProperty("--groups", heads.length);
  show(byId("by-group"), html("div", { class: "scrolls" }, table), more);
}

export function startByGroup() {
  if (!byId("by-group")) return;
  bindChoice("show", "#group-measure");
  byId("baseline").addEventListener("change", ({ target }) => go({ baseline: target.value }));
  onView(["weight", "level", "show", "baseline"], draw);
}
