// The bar that counts the edits and saves them, and the marks that they leave on the page.

import { byId, html } from "../dom.js";
import { count } from "../format.js";
import { topics } from "../source.js";
import { discard, editFile, groupOf, onEdit, undo, wasDiscarded } from "./edits.js";
import { download } from "./saving.js";

let isSaved = true;

function save() {
  byId("edit-command").textContent = download(editFile());
  isSaved = true;
  byId("tray-command").hidden = false;
}

function update() {
  const { merges, names, moves = {}, theme_names = {} } = editFile();
  const size = (edits) => Object.keys(edits).length;
  const parts = Object.entries({ name: size(names) + size(theme_names), merge: merges.length, move: size(moves) })
    .filter(([, number]) => number)
    .map(([noun, number]) => count(number, noun));
  isSaved = byId("save-edits").hidden = byId("discard-edits").hidden = !parts.length;
  byId("tray").hidden = !parts.length && !wasDiscarded();
  byId("tray-count").textContent = parts.length ? `${parts.join(" and ")} to apply` : "Your edits are discarded";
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
  byId("undo-edit").addEventListener("click", undo);
  byId("discard-edits").addEventListener("click", () => {
    discard();
    byId("undo-edit").focus();
  });
  addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
}
