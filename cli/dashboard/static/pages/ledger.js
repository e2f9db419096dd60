// Ledger: the commits, the diff between two points, and the state of the chain.

import { region } from "../lib/api.js";
import { field, h } from "../lib/dom.js";
import { stateForm } from "../lib/form.js";
import { current, update } from "../lib/route.js";
import { chainCard, receiptsCard } from "./ledger-chain.js";
import { commitPage, markChosen } from "./ledger-commits.js";
import { difference } from "./ledger-diff.js";

export function mount(root, { dataset }) {
  const [commits, diff] = [commitsCard(dataset), diffCard(dataset)];
  const side = [chainCard(dataset), diff.card, receiptsCard(dataset)];
  root.append(h("div", { class: "stack ledger-side" }, side), commits.card);
  return (state) => {
    commits.render(state);
    diff.render(state);
  };
}

function point(name, placeholder, label) {
  return h("input", { name, placeholder, size: 20, "aria-label": label });
}

function commitsCard(dataset) {
  const newest = h("button", { type: "button", onclick: () => update({ at: null }) }, "Newest");
  const jump = point("at", "Go to time or @seq", "Go to a time or an @seq");
  const { form, sync } = stateForm({ class: "toolbar" }, [newest, jump]);
  const list = h("div");
  const show = region(list);
  const header = h("header", {}, h("h2", { class: "grow" }, "Commits"), form);
  const card = h("section", { class: "card ledger-commits", "aria-label": "Commits" }, header, list);
  let shown;
  async function render(state) {
    const [before, at] = [shown, state.at ?? ""];
    newest.hidden = !at;
    shown = at;
    if (at !== before) {
      sync(state);
      await show(() => commitPage(dataset, at));
      if (before !== undefined) {
        jump.focus({ preventScroll: true }); // the button that was pressed is gone
        header.scrollIntoView({ block: "nearest" });
      }
    }
    markChosen(list, current().state);
  }
  return { card, render };
}

function diffCard(dataset) {
  const { form, sync } = stateForm({ class: "toolbar" }, [
    field("From", point("from", "time or @seq")),
    field("To", point("to", "now")),
    h("button", { class: "primary" }, "Compare"),
  ]);
  const changes = h("div", { class: "stack", "aria-live": "polite" });
  const show = region(changes);
  const card = h(
    "section",
    { class: "card ledger-diff", "aria-label": "Diff" },
    h("header", {}, h("h2", {}, "Diff")),
    h("div", { class: "card-body stack" }, form, changes),
  );
  let compared;
  function render(state) {
    const points = JSON.stringify([state.from, state.to]);
    if (points === compared && state.to) return; // with no end, the present may have moved on
    sync(state);
    // On a narrow screen the card lies above the commits, far from the button that was pressed.
    if (compared !== undefined && state.from && state.to) card.scrollIntoView({ block: "nearest" });
    compared = points;
    show(() => difference(dataset, state.from, state.to));
  }
  return { card, render };
}
