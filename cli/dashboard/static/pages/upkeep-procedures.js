// Each step with the ways on from it, and how the sessions that took them ended.

import { empty, h, warnings } from "../lib/dom.js";
import { number } from "../lib/format.js";

const OUTCOMES = ["succeeded", "failed", "abandoned"];

export function procedures(result) {
  const steps = result.procedures;
  if (!steps.length) {
    return h("div", { class: "card" }, empty("No procedures yet", "Record one with ",
      h("code", {}, "mnemolog remember 'test:Procedure --leads_to--> deploy:Procedure'"), "."));
  }
  const ends = steps.filter((step) => !step.transitions.length).map((step) => step.name);
  const footnotes = [
    ends.length > 0 && `Nothing leads on from: ${ends.join(", ")}.`,
    result.count > steps.length && `These are the first ${steps.length} of ${number(result.count)} steps.`,
  ];
  return [
    warnings(result),
    h("div", { class: "card" },
      h("ul", { class: "rows" }, steps.filter((step) => step.transitions.length).map(stepRow),
        footnotes.map((text) => text && h("li", { class: "muted small" }, text)))),
  ];
}

function stepRow({ name, description, transitions }) {
  return h("li", { class: "upkeep-item" },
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
