// What a share counts: messages, threads or authors. Every switch on the page sets the one choice.

import { all } from "./dom.js";

let chosen = "message";
const listeners = [];

export function weight() {
  return chosen;
}

export function onWeight(listener) {
  listeners.push(listener);
}

export function startWeight() {
  const inputs = all(".weights input");
  for (const input of inputs) {
    input.addEventListener("change", () => {
      chosen = input.value;
      for (const other of inputs) other.checked = other.value === chosen;
      for (const noun of all(".counted")) noun.textContent = `${chosen}s`;
      for (const listener of listeners) listener();
    });
  }
}
