// Chart parts. Positions across are percentages, so a chart fits any width without redrawing.

import { svg } from "../dom.js";
import { percent } from "../format.js";
import { markLeadsTo } from "./leads.js";

export function at(fraction) {
  return `${(100 * fraction).toFixed(2)}%`;
}

// The least round share that is at least `largest`, and whose half is round too.
export function roundTop(largest) {
  const tops = [0.002, 0.004, 0.01, 0.02, 0.04, 0.06, 0.1, 0.16, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8];
  return tops.find((top) => top >= largest) ?? 1;
}

export function tick(share) {
  return percent(share).replace(".0", "");
}

// A bar that fills this fraction of the width.
export function smallBar(fraction, height, attributes = {}) {
  return svg("svg", { height, "aria-hidden": "true" }, svg("rect", { width: at(fraction), height, ...attributes }));
}

// A line with end caps across an interval, given as fractions of the width.
export function whisker(low, high, y) {
  const cap = (end) => svg("line", { x1: at(end), x2: at(end), y1: y - 3.5, y2: y + 3.5 });
  const line = svg("line", { x1: at(low), x2: at(high), y1: y, y2: y });
  return svg("g", { class: "whisker" }, line, cap(low), cap(high));
}

const SHAPES = {
  circle: "M-5,0a5,5 0 1,0 10,0a5,5 0 1,0 -10,0",
  diamond: "M0,-5.5L5.5,0L0,5.5L-5.5,0Z",
  cross: "M-4,-4L4,4M4,-4L-4,4",
};

export function marker(shape, x, y) {
  return svg("svg", { x, y }, svg("path", { class: shape, d: SHAPES[shape] }));
}

// The runs of estimates that pass the test, as [index, value, low, high]. A lone one is widened.
function stretches(series, test) {
  const found = [[]];
  series.forEach((value, index) => (test(value) ? found.at(-1).push([index, ...value]) : found.push([])));
  const widened = ([index, ...value]) => [[index - 0.25, ...value], [index + 0.25, ...value]];
  return found.filter((steps) => steps.length).map((steps) => (steps[1] ? steps : widened(steps[0])));
}

// Estimates along an axis, as a line in its band. It is dotted where there is no interval, and
// broken at a null.
export function lineInBand(series, top, height) {
  const along = (steps, part) =>
    steps.map((step) => `${step[0] + 0.5},${(1 - step[part] / top).toFixed(4)}`);
  const line = (className) => (steps) =>
    svg("polyline", { class: className, points: along(steps, 1).join(" ") });
  const band = (steps) =>
    svg("polygon", { class: "band", points: [...along(steps, 3), ...along(steps, 2).reverse()].join(" ") });
  const solid = stretches(series, (value) => value && value[1] !== null);
  const hasThin = series.some((value) => value?.[1] === null);
  // What passes `top` runs off the chart. The margin keeps a line along an edge whole.
  const box = { viewBox: `0 -0.02 ${series.length} 1.04`, y: -0.02 * height, height: 1.04 * height };
  return svg(
    "svg",
    { ...box, class: "clipped", width: "100%", preserveAspectRatio: "none" },
    solid.map(band),
    hasThin && stretches(series, Boolean).map(line("line thin")),
    solid.map(line("line")),
  );
}

// Rules and labels for shares from 0 to `top`.
export function grid(top, height, steps = 2) {
  return Array.from({ length: steps + 1 }, (_, step) => {
    const y = height * (1 - step / steps);
    return [
      svg("line", { class: step ? "rule" : "axis", x1: 0, x2: "100%", y1: y, y2: y }),
      svg("text", { class: "tick end", x: -6, y: y + 4 }, tick((top * step) / steps)),
    ];
  });
}

// An invisible column for each step along the axis, which shows its tip and leads to the messages
// of its filter.
export function tipColumns(tips, height, filters) {
  const width = at(1 / tips.length);
  return tips.map((tip, index) =>
    markLeadsTo(filters[index], svg("rect", { class: "column", x: at(index / tips.length), width, height, "data-tip": tip })),
  );
}
