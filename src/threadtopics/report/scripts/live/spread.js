// How the matches spread over time and over the topics. Each bar narrows them to its messages.

import { viewed } from "../address.js";
import { button, byId, html, numberTable, show, showInSteps, svg, userText } from "../dom.js";
import { count, percent, whole } from "../format.js";
import { at, smallBar } from "../parts/charts.js";
import { chip, colour, opener, topicName } from "../parts/labels.js";
import { topicById } from "../source.js";
import { narrow } from "./filters.js";

const HEIGHT = 64;

function timeline(periods, total) {
  const most = Math.max(1, ...periods.map(({ messages }) => messages));
  const slot = 1 / Math.max(periods.length, 1);
  const bars = periods.map(({ period, since, until, messages }, index) => {
    const height = messages && Math.max(1.5, (HEIGHT * messages) / most);
    const tip = `${period}: ${count(messages, "message")}`;
    return [
      svg("rect", { class: "bar", x: at((index + 0.1) * slot), width: at(0.8 * slot), y: HEIGHT - height, height }),
      svg("rect", { class: "column", x: at(index * slot), width: at(slot), height: HEIGHT, "data-tip": tip, onclick: () => narrow({ since, until }) }),
    ];
  });
  const label = (side, x, { period }) => svg("text", { class: `tick ${side}`, x, y: HEIGHT + 14 }, period);
  const axis = svg("line", { class: "axis", x1: 0, x2: "100%", y1: HEIGHT, y2: HEIGHT });
  const ends = periods[1] ? [label("start", 0, periods[0]), label("end", "100%", periods.at(-1))] : label("middle", "50%", periods[0]);
  const outside = total - periods.reduce((sum, { messages }) => sum + messages, 0);
  const rows = periods
    .filter(({ messages }) => messages)
    .map(({ period, since, until, messages }) => [button(period, () => narrow({ since, until }), { class: "link" }), whole(messages)]);
  return [
    html("h3", {}, "Over time ", html("small", {}, `tallest bar ${whole(most)}`)),
    svg("svg", { class: "timeline", height: HEIGHT + 18, role: "img", "aria-label": "Matches over time" }, axis, bars, ends),
    outside > 0 && html("p", { class: "note" }, `Not drawn: ${count(outside, "message")} with no date or a stray one.`),
    numberTable(["From", "Messages"], rows),
  ];
}

function byTopic(counts) {
  const list = html("ol", { class: "by-topic" });
  const row = ([id, messages]) => {
    const tip = id !== null && `${percent(messages / topicById(id).messages)} of this topic’s messages`;
    const parts = [
      chip(id),
      id === null ? html("span", {}, "no topic") : topicName(id),
      html("span", { class: "number" }, whole(messages)),
      smallBar(messages / counts[0][1], 4, { rx: 2 }),
    ];
    const choose = () => {
      narrow(id === null ? { where: "topic=" } : { topic: id });
      byId("matches-title").focus({ preventScroll: true });
    };
    return html("li", { class: colour(id) }, button(parts, choose, { "data-tip": tip }));
  };
  const known = counts.filter(([id]) => id === null || topicById(id));
  const more = showInSteps(list, known, matchMedia("(min-width: 901px)").matches ? 12 : 4, row);
  return [html("h3", {}, "By topic"), list, more];
}

function aboutTopic({ id, words }) {
  const search = (word) => button(userText(word), () => narrow({ search: word.includes(" ") ? `"${word}"` : word }), { class: "word" });
  return [
    html("h3", {}, "Search for one of its words"),
    html("p", { class: "word-choices" }, words.map(search)),
    html("a", { class: "note", ...opener(id) }, "Open this topic to name or edit it"),
  ];
}

export function showSpread({ total, overTime, byTopic: counts }) {
  const topic = viewed("topic") && topicById(Number(viewed("topic")));
  const parts = [overTime.length > 0 && timeline(overTime, total), byTopic(counts), topic && aboutTopic(topic)];
  show(byId("spread"), total > 0 && parts.filter(Boolean).map((part) => html("div", {}, part)));
}
