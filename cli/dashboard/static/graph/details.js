// What is known about the selected entity or fact: its terms, its evidence and its history.

import { badge, h } from "../lib/dom.js";
import { pick, triple } from "./lists.js";
import { colourOf, svg, swatch } from "./shapes.js";
import { dayOf, holds, microsOf, spanText, standing, turningPoints } from "./time.js";

/** `around` is a picture of the subject's own page, whatever the canvas shows. */
export function details(around, { selected, at }, { history, linkTo, select, actions, older }) {
  const [node, fact] = [around.nodes.get(selected), around.facts.get(selected)];
  const facts = [...around.facts.values()];
  if (!node && !fact) {
    return h("p", { class: "muted" }, "What is selected is not in memory at this point.");
  }
  return [
    node ? aboutEntity(node) : aboutFact(around, fact, at, select),
    node && actions,
    section("Terms", timeline(around, inTurn(facts), { selected, at }, select)),
    !around.exhausted.has(selected) && older,
    section("Evidence", evidence(fact ? [fact] : facts, linkTo)),
    history && section("History", events(history)),
  ];
}

function section(title, items) {
  const none = h("p", { class: "muted small" }, "None recorded.");
  return [h("h3", {}, title), items.length ? h("ul", { "aria-label": title }, items) : none];
}

function aboutEntity(node) {
  return [
    h("h2", {}, swatch(node.type), node.name, " ", badge(node.type)),
    node.description && h("p", {}, node.description),
    node.aliases.length > 0 && h("p", { class: "muted" }, `Also ${node.aliases.join(", ")}`),
    node.observations.map((text) => h("p", { class: "muted" }, text)),
  ];
}

function aboutFact(around, fact, at, select) {
  const end = (id) => pick(id, select, around.nodes.get(id).name);
  const relation = h("span", { class: "muted" }, fact.relation);
  return [
    h("h2", {}, end(fact.source), " ", relation, " ", end(fact.target)),
    h(
      "p",
      {},
      badge(standing(fact, at), holds(fact, at) ? "good" : null),
      (fact.flags ?? []).map((flag) => [" ", badge(flag, "bad")]),
      " ",
      fact.description,
    ),
  ];
}

/** Terms that take turns stay together, oldest first, and the longest lines lead. */
function inTurn(facts) {
  const start = (fact) => fact.spans[0][0] ?? -Number.MAX_VALUE;
  const lines = Map.groupBy(facts.toSorted((a, b) => start(a) - start(b)), (fact) => fact.line);
  return [...lines.values()].sort((a, b) => b.length - a.length).flat();
}

function timeline(around, facts, { selected, at }, select) {
  const times = [...turningPoints(facts), around.now, at];
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const place = (time) => 2 + (92 * (time - first)) / (last - first || 1);
  const cursor = { x1: `${place(at)}%`, x2: `${place(at)}%`, y1: 0, y2: 12 };
  return facts.map((fact) => {
    const other = around.nodes.get(fact.target === selected ? fact.source : fact.target);
    const bars = fact.spans.map(([start, end]) => {
      const [left, right] = [start === null ? 0 : place(start), end === null ? 100 : place(end)];
      const box = { x: `${left}%`, width: `${Math.max(right - left, 0.7)}%`, y: 3, height: 6 };
      return svg("rect", { ...box, rx: 3, fill: colourOf(other.type) });
    });
    const track = svg("rect", { class: "graph-rail", y: 5, width: "100%", height: 2 });
    return h(
      "li",
      { class: "graph-term", "data-holds": holds(fact, at), "aria-current": fact.id === selected },
      pick(fact.id, select, triple(around, fact)),
      h("span", { class: "muted" }, fact.spans.map(spanText).join(", ")),
      svg("svg", { "aria-hidden": true }, track, ...bars, svg("line", cursor)),
    );
  });
}

function evidence(facts, linkTo) {
  return [...new Set(facts.flatMap((fact) => fact.evidence))].map((pointer) => {
    const href = linkTo?.(pointer);
    return h("li", { class: "mono" }, href ? h("a", { href }, pointer) : pointer);
  });
}

function events({ events: rows, more }) {
  const told = rows.map(({ seq, at, action, text }) => {
    const when = h("span", { class: "muted" }, `${dayOf(microsOf(at))} · @${seq}`);
    const words = text // an arrow is not to break at its hyphens
      .split(/(--\w{1,40}-->)/)
      .map((part, index) => (index % 2 ? h("span", { class: "graph-arrow muted" }, part) : part));
    return h("li", { class: "graph-event" }, h("div", {}, badge(action), when), words);
  });
  const rest = h("li", { class: "muted" }, h("code", {}, "mnemolog history"), " has the rest.");
  return more ? [...told, rest] : told;
}
