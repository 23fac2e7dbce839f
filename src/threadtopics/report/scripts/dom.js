// Builds elements. A string child always becomes a text node, so users' text is never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return show(element, children);
}

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Replaces an element's children. Lists are flattened, and false or null is left out.
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function byId(id) {
  return document.getElementById(id);
}

export function all(selector, within = document) {
  return [...within.querySelectorAll(selector)];
}

// A click that ends the selecting of text should do nothing else.
export function hasSelection() {
  return String(getSelection()) !== "";
}

// Text that a user wrote, which keeps its own direction among ours.
export function userText(text, attributes = {}) {
  return html("bdi", { dir: "auto", ...attributes }, text);
}

export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

// Draws the first `step` items into `list`, and gives a button that adds the next ones.
export function showInSteps(list, items, step, draw) {
  const more = button("", () => addStep()[0].querySelector("a, button")?.focus(), { class: "more" });
  let shown = 0;
  function addStep() {
    // A few last items take hardly more room than the button would.
    const isLast = items.length - shown <= Math.ceil(1.25 * step);
    const added = items.slice(shown, isLast ? items.length : shown + step).map(draw);
    list.append(...added);
    shown += added.length;
    more.dataset.left = items.length - shown;
    more.textContent = `Show more (${more.dataset.left} left)`;
    more.hidden = shown === items.length;
    return added;
  }
  show(list);
  addStep();
  return more;
}

// The numbers behind a chart, folded away.
export function numberTable(heads, rows) {
  const head = html("tr", {}, heads.map((name) => html("th", { scope: "col" }, name)));
  const body = rows.map(([name, ...cells]) =>
    html("tr", {}, html("th", { scope: "row" }, name), cells.map((cell) => html("td", {}, cell))),
  );
  const table = html("table", {}, html("thead", {}, head), html("tbody", {}, body));
  return html("details", { class: "numbers" }, html("summary", {}, "Show the numbers"), table);
}
