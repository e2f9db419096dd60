// Decides what is on show, and how, for the canvas and for the list alike.

import { keyOf } from "./lists.js";
import { holds } from "./time.js";

export function matches(query, ...texts) {
  const whole = texts.join(" ").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => whole.includes(word));
}

export function nodeMatches(query, node) {
  return matches(query, node.name, node.description, ...node.aliases, ...node.observations);
}

/** The classes of each element to be drawn, and the entities and facts to be listed. */
export function decide(picture, { at, query, hidden, ended, selected }) {
  const nodes = [...picture.nodes.values()].filter((node) => !hidden.includes(keyOf(node.type)));
  const visible = new Set(nodes.map((node) => node.id));
  const between = [...picture.facts.values()].filter(
    (fact) => visible.has(fact.source) && visible.has(fact.target),
  );
  const facts = between.filter((fact) => ended || holds(fact, at));
  const found = facts.filter((fact) => matches(query, picture.sentence(fact), fact.description));
  const named = nodes.filter((node) => query && nodeMatches(query, node));
  const line = picture.facts.get(selected)?.line;
  const near = facts.filter((f) => f.line === line || [f.source, f.target].includes(selected));

  const looks = new Map([...nodes, ...facts].map(({ id }) => [id, []]));
  const mark = (name, ids) => ids.forEach((id) => looks.get(id)?.push(name));
  const idsOf = (rows) => rows.map((row) => row.id);
  const busy = endsOf(between.filter((fact) => holds(fact, at)));
  mark("idle", [...endsOf(between)].filter((id) => !busy.has(id)));
  mark("idle", idsOf(facts.filter((fact) => !holds(fact, at))));
  mark("contested", idsOf(facts.filter((fact) => fact.contested)));
  mark("near", [...idsOf(near), ...endsOf(near)]);
  mark("chosen", [selected]);
  const lit = new Set([...idsOf(found), ...endsOf(found), ...idsOf(named)]);
  if (query) mark("unmatched", [...looks.keys()].filter((id) => !lit.has(id)));
  return { looks, facts: found, named };
}

function endsOf(facts) {
  return new Set(facts.flatMap((fact) => [fact.source, fact.target]));
}
