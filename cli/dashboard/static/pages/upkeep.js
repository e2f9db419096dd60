// What needs a judgement, and how the store is doing. Each part loads by itself.

import { call, region } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { onChange } from "../lib/live.js";
import { LIMIT_MAX, whole } from "../lib/pager.js";
import { checkedHealth, datasets, findings, machines, setup, sharing } from "./upkeep-health.js";
import { procedures } from "./upkeep-procedures.js";
import { worklist } from "./upkeep-worklist.js";

const PAGE_ITEMS = 50;
const SURVEYED_AT_ONCE_MAX = 20_000; // events
const WORK_TOPICS = ["memory", "transcripts"];

export function mount(root, { dataset }) {
  const part = () => h("div", { class: "stack" });
  const [work, steps, health, remotes] = [part(), part(), part(), part()];
  const section = (title, content) =>
    h("section", { class: "stack upkeep-section", "aria-label": title }, h("h1", {}, title), content);
  fill(root,
    h("div", { class: "upkeep-column" }, section("Worklist", work), section("Procedures", steps)),
    h("div", { class: "upkeep-column" }, section("Health", health), section("Machines", remotes)));
  const showHealth = region(health, [...WORK_TOPICS, "datasets"]);
  const cards = (report) =>
    [findings(report, () => check(true)), [datasets, sharing, setup].map((card) => card(report))];
  const check = (all) => showHealth(async (meanwhile) =>
    cards(await checkedHealth(all, (report) => meanwhile(cards(report)))));
  check(false);
  region(remotes, [])(async () => machines(await call("list_remotes")));
  const found = new Map(); // by limit, since going from one kind to another needs no new survey
  onChange(WORK_TOPICS, () => found.clear());
  const [showWork, showSteps] = [region(work, WORK_TOPICS), region(steps)];
  return (state) => {
    const limit = Math.min(whole(state.limit) || PAGE_ITEMS, LIMIT_MAX);
    showSteps(() => procedures(dataset, state));
    showWork(async (meanwhile) => {
      if (!found.has(limit) && work.ariaBusy) {
        const quick = await call("quick_worklist", { dataset, limit });
        if (quick.seq > SURVEYED_AT_ONCE_MAX) meanwhile(worklist(quick, state.kind, limit, { partial: true }));
      }
      if (!found.has(limit)) found.set(limit, call("maintain", { dataset, limit }));
      return worklist(await found.get(limit), state.kind, limit);
    });
  };
}
