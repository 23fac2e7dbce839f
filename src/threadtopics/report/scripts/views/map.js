// The topic map: a circle for each topic, near the topics most like it.

import { byId, show, svg } from "../dom.js";
import { nameOf, onEdit } from "../editing/edits.js";
import { count } from "../format.js";
import { colour, nodeNumber, opener } from "../parts/labels.js";
import { run, topicById } from "../source.js";

const LABEL_HEIGHT = 15;
// With more topics than this, a narrow screen scrolls the map instead of crowding it.
const MANY = 40;
const LEAST_WIDTH = 720;

function circles(width, height) {
  const points = run.likeness.map.map(([id, x, y]) => ({ ...topicById(id), x, y }));
  const total = points.reduce((sum, point) => sum + point.messages, 0) || 1;
  const margin = points.length > MANY ? 20 : Math.min(64, width / 7);
  const stretch = (axis, length) => {
    const values = points.map((point) => point[axis]);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const fraction = (value) => (most - least < 0.05 ? 0.5 : (value - least) / (most - least));
    return (point) => margin + fraction(point[axis]) * (length - 2 * margin);
  };
  const [across, down] = [stretch("x", width), stretch("y", height)];
  const ink = points.length > MANY ? 0.015 : 0.03;
  const radius = ({ messages }) => Math.sqrt((ink * width * height * messages) / total);
  return points
    .map((point) => ({ ...point, x: across(point), y: down(point), r: radius(point) }))
    .map((point) => ({ ...point, r: Math.max(10, Math.min(point.r, 44)) }))
    .sort((a, b) => b.messages - a.messages);
}

// Nudges circles off one another, so that every number can be read.
function spread(placed, width, height) {
  for (let round = 0; round < 30; round++) {
    for (const [index, a] of placed.entries()) {
      for (const b of placed.slice(index + 1)) {
        const [dx, dy] = [b.x - a.x || 0.1, b.y - a.y];
        const push = ((a.r + b.r + 3) / Math.hypot(dx, dy) - 1) / 2;
        if (push <= 0) continue;
        [a.x, a.y, b.x, b.y] = [a.x - dx * push, a.y - dy * push, b.x + dx * push, b.y + dy * push];
      }
      a.x = Math.max(a.r, Math.min(a.x, width - a.r));
      a.y = Math.max(a.r, Math.min(a.y, height - a.r));
    }
  }
  return placed;
}

function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

// Names the largest topics first: whole, or else by the first word, wherever there is room.
function labels(placed, width, height) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  const taken = placed.map(({ x, y, r }) => ({ left: x - r, right: x + r, top: y - r, bottom: y + r }));
  const isFree = (box) =>
    box.left > 0 && box.right < width && box.top > 0 && box.bottom < height &&
    !taken.some((other) => overlap(box, other));

  return placed.map(({ id, x, y, r }) => {
    const [firstWord] = nameOf(id).split(" / ");
    for (const text of placed.length > MANY ? [firstWord] : [nameOf(id), firstWord]) {
      const half = ruler.measureText(text).width / 2 + 3;
      const [beside, beyond] = [r + half + 1, r + LABEL_HEIGHT / 2 + 1];
      const inside = Math.max(half + 1, Math.min(x, width - half - 1));
      const centres = [[inside, y + beyond], [inside, y - beyond], [x + beside, y], [x - beside, y]];
      for (const [across, down] of centres) {
        const top = down - LABEL_HEIGHT / 2;
        const box = { left: across - half, right: across + half, top, bottom: top + LABEL_HEIGHT };
        if (!isFree(box)) continue;
        taken.push(box);
        return svg("text", { class: "map-label", x: across, y: down + 4 }, text);
      }
    }
    return null;
  });
}

function draw(placed, width, height) {
  const circleOf = new Map(placed.map((circle) => [circle.id, circle]));
  const link = (className) => ([first, second]) => {
    const [a, b] = [circleOf.get(first), circleOf.get(second)];
    return a && b && svg("line", { class: className, x1: a.x, y1: a.y, x2: b.x, y2: b.y });
  };
  const nearest = placed
    .map(({ id, place }) => [id, ...run.likeness.nearest[place][0]])
    .filter(([, , similarity]) => similarity > 0);
  // The tree beside the map has the same links, so the keyboard skips these.
  const nodes = placed.map(({ id, messages, x, y, r }) => {
    const tip = `${nameOf(id)}\nTopic ${id}, ${count(messages, "message")}`;
    const attributes = { ...opener(id), class: `node ${colour(id)}`, "data-tip": tip, "aria-label": tip, tabindex: -1 };
    return svg("a", attributes, svg("circle", { cx: x, cy: y, r }), nodeNumber(id, x, y));
  });
  const parts = [
    nearest.map(link("nearest")),
    run.likeness.pairs.map(link("duplicate")),
    nodes,
    labels(placed, width, height),
  ];
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}` }, parts);
  if (placed.length > MANY) picture.style.minWidth = `${LEAST_WIDTH}px`;
  show(byId("map"), picture);
}

export function startMap() {
  const size = run.likeness.map.length;
  const width = Math.max(byId("map").clientWidth, size > MANY ? LEAST_WIDTH : 300);
  const height = Math.min(260 + 14 * size, 760);
  const placed = spread(circles(width, height), width, height);
  draw(placed, width, height);
  onEdit(() => draw(placed, width, height));
}
