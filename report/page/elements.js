// Making elements, and reaching them by mouse and keyboard. The profile's text
// reaches the document only as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const readData = (id) => JSON.parse(byId(id).textContent);
const profile = readData("profile");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function setChildren(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const heat = (value, most) => `--heat:${most ? (value / most).toFixed(3) : 0}`;
const colour = (index) => `hsl(${(215 + index * 137.5) % 360} 55% 55%)`;

/** Tab stops at one item of a list, however long that is. */
function setTabStop(list, item) {
  if (!item) return;
  list.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  item.setAttribute("tabindex", 0);
}

/** Calls the action of a plain key, and leaves all other keys to the browser. */
function onKeys(node, actions) {
  node.onkeydown = (event) => {
    if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key](event.target);
  };
}

/** A click, Enter or Space picks an item, and the arrows, Home and End move among them. */
function offerItems(list, selector, onPick, isReversed = false) {
  const items = () => {
    const shown = [...list.querySelectorAll(selector)].filter((item) => !item.hidden);
    return isReversed ? shown.reverse() : shown;
  };
  const move = (indexOf) => (item) => {
    const all = items();
    const next = all[indexOf(all.indexOf(item), all.length)];
    setTabStop(list, next);
    next?.focus();
  };
  const pick = (target) => {
    const item = target.closest(selector);
    if (!item) return;
    setTabStop(list, item);
    item.focus({ preventScroll: true });
    onPick(item);
  };
  list.onclick = ({ target }) => pick(target);
  onKeys(list, {
    Enter: pick,
    " ": pick,
    ArrowDown: move((at) => at + 1),
    ArrowUp: move((at) => at - 1),
    Home: move(() => 0),
    End: move((at, length) => length - 1),
  });
  setTabStop(list, items()[0]);
}
