// The lists of `maintain`, by kind.

import { actionBar, actionButton, seenAt } from "../lib/actions.js";
import { badge, empty, h, warnings } from "../lib/dom.js";
import { showMore } from "../lib/pager.js";
import { hrefWith } from "../lib/route.js";
import { KINDS } from "./upkeep-items.js";

const OVERVIEW_ITEMS_MAX = 2;

/** Every item of one kind, or else the first few of each. A `partial` result lacks the slow kinds. */
export function worklist(result, kind, limit, { partial = false } = {}) {
  const due = KINDS.filter(([name]) => result[name].length);
  const chosen = due.find(([name]) => name === kind);
  const shown = chosen ? limit : OVERVIEW_ITEMS_MAX;
  const isCut = (name) => result[name].length >= limit;
  const size = (name) => `${result[name].length}${isCut(name) ? "+" : ""}`;
  const chip = (name, title, amount) =>
    h("a", { href: hrefWith({ kind: name }), "aria-current": name === chosen?.[0], "data-key": title },
      title, badge(amount));
  const card = ([name, title, question, describe]) =>
    h("section", { class: "card", "aria-label": title, ...seenAt(result) },
      h("header", {}, h("h2", {}, title), h("span", { class: "muted small grow" }, question),
        result[name].length > shown &&
          h("a", { class: "small", href: hrefWith({ kind: name }) }, `Show all ${size(name)}`)),
      h("ul", { class: "rows" }, result[name].slice(0, shown).map((row) => item(describe(row)))),
      chosen && isCut(name) && showMore(limit));
  return [
    due.length > 0 && h("nav", { class: "tabs", "aria-label": "Kinds of work" },
      chip(undefined, "Overview", String(result.pending)),
      due.map(([name, title]) => chip(name, title, size(name)))),
    !result.pending && !partial && h("div", { class: "card" }, empty("Nothing needs attention",
      "Conflicts, likely duplicates, changed code and lessons to draw would be listed here.")),
    (chosen ? [chosen] : due).map(card),
    partial && h("p", { class: "muted upkeep-partial", role: "status" },
      "Still looking for hotspots, duplicates, missing links and changed code…"),
    warnings(result),
  ];
}

function item({ key, ids, title, note, details = [], buttons = [] }) {
  const reason = { name: "reason", label: "Reason", value: "It is fine as it is." };
  const form = { title: "Dismiss", note: "It is not proposed again.", fields: [reason], verb: "Dismiss" };
  const dismiss = { name: "dismiss_candidate", form, args: (typed) => ({ key, ...typed }), ids, done: "Dismissed" };
  return h("li", { class: "upkeep-item", "data-key": key },
    h("p", {}, h("b", {}, title), note && h("span", { class: "muted small" }, " ", note)),
    details.map((detail) => h("div", { class: "upkeep-detail item" }, detail)),
    actionBar(buttons, key && actionButton("Dismiss", dismiss)));
}
