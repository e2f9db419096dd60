// Ledger: the commits, the diff between two points, and the state of the chain.

import { region } from "../lib/api.js";
import { field, h } from "../lib/dom.js";
import { stateForm } from "../lib/form.js";
import { chainCard } from "./ledger-chain.js";
import { commitPage } from "./ledger-commits.js";
import { difference } from "./ledger-diff.js";

export function mount(root, { dataset }) {
  const [commits, diff] = [commitsCard(dataset), diffCard(dataset)];
  const side = [chainCard(dataset), diff.card];
  root.append(h("div", { class: "stack ledger-side" }, side), commits.card);
  return (state) => {
    commits.render(state);
    diff.render(state);
  };
}

function commitsCard(dataset) {
  const { form, sync } = stateForm({ class: "toolbar card-body", role: "search" }, [
    field("Entity", h("input", { type: "search", name: "entity", placeholder: "billing" })),
    field("Author", h("input", { name: "author", placeholder: "agent or codex" })),
    field("Up to", h("input", { name: "at", placeholder: "Dec 1 or @seq" })),
    h("label", { class: "check" }, h("input", { type: "checkbox", name: "erasures" }), "Erasure receipts"),
    h("button", { class: "primary" }, "Find"),
  ]);
  const list = h("div");
  const show = region(list);
  const header = h("header", {}, h("h2", {}, "Commits"));
  const card = h("section", { class: "card ledger-commits", "aria-label": "Commits" }, header, form, list);
  let shown;
  async function render(state) {
    const [before, at] = [shown, (shown = state.at ?? "")];
    sync(state);
    await show(() => commitPage(dataset, state));
    if (before !== undefined && at !== before) header.scrollIntoView({ block: "nearest" });
  }
  return { card, render };
}

function diffCard(dataset) {
  const { form, sync } = stateForm({ class: "toolbar" }, [
    field("From", h("input", { name: "from", placeholder: "2h ago or @seq" })),
    field("To", h("input", { name: "to", placeholder: "now" })),
    h("button", { class: "primary" }, "Compare"),
  ], ["commit"]);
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
    const points = JSON.stringify([state.from, state.to, state.commit]);
    if (points === compared) return;
    sync(state);
    // On a narrow screen the card lies above the commits, far from the button that was pressed.
    if (compared !== undefined && (state.commit || state.to)) card.scrollIntoView({ block: "nearest" });
    compared = points;
    show(() => difference(dataset, state));
  }
  form.addEventListener("submit", () => (compared = null), { capture: true });
  return { card, render };
}
