// Each step with the ways on from it, and how the sessions that took them ended.

import { call } from "../lib/api.js";
import { empty, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { pager, whole } from "../lib/pager.js";
import { hrefWith } from "../lib/route.js";

const OUTCOMES = ["succeeded", "failed", "abandoned"];
const PAGE_STEPS = 25;

export async function procedures(dataset, { order, steps: from }) {
  const offset = whole(from);
  const result = await call("list_procedures", { dataset, order, offset, limit: PAGE_STEPS });
  const steps = result.procedures;
  if (!result.count) {
    return h("div", { class: "card" }, empty("No procedures yet", "Record one with ",
      h("code", {}, "mnemolog remember 'test:Procedure --leads_to--> deploy:Procedure'"), "."));
  }
  const ends = steps.filter((step) => !step.transitions.length).map((step) => step.name);
  const more = offset + steps.length < result.count;
  const cutWays = result.warnings?.join().match(/transitions: ([^);]*)/);
  const footnotes = [
    ends.length > 0 && `Nothing leads on from: ${ends.join(", ")}.`,
    cutWays && `More ways on than are shown: ${cutWays[1]}. The graph has them all.`,
  ];
  const tab = (label, by) => h("a", { href: hrefWith({ order: by, steps: null }), "aria-current": by === order }, label);
  return [
    h("nav", { class: "tabs", "aria-label": "Order" }, tab("By name"), tab("Most failures first", "failures")),
    h("div", { class: "card" },
      h("ul", { class: "rows" }, steps.filter((step) => step.transitions.length).map(stepRow),
        footnotes.map((text) => text && h("li", { class: "muted small" }, text))),
      pager({ key: "steps", offset, size: PAGE_STEPS, shown: steps.length, more })),
  ];
}

function stepRow({ id, name, description, transitions }) {
  return h("li", { class: "upkeep-item", "data-key": id },
    h("p", {}, h("b", {}, name), " ", h("span", { class: "muted small" }, description)),
    transitions.map(transition));
}

function transition(row) {
  const { relation, target, condition, advice, pitfall, description, outcomes, flags } = row;
  const notes = [["when", condition], ["do", advice], ["avoid", pitfall], ["note", description]];
  notes.push(["beware", flags?.join("; ")]);
  return h("div", { class: "upkeep-transition" },
    h("div", { class: "grow" },
      h("p", {}, h("span", { class: "muted small" }, relation, " → "), target),
      notes.map(([word, text]) =>
        Boolean(text) && h("p", { class: "small" }, h("span", { class: "muted" }, word, ": "), text))),
    tally(outcomes));
}

function tally(outcomes) {
  const counted = OUTCOMES.filter((outcome) => outcomes[outcome] > 0);
  const share = (outcome) => {
    const part = h("span", { "data-outcome": outcome });
    part.style.flexGrow = outcomes[outcome];
    return part;
  };
  return h("div", { class: "upkeep-outcomes muted small" },
    h("div", { class: "upkeep-bar" }, counted.map(share)),
    counted.map((outcome) => `${number(outcomes[outcome])} ${outcome}`).join(" · ") || "not taken yet");
}
