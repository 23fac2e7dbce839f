// Links from a figure to the messages behind it. Only the explorer can follow them, so in
// report.html the figure stays as it is.

import { html, svg } from "../dom.js";
import { isTheme, numberOf, run } from "../source.js";

// `filter` has the names of `Run.find_messages`, and may have `read`, the message to open.
function messagesAddress(filter) {
  const given = Object.entries(filter)
    .filter(([, value]) => value !== "" && value != null)
    .map(([name, id]) => (name.endsWith("topic") && isTheme(id) ? [name.replace("topic", "theme"), numberOf(id)] : [name, id]));
  return `#messages${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export function leadsTo(filter, ...content) {
  return run.live ? html("a", { class: "leads", href: messagesAddress(filter) }, content) : content;
}

// Charts have too many marks for the keyboard, which has the filters and the tables instead.
export function markLeadsTo(filter, mark) {
  return run.live && filter ? svg("a", { href: messagesAddress(filter), tabindex: -1 }, mark) : mark;
}
