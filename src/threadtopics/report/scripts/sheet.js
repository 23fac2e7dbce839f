// A rater's sheet: one question at a time, timed, and saved as a CSV file.

import { byId, html } from "./dom.js";

const sheet = JSON.parse(byId("sheet").textContent);
const total = sheet.questions.length;

let rater = "";
let answers = [];
// The question on show; `total` is the closing screen.
let place = 0;
// When its clock was started, or null while the clock is stopped.
let shownAt = null;

const wordList = (words) => words.map((word) => html("bdi", {}, word));
const isComplete = ({ answer, difficulty }) => answer && (difficulty || !sheet.difficulties.length);

// Several raters may share one browser, and it may refuse storage altogether.
const storageKey = () => `threadtopics ${sheet.questions[0].code} ${rater}`;

function remember() {
  try {
    localStorage.setItem(storageKey(), JSON.stringify(answers));
  } catch {
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

function recall() {
  try {
    return JSON.parse(localStorage.getItem(storageKey()));
  } catch {
    return null;
  }
}

function stopClock() {
  if (shownAt === null) return;
  answers[place].seconds += (performance.now() - shownAt) / 1000;
  shownAt = null;
  remember();
}

function startClock() {
  if (rater && place < total && !document.hidden) shownAt = performance.now();
}

function choice(field, value, ...content) {
  const checked = answers[place][field] === value;
  const input = html("input", { type: "radio", name: field, value, checked });
  input.onchange = () => {
    answers[place][field] = value;
    remember();
    showProgress();
  };
  return html("label", {}, input, ...content);
}

function showProgress() {
  Object.assign(byId("progress"), { max: total, value: answers.filter(isComplete).length });
  byId("next").disabled = !isComplete(answers[place]);
}

function showQuestion({ words, options, notes }) {
  const describe = (index) =>
    index < options.length
      ? html("span", { class: "words" }, ...wordList(options[index]))
      : sheet.meanings[index - options.length];
  byId("place").textContent = `Question ${place + 1} of ${total}`;
  byId("words").replaceChildren(...wordList(words));
  byId("choices").replaceChildren(
    ...sheet.choices.map((value, index) =>
      choice("answer", value, html("b", {}, index + 1), describe(index)),
    ),
  );
  byId("difficulties").replaceChildren(
    ...sheet.difficulties.map((value) => choice("difficulty", value, value)),
  );
  byId("notes").replaceChildren(
    ...notes.flatMap(([word, meaning]) => [html("dt", {}, word), html("dd", {}, meaning)]),
  );
  byId("back").disabled = place === 0;
  showProgress();
  byId("prompt").focus();
}

function goTo(wanted) {
  stopClock();
  place = wanted;
  byId("question").hidden = place === total;
  byId("end").hidden = place < total;
  if (place < total) showQuestion(sheet.questions[place]);
  else byId("save").focus();
  startClock();
}

function save() {
  // The apostrophe keeps a spreadsheet from calculating the name.
  const name = `"${rater.replace(/^[=+\-@＝＋－＠]/, "'$&").replaceAll('"', '""')}"`;
  const rows = answers.map(({ answer, difficulty, seconds }, index) =>
    [sheet.questions[index].code, answer, difficulty, seconds.toFixed(1), name].join(","),
  );
  const lines = ["\ufeffquestion,answer,difficulty,seconds,rater", ...rows, ""];
  const href = URL.createObjectURL(new Blob([lines.join("\r\n")], { type: "text/csv" }));
  const download = `${sheet.name}-${rater.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")}.csv`;
  html("a", { href, download }).click();
  byId("saved").textContent = `Look for ${download} among your downloads.`;
}

function onKey(event) {
  if (byId("question").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const value = sheet.choices[Number(key) - 1] ?? sheet.difficulties.find(([first]) => first === key);
  if (value) {
    document.querySelector(`#question input[value="${value}"]`).click();
  } else if (key === "enter" && !event.target.matches("button, summary")) {
    event.preventDefault();
    byId("next").click();
  }
}

byId("start").onsubmit = (event) => {
  event.preventDefault();
  rater = byId("rater").value.trim();
  answers = recall() ?? sheet.questions.map(() => ({ answer: "", difficulty: "", seconds: 0 }));
  byId("start").hidden = true;
  byId("guidelines").open = false;
  const unanswered = answers.findIndex((answer) => !isComplete(answer));
  goTo(unanswered < 0 ? total : unanswered);
};
byId("back").onclick = byId("review").onclick = () => goTo(place - 1);
byId("next").onclick = () => goTo(place + 1);
byId("save").onclick = save;
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", () => (document.hidden ? stopClock() : startClock()));
