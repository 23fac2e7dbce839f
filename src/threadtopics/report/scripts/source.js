// The data that the page holds: the embedded JSON, and the names and words in the topic list.

import { all, byId } from "./dom.js";
import { plain, wordPattern } from "./words.js";

export const run = JSON.parse(byId("run").textContent);

// A theme's id is its number after a T, so that a theme can stand wherever a topic can.
export function isTheme(id) {
  return typeof id === "string";
}

export function levelOf(id) {
  return isTheme(id) ? "theme" : "topic";
}

export function numberOf(id) {
  return isTheme(id) ? Number(id.slice(1)) : id;
}

// An id that was written into an attribute or the address.
export function idFrom(text) {
  return /^T/.test(text) ? text : Number(text);
}

if (run.themes) {
  const { time, groups, replies } = run.themes;
  for (const entry of [...(time?.topics ?? []), ...(groups?.topics ?? [])]) entry.id = `T${entry.id}`;
  for (const move of replies ? [...replies.moves, ...replies.stays] : []) move.splice(0, 2, `T${move[0]}`, `T${move[1]}`);
}

// `figures` are those of its level, and `place` indexes their lists that follow the ids.
function listed(row, figures) {
  const id = Number(row.dataset.topic);
  return {
    id,
    row,
    figures,
    place: figures.ids.indexOf(id),
    messages: Number(row.dataset.messages),
    name: row.querySelector("[data-name-of]").textContent,
    spread: row.querySelector(".spread").textContent,
    words: row.querySelector(".words")?.textContent.split(", ").filter(Boolean),
  };
}

// Largest first, as listed.
export const topics = all(".topic-row").map((row) => listed(row, run));
export const themes = all(".theme-row")
  .map((row) => listed(row, run.themes))
  .map((theme) => ({ ...theme, id: `T${theme.id}`, members: run.themes.members[theme.place] }));

const topicsById = new Map([...topics, ...themes].map((topic) => [topic.id, topic]));
for (const { id, members } of themes) for (const member of members) topicsById.get(member).theme = id;

export function topicById(id) {
  return topicsById.get(id);
}

// The lists `typical` and `random`.
export function examplesOf({ place }) {
  return run.examples[place];
}

export const conversations = run.conversations;

let quoted;
let vocabulary;

function quotedMessages() {
  const messages = [
    ...conversations.flatMap((conversation) => conversation.messages),
    ...run.examples.flatMap(({ typical, random }) => [...typical, ...random]),
  ];
  const distinct = new Map(messages.map((message) => [message.id + message.text.slice(0, 20), message]));
  return [...distinct.values()].map((message) => [message, plain(message.text)]);
}

const otherForms = new Map(run.wordForms);

// A counted word, and the other forms that the model reads as that word.
export function formsOf(word) {
  return [word, ...(otherForms.get(word) ?? [])];
}

function wordsWithAForm(test) {
  vocabulary ??= Object.keys(run.wordUses).map((word) => [word, formsOf(word).map(plain)]);
  return vocabulary.filter(([, forms]) => forms.some(test)).map(([word]) => word);
}

// The counted words that a typed one may mean, such as "cafe" and "café".
export function wordsMeant(typed) {
  const wanted = plain(typed);
  return wordsWithAForm((form) => form === wanted);
}

// The messages within reach that have all of these words, in any form.
export function messagesWith(words) {
  const patterns = words.map((word) => wordPattern([word, ...wordsMeant(word).flatMap(formsOf)].map(plain)));
  quoted ??= quotedMessages();
  return quoted.filter(([, text]) => patterns.every((pattern) => pattern.test(text))).map(([message]) => message);
}

// The counted words that start so, commonest first.
export function wordsStarting(start) {
  const wanted = plain(start);
  return wordsWithAForm((form) => form.startsWith(wanted));
}

// How many of all the run's messages use a counted word, and [id, messages] for its topics.
export function usesOf(word) {
  const [messages, ...byTopic] = run.wordUses[word].trim().split(" ");
  return { messages: Number(messages), byTopic: byTopic.map((pair) => pair.split(":").map(Number)) };
}
