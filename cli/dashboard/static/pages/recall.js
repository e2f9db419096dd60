// Recall: what an agent would be told, and why each row ranks where it does.

import { isoOf, microsOf } from "../graph/time.js";
import { call, region } from "../lib/api.js";
import { badge, empty, field, h, warnings } from "../lib/dom.js";
import { stateForm } from "../lib/form.js";
import { count } from "../lib/format.js";
import { href } from "../lib/route.js";
import { legend, scaleOf, scoreBar } from "./recall-bars.js";
import { KINDS } from "./recall-rows.js";

const MODES = "hybrid facts neighbourhood lexical temporal rules summaries session".split(" ");

export function mount(root, { dataset }) {
  const { form, sync } = stateForm({ class: "toolbar", role: "search" }, controls());
  const results = h("div", { class: "stack", "aria-live": "polite" });
  const show = region(results, ["memory", "transcripts"]);
  root.append(h("div", { class: "stack" }, form, results));
  return (state) => {
    sync(state);
    show(async () => (state.q ? answer(...(await ask(dataset, state)), state) : invitation()));
  };
}

function controls() {
  const modes = [h("option", { value: "" }, "automatic"), MODES.map((m) => h("option", {}, m))];
  const clock = (name, placeholder) => h("input", { name, placeholder, size: 12 });
  const query = h("input", { type: "search", name: "q", placeholder: "Who owns billing?" });
  return [
    h("div", { class: "recall-query" }, field("Query", query)),
    field("Mode", h("select", { name: "mode" }, modes)),
    field("Known at", clock("as_of", "time or @seq")),
    field("True at", clock("valid_at", "time")),
    field("Limit", h("input", { name: "limit", inputmode: "numeric", placeholder: 10, size: 3 })),
    h("label", { class: "check" }, h("input", { type: "checkbox", name: "ended" }), "Superseded"),
    h("button", { class: "primary" }, "Recall"),
  ];
}

function ask(dataset, { q, mode, limit, as_of, valid_at, ended }) {
  const chosen = { query: q, mode, limit, as_of, valid_at, include_superseded: Boolean(ended) };
  return Promise.all([
    call("recall", { ...chosen, datasets: [dataset, "user"], explain: true }),
    call("asked_period", { query: q, valid_at }),
  ]);
}

function invitation() {
  return empty(
    "Ask what an agent would ask",
    "Each result shows how much its words, its meaning and the graph gave to its score.",
  );
}

function answer(result, { period }, state) {
  const kinds = KINDS.filter(([key]) => result[key]?.length);
  const rows = kinds.flatMap(([key]) => result[key]);
  if (!rows.length) return [warnings(result), nothing(state)];
  const scale = scaleOf(rows);
  const link = (row) => inGraph(row, result, period, state);
  const cards = kinds.map(([key, title, describe]) => {
    const hit = (row) =>
      h("li", { class: "hit", "data-key": row.id ?? row.pointer }, h("div", {}, describe(row, link)), scoreBar(row, scale));
    return h(
      "section",
      { class: "card", "aria-label": title },
      h("header", {}, h("h2", {}, title), badge(result[key].length)),
      h("ol", { class: "rows" }, result[key].map(hit)),
    );
  });
  const summary = h("div", { class: "recall-summary" }, about(result, rows.length), legend(rows));
  return [warnings(result), summary, cards];
}

/** The graph shows one instant: the first within the period at which the row held. */
function inGraph({ id, dataset, superseded, valid_from: from }, result, period, { as_of }) {
  const known = as_of && dataset === result.datasets[0] && result.seq; // a seq is of one ledger
  const [start, end] = period ?? [];
  const begins = from && microsOf(from.length < 10 ? `${from}-01-01`.slice(0, 10) : from);
  const valid = period && isoOf(Math.min(Math.max(start, begins ?? start), end - 1));
  return href("graph", { dataset, select: id, focus: id, known, valid, ended: superseded && 1 });
}

function about(result, found) {
  const parts = [
    `${count(found, "result")} in ${result.mode} mode, at @${result.seq}`,
    result.embedder === "none" ? "no embedding model" : result.embedder,
    result.more && `more ${result.more.join(", ").replaceAll("_", " ")} match than are shown; raise the limit`,
    result.pending > 0 && `${count(result.pending, "text")} not embedded yet`,
  ];
  return h("p", { class: "muted small" }, parts.filter(Boolean).join(" · "));
}

function nothing(state) {
  if (state.as_of || state.valid_at || state.mode) {
    return empty("Nothing matches", "Try other words, or clear the mode and the clocks.");
  }
  const command = h("code", {}, "mnemolog remember");
  return empty("Nothing matches", "Try other words, or store something with ", command, ".");
}
