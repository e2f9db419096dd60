// Brings what is on the page up to date in place. A node that is still wanted stays, and with it
// the focus, the selected text, the scroll position and whether it is unfolded.

import { nodesOf, takeHandlers } from "./dom.js";

const FOCUSABLE = "a[href], button, input, select, summary";

/** Like `fill`. Give a row of a list a `data-key`, so that it is known again when it has moved. */
export function patch(element, ...children) {
  const focusables = () => [...element.querySelectorAll(FOCUSABLE)];
  const place = focusables().indexOf(document.activeElement);
  merge(element, nodesOf(children));
  if (place >= 0 && !element.contains(document.activeElement)) {
    const left = focusables();
    (left[place] ?? left.at(-1))?.focus({ preventScroll: true });
  }
  return element;
}

/** Makes these the children, and moves none that is in its place already. */
export function arrange(element, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...element.childNodes]) if (!wanted.has(child)) child.remove();
  let next = element.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else element.insertBefore(node, next);
  }
}

function merge(element, fresh) {
  const twins = Map.groupBy(element.childNodes, identity);
  arrange(element, fresh.map((node) => updated(twins.get(identity(node))?.shift(), node)));
}

function identity(node) {
  return `${node.nodeName} ${node.dataset?.key ?? node.ariaLabel ?? node.classList?.value}`;
}

function updated(old, fresh) {
  if (!old || old === fresh) return fresh;
  if (!(old instanceof Element)) return old.isEqualNode(fresh) ? old : fresh;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = value ?? ""; // the content policy bars the attribute
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  takeHandlers(old, fresh);
  merge(old, [...fresh.childNodes]);
  return old;
}
