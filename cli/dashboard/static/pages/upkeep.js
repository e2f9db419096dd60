// What needs a judgement, and how the store is doing. Each part loads by itself.

import { call, region } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { datasets, findings, machines, setup, sharing } from "./upkeep-health.js";
import { procedures } from "./upkeep-procedures.js";
import { worklist } from "./upkeep-worklist.js";

const ITEMS_MAX = 50;

export function mount(root, { dataset }) {
  const part = () => h("div", { class: "stack" });
  const [work, steps, state, remotes] = [part(), part(), part(), part()];
  const section = (title, content) =>
    h("section", { class: "stack upkeep-section", "aria-label": title }, h("h1", {}, title), content);
  fill(root,
    h("div", { class: "upkeep-column" }, section("Worklist", work), section("Procedures", steps)),
    h("div", { class: "upkeep-column" }, section("Health", state), section("Machines", remotes)));
  region(steps)(async () => procedures(await call("list_procedures", { dataset })));
  region(state)(async () => {
    const report = await call("health");
    return [findings, datasets, sharing, setup].map((card) => card(report));
  });
  region(remotes)(async () => machines(await call("list_remotes")));
  const [showWork, found] = [region(work), call("maintain", { dataset, limit: ITEMS_MAX })];
  return async ({ kind }) => {
    const hadFocus = work.contains(document.activeElement);
    await showWork(async () => worklist(await found, kind, ITEMS_MAX));
    if (hadFocus) work.querySelector("[aria-current=true]")?.focus();
  };
}
