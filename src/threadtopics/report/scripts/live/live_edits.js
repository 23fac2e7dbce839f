// In the explorer, an edit goes to the run at once, and the page follows the run's other editors.

import { viewed } from "../address.js";
import { byId, html, show } from "../dom.js";
import { editFile, onEdit, settle } from "../editing/edits.js";
import { placeOf } from "../parts/labels.js";
import { run } from "../source.js";
import { ask } from "./server.js";

const tray = byId("tray");
const POLL_EVERY = 700;
// What the bar should say after the page has been loaded again.
const NOTE = "threadtopics note";
let { version, last, newest } = run.live;
// Edits are sent one after the other, each with the version that the last one left.
let queue = Promise.resolve();
let waiting = 0;
// Set by an edit after which the page is loaded again. A second click meanwhile does nothing.
let isWorking = false;
let isLeaving = false;
let isShowingWork = false;

function tell(sentence, { canUndo = false, share } = {}) {
  isShowingWork = share !== undefined;
  tray.hidden = !sentence;
  show(byId("tray-count"), html("bdi", { dir: "ltr" }, sentence));
  byId("undo-edit").hidden = !canUndo;
  byId("dismiss").hidden = isShowingWork;
  byId("work").hidden = !isShowingWork;
  if (share) byId("work").value = share;
  else byId("work").removeAttribute("value");
}

function showLast() {
  byId("undo-last").hidden = !last || run.live.readOnly !== null;
  byId("undo-last").dataset.tip = `Take back: ${last}`;
}

// Most edits change every figure. The address holds the view, so the reader's place is kept.
export function reloadSaying(sentence, canUndo = false) {
  isLeaving = true;
  sessionStorage.setItem(NOTE, JSON.stringify([sentence, canUndo]));
  location.reload();
}

// Gives whether the run took it. `doing` is shown meanwhile.
export function act(action, doing) {
  waiting += 1;
  if (doing) tell(doing, { share: null });
  queue = queue.then(async () => {
    try {
      if (isLeaving) return false;
      ({ version, last, newest } = await ask("edit", { seen: version }, { method: "POST", body: JSON.stringify(action) }));
      showLast();
      if (doing) tell("");
      return true;
    } catch ({ message, isStale }) {
      (isStale ? reloadSaying : tell)(message);
      return false;
    } finally {
      waiting -= 1;
    }
  });
  return queue;
}

// `done` gives the sentence for afterwards, and the topic to show in place of the open one.
async function actAndReload(action, doing, done) {
  if (isWorking) return;
  isWorking = true;
  isWorking = await act(action, doing);
  if (!isWorking) return;
  const { sentence = last, topic } = done();
  if (topic !== undefined) history.replaceState(null, "", location.hash.replace(/^#topic-\d+/, `#${placeOf(topic)}`));
  reloadSaying(sentence, action.action !== "undo");
}

async function undoLast() {
  await queue;
  const sentence = `Undone: ${last}`;
  actAndReload({ action: "undo" }, "Undoing…", () => ({ sentence }));
}

function isTyping() {
  const { names, theme_names } = editFile();
  return Object.keys({ ...names, ...theme_names }).length > 0;
}

// The page's own edits are those that report.html would save in a file.
function send({ namesToo }) {
  const { model_id, ...edit } = editFile();
  const { merges, names, moves, theme_names } = edit;
  if (merges.length || moves || (namesToo && theme_names)) {
    settle();
    const merged = () => merges.find((group) => group.some((id) => viewed("at") === placeOf(id)));
    const doing = moves ? "Moving…" : merges.length ? "Merging…" : "Naming…";
    actAndReload({ action: "edit", ...edit }, doing, () => ({ topic: merged()?.[0] }));
  } else if (namesToo && isTyping()) {
    const before = settle(names);
    act({ action: "edit", names }).then((isDone) => (isDone ? tell(last, { canUndo: true }) : settle(before)));
  }
}

async function poll() {
  const [seen, wasWaiting] = [version, waiting];
  const state = document.hidden ? null : await ask("state").catch(() => null);
  setTimeout(poll, POLL_EVERY);
  if (!state || isLeaving) return;
  const isBusy = waiting > 0 || document.querySelector("[aria-busy=true]") !== null;
  if (state.work && isBusy) tell(`${state.work[0]}…`, { share: state.work[1] });
  else if (isShowingWork && !waiting) tell("");
  if (state.version !== version && seen === version && !wasWaiting && !waiting && !isTyping()) {
    reloadSaying("The run was edited elsewhere. This page now shows it as it is.");
  }
}

export function startLiveEdits() {
  onEdit(() => send({ namesToo: false }));
  // A name shows as it is typed, and is kept with Enter or on leaving its field.
  for (const type of ["change", "focusout"]) addEventListener(type, () => send({ namesToo: true }));
  addEventListener("beforeunload", (event) => !isLeaving && (waiting || isTyping()) && event.preventDefault());
  addEventListener("split", ({ detail }) => actAndReload({ action: "split", ...detail }, "Splitting…", () => ({ topic: newest })));
  byId("undo-edit").addEventListener("click", undoLast);
  byId("undo-last").addEventListener("click", undoLast);
  byId("dismiss").addEventListener("click", () => tell(""));
  const [sentence, canUndo] = JSON.parse(sessionStorage.getItem(NOTE)) ?? [];
  sessionStorage.removeItem(NOTE);
  tell(sentence, { canUndo });
  showLast();
  setTimeout(poll, POLL_EVERY);
}
