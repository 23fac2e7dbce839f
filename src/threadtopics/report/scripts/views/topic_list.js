// The opening list. It is complete without scripts; this folds, filters and reweights it.

import { onView } from "../address.js";
import { byId, html, show, svg } from "../dom.js";
import { interval, percent } from "../format.js";
import { at } from "../parts/charts.js";
import { topicLink } from "../parts/labels.js";
import { leadsTo } from "../parts/leads.js";
import { levelOf, numberOf, run, themes, topics } from "../source.js";
import { weight } from "../weight.js";

const FIRST_ROWS = 30;
const MEMBERS_LISTED = 12;
let isFolded = topics.length > FIRST_ROWS + 10;

// Shows only these topics, or with null the whole list.
export function filterTopics(matching) {
  topics.forEach((topic, index) => {
    topic.row.hidden = matching !== null && !matching.has(topic.id);
    topic.row.classList.toggle("folded", !matching && isFolded && index >= FIRST_ROWS);
  });
  byId("all-topics").hidden = matching !== null || !isFolded;
}

function reweigh(listed) {
  const shares = listed[0].figures.shares[weight()];
  const top = Math.max(...shares.map(([share, , high]) => high ?? share)) || 1;
  for (const { row, place } of listed) {
    const [share, low, high] = shares[place];
    show(
      row.querySelector("svg"),
      svg("rect", { width: at(share / top), y: 2, height: 14 }),
      low !== null && svg("line", { class: "whisker", x1: at(low / top), x2: at(high / top), y1: 9, y2: 9 }),
    );
    row.querySelector(".share b").textContent = percent(share);
    row.querySelector(".share small").textContent = interval(shares[place]);
  }
}

function linkBar({ id, row }) {
  const link = leadsTo({ topic: id }, row.querySelector("svg"));
  link.dataset.tip = link.ariaLabel = `Read the messages of ${levelOf(id)} ${numberOf(id)}`;
  row.append(link);
}

export function startTopicList() {
  if (run.live) [...topics, ...themes].forEach(linkBar);
  for (const { row, members } of themes) {
    const more = members.length > MEMBERS_LISTED && html("small", {}, `and ${members.length - MEMBERS_LISTED} more`);
    show(row.querySelector(".members"), members.slice(0, MEMBERS_LISTED).map(topicLink), more);
  }
  onView(["weight"], () => [topics, themes].filter(({ length }) => length).forEach(reweigh));
  filterTopics(null);
  byId("all-topics").addEventListener("click", () => {
    isFolded = false;
    filterTopics(null);
    topics[FIRST_ROWS].row.querySelector("a").focus();
  });
}
