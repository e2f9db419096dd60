// Memories: all that holds now, of every kind, to browse, search, edit and forget.

import { call, region } from "../lib/api.js";
import { choice, empty, field, h, warnings } from "../lib/dom.js";
import { stateForm } from "../lib/form.js";
import { PAGE_MEMORIES, memoryList } from "../lib/memory.js";
import { whole } from "../lib/pager.js";
import { href } from "../lib/route.js";

const KINDS = [
  ["fact", "Facts"],
  ["note", "Notes"],
  ["observation", "Observations"],
  ["rule", "Rules"],
  ["lesson", "Lessons"],
];

export function mount(root, { dataset }) {
  const { form, sync } = stateForm({ class: "toolbar", role: "search" }, [
    field("Search memories", h("input", { type: "search", name: "q", placeholder: "deploy friday" })),
    field("Kind", choice("kind", "All kinds", KINDS)),
    field("Stored by", choice("by", "Anyone", [["agent", "Agents"], ["person", "People"]])),
    h("button", { class: "primary" }, "Search"),
  ], ["offset", "id"]);
  const list = h("div", { class: "stack" });
  const show = region(list);
  root.append(h("section", { class: "stack", "aria-label": "Memories" }, form, list));
  return (state) => {
    sync(state);
    show(() => listing(dataset, state));
  };
}

async function listing(dataset, state) {
  const { q: query, kind, by, id } = state;
  const offset = whole(state.offset);
  const result = await call("list_memories", { dataset, query, kind, by, id, offset, limit: PAGE_MEMORIES });
  const all = h("a", { href: href("memories") }, "Show all memories");
  if (result.memories.length) return [warnings(result), memoryList(result, offset), id && h("p", {}, all)];
  if (id) return empty("That memory is gone", "It has been forgotten or replaced, or has ended. ", all);
  if (query || kind || by || offset) return empty("No memory matches", "Try fewer words or filters. ", all);
  return empty("Nothing is remembered here yet", "Try ",
    h("code", {}, "mnemolog remember --text 'Deploys go out on Fridays.'"));
}
