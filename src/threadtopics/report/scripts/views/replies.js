// Drift by depth, and which topics lead to which. Each is counted in three ways.

import { go, onView, viewed } from "../address.js";
import { all, byId, html, numberTable, show, showInSteps, svg } from "../dom.js";
import { count, estimate, percent, whole } from "../format.js";
import { figures, level, subjects } from "../level.js";
import { at, grid, lineInBand, marker, roundTop, tick, tipColumns, whisker } from "../parts/charts.js";
import { topicLink, topicOption } from "../parts/labels.js";
import { leadsTo } from "../parts/leads.js";
import { idFrom, run } from "../source.js";

const WAYS = [
  { kind: "model", name: "Model", shape: "circle" },
  { kind: "own", name: "Own words", shape: "diamond" },
  { kind: "shuffled", name: "Shuffled", shape: "cross" },
];

function key({ kind, shape }) {
  return svg("svg", { class: `key ${kind}`, "aria-hidden": "true" }, marker(shape, 7, 7));
}

function inWords(estimates) {
  return WAYS.map(({ name }, way) => `${name}: ${estimate(estimates[way])}`).join("\n");
}

// Where to name lines that start at these heights: just above each, or else under the one before.
function apart(heights) {
  const placed = [];
  let lowest = -Infinity;
  for (const [way, y] of [...heights.entries()].sort((a, b) => a[1] - b[1])) {
    placed[way] = y - lowest > 30 ? y - 11 : Math.max(y + 22, lowest + 15);
    lowest = Math.max(y, placed[way]);
  }
  return placed;
}

function drift(depths) {
  const height = 260;
  const across = (index) => at((index + 0.5) / depths.length);
  const labelHeights = apart(depths[0][2].map((value) => height * (1 - (value?.[0] ?? 0))));
  const lines = WAYS.map(({ kind, name, shape }, way) => {
    const series = depths.map(([, , estimates]) => estimates[way]);
    const marks = series.map((value, index) => value && marker(shape, across(index), height * (1 - value[0])));
    const label = series[0] && svg("text", { class: "series", x: across(-0.3), y: labelHeights[way] }, name);
    return svg("g", { class: kind }, lineInBand(series, 1, height), marks, label);
  });
  const labels = depths.map(([depth], index) =>
    svg("text", { class: "tick middle", x: across(index), y: height + 16 }, depth),
  );
  const tips = depths.map(
    ([depth, replies, estimates]) => `Depth ${depth}: ${count(replies, "reply", "replies")}\n${inWords(estimates)}`,
  );
  const rows = depths.map(([depth, , estimates]) => [depth, ...estimates.map(estimate)]);
  return [
    svg(
      "svg",
      { class: "plot", height: height + 38, role: "img", "aria-label": "Replies on topic, by depth" },
      grid(1, height, 4),
      lines,
      labels,
      svg("text", { class: "tick middle", x: "50%", y: height + 34 }, "Depth of the reply"),
      tipColumns(tips, height, depths.map(([depth]) => ({ depth }))),
    ),
    numberTable(["Depth", ...WAYS.map(({ name }) => name)], rows),
  ];
}

function moveRow([from, to, replies, estimates], top) {
  const marks = WAYS.map(({ kind, shape }, way) => {
    if (!estimates[way]) return null;
    const [share, low, high] = estimates[way];
    const y = 8 + 11 * way;
    const range = low !== null && whisker(low / top, Math.min(high / top, 1), y);
    return svg("g", { class: kind }, range, marker(shape, at(share / top), y));
  });
  const destination = from !== to && html("div", { class: "to" }, topicLink(to), html("small", {}, `×${whole(replies)}`));
  const tip = `${count(replies, "reply", "replies")}\n${inWords(estimates)}`;
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, topicLink(from), destination),
    html("td", { class: "dots" }, leadsTo({ parent_topic: from, topic: to }, svg("svg", { height: 38, role: "img", "aria-label": tip, "data-tip": tip }, marks))),
    estimates.map((value) => html("td", { class: "number" }, value ? percent(value[0]) : "–")),
  );
}

function movesTable(moves) {
  if (!moves.length) return html("p", { class: "missing" }, `No reply has another ${level()} than its parent.`);
  const step = 8;
  const top = roundTop(Math.max(...moves.flatMap(([, , , estimates]) => estimates.map((value) => value?.[0] ?? 0))));
  const head = html(
    "tr",
    {},
    html("td"),
    html("td", { class: "dots" }, html("div", {}, html("span", {}, "0"), html("span", {}, tick(top)))),
    WAYS.map((way) => html("th", { scope: "col", class: "number" }, key(way), way.name)),
  );
  const body = html("tbody");
  const more = showInSteps(body, moves, step, (move) => moveRow(move, top));
  return [html("table", { class: "moves" }, html("thead", {}, head), body), more];
}

function chosenMoves(choice) {
  const { stays, moves, commonest } = figures().replies;
  byId("moves-caption").hidden = choice === "stays";
  byId("stays-caption").hidden = choice !== "stays";
  if (choice === "stays") return stays;
  return choice === "changes" ? moves.slice(0, commonest) : moves.filter(([from]) => from === idFrom(choice));
}

export function startReplies() {
  if (!run.replies) return;
  for (const term of all("[data-marker]")) term.prepend(key(WAYS[term.dataset.marker]));
  const choice = byId("moves-from");
  choice.addEventListener("change", () => go({ replies: choice.selectedIndex ? choice.value : "" }));
  onView(["level"], () => {
    const { depths, moves } = figures().replies;
    show(byId("drift"), drift(depths));
    const left = new Set(moves.map(([from]) => from));
    show(choice.querySelector("optgroup"), subjects().filter(({ id }) => left.has(id)).map(({ id }) => topicOption(id)));
  });
  onView(["level", "replies"], () => {
    choice.selectedIndex = Math.max([...choice.options].findIndex(({ value }) => value === viewed("replies")), 0);
    show(byId("moves"), movesTable(chosenMoves(choice.value)));
  });
}
