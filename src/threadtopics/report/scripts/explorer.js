// The explorer: the report's views, and those that need the server.

import { onView, viewed } from "./address.js";
import { all, byId } from "./dom.js";
import { startCoding } from "./live/coding_view.js";
import { startLiveEdits } from "./live/live_edits.js";
import { startMessages } from "./live/messages.js";
import { startReader } from "./live/reader.js";
import { startPage } from "./page.js";

// Messages and coding each take the whole window. A topic's panel opens over whatever is there.
function showWindow() {
  if (/^(topic|theme)-/.test(viewed("at"))) return;
  const own = all("main > .window").find(({ id }) => id === viewed("at"));
  const isNew = own?.hidden;
  for (const section of all("main > .window")) section.hidden = section !== own;
  for (const link of all(".top a")) link.ariaCurrent = link.hash === `#${own?.id}`;
  if (!isNew) return;
  all(".top [aria-current='true']")[0].scrollIntoView({ block: "nearest", inline: "nearest" });
  scrollTo(0, 0);
  // Once a panel has closed, and given the focus back.
  queueMicrotask(() => {
    const focused = document.activeElement;
    if (focused !== byId("search") && !own.contains(focused)) own.focus({ preventScroll: true });
  });
}

startPage(() => {
  onView(["at"], showWindow);
  startLiveEdits();
  startMessages();
  startReader();
  startCoding();
});
