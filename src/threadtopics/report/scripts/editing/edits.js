// The names, merges and moves chosen in the page. They change no figure until the command applies them.
// Only what the user did is kept: a name stays with the topic that it was typed for, and a merge
// is a pair. Groups are worked out from the pairs, so taking one back leaves nothing behind.

import { isTheme, numberOf, run, topicById, topics } from "../source.js";

// `names` are [id, name] and `moves` [id, theme], the latest first.
// `step` says what led to the state.
const NOTHING = { names: [], pairs: [], moves: [] };
const states = [NOTHING];
const listeners = [];

function state() {
  return states.at(-1);
}

function changed() {
  for (const listener of listeners) listener();
}

function change(parts, step) {
  states.push({ ...state(), ...parts, step });
  changed();
}

export function onEdit(listener) {
  listeners.push(listener);
}

// Rising ids. The first survives the merge.
export function groupOf(id) {
  const group = new Set([id]);
  for (const member of group) {
    for (const pair of state().pairs) if (pair.includes(member)) pair.forEach((other) => group.add(other));
  }
  return [...group].sort((a, b) => a - b);
}

function lastTyped(ids) {
  return state().names.find(([id]) => ids.includes(id))?.[1];
}

// The survivor of a merge takes the name last typed for any of its group.
export function nameOf(id) {
  const group = groupOf(id);
  return lastTyped(id === group[0] ? group : [id]) ?? topicById(id).name;
}

export function rename(id, typed) {
  const name = typed.trim().replace(/\s+/g, " ");
  const others = state().names.filter(([other]) => other !== id);
  // The keystrokes of one name are one step to undo.
  if (state().step === `name ${id}`) states.pop();
  change({ names: name ? [[id, name], ...others] : others }, `name ${id}`);
}

export function isPaired(first, second) {
  return state().pairs.some((pair) => pair.includes(first) && pair.includes(second));
}

export function merge(first, second) {
  if (!isPaired(first, second)) change({ pairs: [...state().pairs, [first, second]] });
}

// Takes back every merge that involves all of these topics.
export function separate(...ids) {
  change({ pairs: state().pairs.filter((pair) => !ids.every((id) => pair.includes(id))) });
}

// A merged topic is in the theme of the survivor. "new" is a theme of its own.
export function themeOf(id) {
  const [survivor] = groupOf(id);
  return state().moves.find(([moved]) => moved === survivor)?.[1] ?? topicById(survivor).theme;
}

export function move(id, theme) {
  change({ moves: [[groupOf(id)[0], theme], ...state().moves] });
}

export function discard() {
  change(NOTHING, "discard");
}

export function wasDiscarded() {
  return state().step === "discard";
}

// For a page whose edits go straight to the run: nothing is pending any more, and topics have
// these names. Gives the names that they had.
export function settle(names = {}) {
  const renamed = Object.keys(names).map((id) => topicById(Number(id)));
  const before = Object.fromEntries(renamed.map(({ id, name }) => [id, name]));
  for (const topic of renamed) topic.name = names[topic.id];
  states.length = 1;
  changed();
  return before;
}

export function undo() {
  if (states.length > 1) states.pop();
  changed();
}

// What `threadtopics edit` reads.
export function editFile() {
  const survivors = (ids) => [...new Set(ids.map((id) => groupOf(id)[0]))].sort((a, b) => a - b);
  const names = survivors(state().names.map(([id]) => id).filter((id) => !isTheme(id)))
    .map((id) => [id, nameOf(id)])
    .filter(([id, name]) => name !== topicById(id).name || groupOf(id).length > 1);
  return { model_id: run.modelId, merges: survivors(state().pairs.flat()).map(groupOf), names: Object.fromEntries(names), ...themeEdits() };
}

function themeEdits() {
  if (!run.themes) return {};
  const left = topics.filter(({ id }) => groupOf(id)[0] === id);
  let next = run.themes.nextId;
  const moves = left
    .filter(({ id, theme }) => themeOf(id) !== theme)
    .map(({ id }) => [id, themeOf(id) === "new" ? next++ : numberOf(themeOf(id))]);
  // A theme that loses all of its topics is gone.
  const inUse = new Set(left.map(({ id }) => themeOf(id)));
  const names = state().names.filter(([id, name]) => inUse.has(id) && name !== topicById(id).name);
  const edits = {};
  if (moves.length) edits.moves = Object.fromEntries(moves);
  if (names.length) edits.theme_names = Object.fromEntries(names.map(([id, name]) => [numberOf(id), name]));
  return edits;
}
