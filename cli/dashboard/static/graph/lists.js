// The legend, and the picture as a plain list: a canvas is closed to keyboards and screen readers.

import { badge, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { swatch } from "./shapes.js";
import { standing } from "./time.js";

const LISTED_MAX = 400;

/** A type as the address lists it. Another server's types are any text, commas too. */
export function keyOf(type) {
  return type.replaceAll("%", "%25").replaceAll(",", "%2C");
}

export function legend(pictures, hidden, change) {
  const counts = new Map();
  const nodes = new Map(pictures.flatMap((picture) => [...picture.nodes]));
  for (const { type } of nodes.values()) counts.set(type, (counts.get(type) ?? 0) + 1);
  const commonest = [...counts].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
  return commonest.map(([type, total]) => {
    const key = keyOf(type);
    const shown = !hidden.includes(key);
    const others = shown ? [...hidden, key] : hidden.filter((each) => each !== key);
    const onclick = () => change({ hide: others.join(",") });
    const title = `${count(total, "entity", "entities")}; click to ${shown ? "hide" : "show"}`;
    const attributes = { type: "button", "aria-pressed": shown, "data-key": type, title, onclick };
    return h("button", attributes, swatch(type), type);
  });
}

export function pick(id, select, ...label) {
  const onclick = () => select(id);
  return h("button", { type: "button", class: "graph-pick", "data-key": id, onclick }, label);
}

export function triple(picture, fact) {
  const [source, target] = [fact.source, fact.target].map((id) => picture.nodes.get(id).name);
  return [source, " ", h("span", { class: "muted" }, fact.relation), " ", target];
}

export function entityList(label, nodes, select) {
  const row = (node) => h("li", {}, pick(node.id, select, swatch(node.type), node.name));
  return nodes.length > 0 && list(label, nodes, row);
}

export function factList(picture, facts, { at, selected }, select) {
  const row = (fact) => {
    const state = standing(fact, at);
    const label = [
      triple(picture, fact),
      state !== "holds" && [" ", badge(state)],
      (fact.flags ?? []).map((flag) => [" ", badge(flag, "bad")]),
    ];
    return h("li", { "aria-current": fact.id === selected }, pick(fact.id, select, label));
  };
  const sorted = facts.toSorted((a, b) => picture.sentence(a).localeCompare(picture.sentence(b)));
  return list("Facts shown", sorted, row);
}

function list(label, items, row) {
  const rest = items.length - LISTED_MAX;
  return [
    h("h3", {}, label, " ", badge(number(items.length))),
    h("ul", { "aria-label": label }, items.slice(0, LISTED_MAX).map(row)),
    rest > 0 && h("p", { class: "muted small" }, `${number(rest)} more; search to narrow them.`),
  ];
}
