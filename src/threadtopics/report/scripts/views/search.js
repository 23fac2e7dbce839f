// Search for whole words: how many messages of each topic use them, and the quotes that do.

import { go, onView, viewed } from "../address.js";
import { button, byId, html, show, showInSteps, userText } from "../dom.js";
import { nameOf } from "../editing/edits.js";
import { count } from "../format.js";
import { smallBar } from "../parts/charts.js";
import { colour, topicLink } from "../parts/labels.js";
import { messageFacts, messageText } from "../parts/quote.js";
import { formsOf, messagesWith, topics, usesOf, wordsMeant, wordsStarting } from "../source.js";
import { plain, wordPattern } from "../words.js";
import { filterTopics } from "./topic_list.js";

const MOST_SUGGESTIONS = 6;

function quotedWord(word) {
  return ["“", userText(word), "”"];
}

function withItsForms(word) {
  const others = formsOf(word).slice(1).map((form, index) => [index > 0 && ", ", quotedWord(form)]);
  return [quotedWord(word), others.length > 0 && [" (or ", others, ")"]];
}

function usesByTopic(word) {
  const { messages, byTopic } = usesOf(word);
  const rest = messages - byTopic.reduce((sum, [, number]) => sum + number, 0);
  const beyond = messages - messagesWith([word]).length;
  const list = html("ol");
  const more = showInSteps(list, byTopic, 8, ([id, number]) =>
    html(
      "li",
      { class: colour(id) },
      topicLink(id),
      smallBar(number / byTopic[0][1], 10),
      html("span", { class: "number" }, count(number, "message")),
    ),
  );
  const notes = [
    rest > 0 && `Not listed: ${count(rest, "message")} with another topic or none. `,
    beyond > 0 && `At least ${count(beyond, "message")} with this word ${beyond === 1 ? "is" : "are"} not quoted here; messages.csv has them all. `,
    "Words are counted as the model reads them, so not within a longer word or in text that it skips, such as links.",
  ];
  const heading = html("h3", { class: "found" }, "Messages with ", quotedWord(word), ", by topic");
  return html("div", { class: "uses" }, heading, list, more, html("p", { class: "note" }, notes));
}

function uses(typed) {
  const spellings = wordsMeant(typed);
  if (spellings.length) return spellings.map(usesByTopic);
  const reason = " has no count here: it is absent, rare, or too common for the model to read. Search messages.csv to be sure.";
  return html("p", { class: "note uses" }, quotedWord(typed), reason);
}

function suggestions(typed) {
  const meant = wordsMeant(typed.at(-1));
  const longer = wordsStarting(typed.at(-1)).filter((word) => !meant.includes(word));
  const choice = (word) => button(userText(word), () => go({ search: typed.with(-1, word).join(" ") }), { class: "link" });
  return longer.length > 0 && html("p", { class: "note suggestions" }, "Longer words:", longer.slice(0, MOST_SUGGESTIONS).map(choice));
}

// The topics whose name or top words have all of the words, or whose number was typed.
function topicsNamed(typed) {
  const patterns = typed.map((word) => wordPattern([word, ...wordsMeant(word)].map(plain)));
  const isNamed = ({ id, words }) => patterns.every((pattern) => pattern.test(plain(`${nameOf(id)} ${words.join(", ")}`)));
  return topics.filter((topic) => typed.join() === String(topic.id) || isNamed(topic));
}

function search(query) {
  const typed = [...new Set(query.split(/\s+/).filter(plain))];
  byId("found").hidden = byId("word-uses").hidden = !typed.length;
  byId("topics").classList.toggle("searching", typed.length > 0);
  if (!typed.length) {
    show(byId("search-status"));
    return filterTopics(null);
  }
  const named = topicsNamed(typed);
  const messages = messagesWith(typed);
  filterTopics(new Set(named.map(({ id }) => id)));
  const totals = typed.flatMap(wordsMeant).map((word) => [" ", withItsForms(word), ` is in ${count(usesOf(word).messages, "message")}.`]);
  const wanted = typed.length > 1 ? "all of these words" : totals.length ? "it" : quotedWord(typed[0]);
  show(byId("search-status"), totals, ` This page quotes ${messages.length ? count(messages.length, "message") : "no message"} with `, wanted, ".");
  const heading = (text) => html("h3", { class: "found" }, text);
  show(byId("word-uses"), suggestions(typed), typed.map(uses), named.length > 0 && heading("Topics with it in their name or top words"));

  const pattern = wordPattern([...typed, ...typed.flatMap(wordsMeant).flatMap(formsOf)]);
  const list = html("ul", { class: "hits" });
  const more = showInSteps(list, messages, 12, (message) =>
    html("li", {}, topicLink(message.topic), messageText(message.text, pattern), messageFacts(message)),
  );
  show(byId("found"), messages.length > 0 && heading("Quoted in this page"), list, more);
}

export function startSearch() {
  const field = byId("search");
  field.addEventListener("input", () => {
    // One search is one step for Back, however many keys it took.
    go({ at: "", search: field.value }, { replace: viewed("search") !== "" });
    byId("topics").scrollIntoView();
  });
  onView(["search"], () => {
    if (field.value !== viewed("search")) field.value = viewed("search");
    search(field.value);
  });
}
