// The names and merges chosen in the page. They change no figure until the command applies them.

import { run, topicById } from "./run.js";

const names = new Map();
// Lists of rising ids. The first of each survives, and only it has an entry in `names`.
let groups = [];
const listeners = [];

function changed() {
  for (const listener of listeners) listener();
}

export function onEdit(listener) {
  listeners.push(listener);
}

export function groupOf(id) {
  return groups.find((group) => group.includes(id)) ?? [id];
}

export function nameOf(id) {
  return names.get(id) ?? topicById(id).name;
}

export function rename(id, typed) {
  const [survivor] = groupOf(id);
  const name = typed.trim().replace(/\s+/g, " ");
  if (name && name !== topicById(survivor).name) names.set(survivor, name);
  else names.delete(survivor);
  changed();
}

export function merge(first, second) {
  const group = [...new Set([...groupOf(first), ...groupOf(second)])].sort((a, b) => a - b);
  const name = group.map((id) => names.get(id)).find(Boolean);
  for (const id of group) names.delete(id);
  if (name) names.set(group[0], name);
  groups = [...groups.filter((other) => !group.includes(other[0])), group];
  changed();
}

export function separate(id) {
  groups = groups
    .map((group) => group.filter((member) => member !== id))
    .filter((group) => group.length > 1);
  changed();
}

export function discard() {
  names.clear();
  groups = [];
  changed();
}

// What `threadtopics edit` reads.
export function editFile() {
  return { model_id: run.modelId, merges: groups, names: Object.fromEntries(names) };
}
