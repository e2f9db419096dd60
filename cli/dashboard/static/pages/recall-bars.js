// A score as a stacked bar: legs that add lie right of zero, legs that take away lie left of it.

import { h } from "../lib/dom.js";

const MEANINGS = new Map([
  ["text", "The words match"],
  ["vector", "The meaning is close"],
  ["graph", "It touches an entity that the query is about"],
  ["date", "It fits a date in the query"],
  ["context", "The turns around it match"],
  ["tokens", "Each word of the query has a close match"],
  ["session", "Its session matches"],
  ["speaker", "The right person said it"],
  ["feedback", "Ratings from sessions"],
  ["confidence", "How sure the fact is, after decay"],
  ["strength", "How strong the relation is"],
  ["stale", "The text is out of date"],
]);
const ORDER = [...MEANINGS.keys()];

function legsOf(row) {
  const legs = Object.entries(row.explain ?? {}).filter(([, value]) => value !== 0);
  return legs.sort(([one], [other]) => ORDER.indexOf(one) - ORDER.indexOf(other));
}

function reach(row, sign) {
  return legsOf(row).reduce((sum, [, value]) => sum + Math.max(value * sign, 0), 0);
}

/** One scale for all rows, so that bars can be compared across kinds. */
export function scaleOf(rows) {
  const [below, above] = [-1, 1].map((sign) => Math.max(0, ...rows.map((row) => reach(row, sign))));
  return { below, span: below + above || 1 };
}

function signed(value) {
  return `${value < 0 ? "−" : ""}${Math.abs(value).toFixed(2)}`;
}

function sized(element, value, scale) {
  element.style.width = `${(100 * Math.abs(value)) / scale.span}%`;
  return element;
}

export function scoreBar(row, scale) {
  const legs = legsOf(row);
  if (!legs.length) return h("span", { class: "muted small" }, "Listed without a score");
  const segment = ([leg, value]) => {
    const title = `${leg} ${signed(value)}`;
    return sized(h("span", { "data-leg": leg, "data-negative": value < 0, title }), value, scale);
  };
  const bar = h(
    "div",
    { class: "score-bar", "aria-hidden": true },
    sized(h("span"), scale.below - reach(row, -1), scale),
    legs.filter(([, value]) => value < 0).map(segment),
    legs.filter(([, value]) => value > 0).map(segment),
  );
  const parts = legs.map(([leg, value]) => `${leg}\u00a0${signed(value)}`).join(" · ");
  return h(
    "div",
    { class: "score" },
    bar,
    h("strong", {}, signed(row.score)),
    h("span", { class: "score-legs muted small" }, parts),
  );
}

export function legend(rows) {
  const legs = rows.flatMap(legsOf);
  const used = ORDER.filter((name) => legs.some(([leg]) => leg === name));
  const key = (attributes, text, title) => h("li", { title }, h("span", attributes), text);
  return h(
    "ul",
    { class: "score-legend small", "aria-label": "Legs of the score" },
    used.map((leg) => key({ "data-leg": leg }, leg, MEANINGS.get(leg))),
    legs.some(([, value]) => value < 0) && key({ "data-negative": true }, "takes away"),
  );
}
