// The single file of `view`: the same explorer, over the contents that the file brings along.

import { h } from "../lib/dom.js";
import { count, showIn } from "../lib/format.js";
import { current, update } from "../lib/route.js";
import { Explorer } from "./explorer.js";
import { nodeMatches } from "./looks.js";
import { minuteOf } from "./time.js";

const PAGE_FACTS = 40;
const FOUND_MAX = 20;

const contents = JSON.parse(document.getElementById("contents").textContent);
showIn(contents.zone);
const nodes = new Map(contents.nodes.map((node) => [node.id, node]));

/** Answers as the operation of that name does. */
async function explore({ around, before = 0 }) {
  const { now, seq, facts, whole_rows_max } = contents;
  const reply = { now, seq, whole: false, centre: around, commits: [], before: null };
  if (!around && Math.max(facts.length, nodes.size) <= whole_rows_max) {
    return { ...reply, whole: true, nodes: contents.nodes, facts };
  }
  const centre = around ?? busiest(facts);
  const fact = facts.find(({ id }) => id === centre);
  const all = fact
    ? [fact, ...facts.filter((other) => other !== fact && other.line === fact.line)]
    : facts.filter(({ source, target }) => source === centre || target === centre);
  const page = all.slice(before, before + PAGE_FACTS);
  const ids = new Set([centre, ...page.flatMap(({ source, target }) => [source, target])]);
  return {
    ...reply,
    centre,
    nodes: [...ids].map((id) => nodes.get(id)).filter(Boolean),
    facts: page,
    before: all.length > before + PAGE_FACTS ? before + PAGE_FACTS : null,
  };
}

function busiest(facts) {
  const ends = [...facts.flatMap(({ source, target }) => [source, target]), ...nodes.keys()];
  const groups = [...Map.groupBy(ends, (id) => id).values()];
  return groups.reduce((most, group) => (group.length > most.length ? group : most))[0];
}

async function search(query) {
  const found = contents.nodes.filter((node) => nodeMatches(query, node));
  const entities = found.sort((a, b) => a.name.length - b.name.length).slice(0, FOUND_MAX);
  return { entities, more: found.length - entities.length };
}

function header() {
  const { dataset, seq, now, partial, facts } = contents;
  const part = `Only the newest part, with ${count(facts.length, "fact")}. For all of it, run `;
  return h(
    "header",
    { class: "shell" },
    h("h1", { class: "shell-brand" }, dataset),
    h("span", { class: "muted" }, `Mnemolog, as known at ${minuteOf(now)} · @${seq}`),
    partial &&
      h("span", { class: "badge", "data-tone": "warn" }, part, h("code", {}, "mnemolog dashboard")),
  );
}

const main = h("main");
document.body.append(header(), main);
const explorer = new Explorer(main, { explore, search });
if (contents.ended && !location.hash) update({ ended: 1 }, { replace: true });
addEventListener("hashchange", () => explorer.render(current().state));
explorer.render(current().state);
