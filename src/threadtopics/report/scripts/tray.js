// The bar that counts the edits and saves them, and the marks that they leave on the page.

import { byId, html } from "./dom.js";
import { discard, editFile, groupOf, onEdit } from "./edits.js";
import { count } from "./format.js";
import { topics } from "./run.js";

let isSaved = true;

function save() {
  const file = new Blob([JSON.stringify(editFile(), null, 2), "\n"], { type: "application/json" });
  html("a", { href: URL.createObjectURL(file), download: "topic-edits.json" }).click();
  isSaved = true;
  byId("tray-command").hidden = false;
}

function update() {
  const { merges, names } = editFile();
  const parts = [[Object.keys(names).length, "name"], [merges.length, "merge"]]
    .filter(([number]) => number)
    .map(([number, noun]) => count(number, noun));
  isSaved = byId("tray").hidden = !parts.length;
  byId("tray-count").textContent = `${parts.join(" and ")} to apply`;
  byId("tray-command").hidden = true;

  for (const { id, row } of topics) {
    const others = groupOf(id).filter((member) => member !== id);
    row.querySelector(".pending")?.remove();
    if (!others.length) continue;
    const mark = html("span", { class: "tag pending" }, `to merge with ${others.join(", ")}`);
    row.querySelector("h3").append(mark);
  }
}

export function startTray() {
  onEdit(update);
  byId("save-edits").addEventListener("click", save);
  byId("discard-edits").addEventListener("click", discard);
  addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
}
