// Past conversations: the latest or a search's hits, and beside them the one that is open.

import { AGENTS } from "/agents.js";
import { region } from "../lib/api.js";
import { field, fill, h } from "../lib/dom.js";
import { update } from "../lib/route.js";
import { listing, markOpen } from "./transcripts-list.js";
import { thread } from "./transcripts-thread.js";

const KINDS = [
  ["text", "Prompts and answers"],
  ["tool_call", "Tool calls"],
  ["tool_result", "Tool results"],
  ["summary", "Summaries"],
  ["reasoning", "Reasoning"],
];
const FILTERS = ["q", "projects", "agent", "kind", "since", "file"];

export function mount(root, { signal }) {
  const form = searchForm();
  const list = h("section", { class: "talk-list stack", "aria-label": "Conversations" });
  const pane = h("section", { class: "card talk-thread", "aria-label": "Open conversation" });
  const [showList, showThread] = [region(list), thread(pane, signal)];
  fill(root, form, h("div", { class: "talk-panes" }, list, pane));
  let listed;
  return (state) => {
    const key = JSON.stringify([...FILTERS, "limit"].map((name) => state[name]));
    if (key !== listed) {
      listed = key;
      for (const name of FILTERS) form.elements[name].value = state[name] ?? "";
      showList(() => listing(state)).then(() => markOpen(list));
    }
    const closing = !state.open && pane.contains(document.activeElement);
    root.classList.toggle("talk-reading", Boolean(state.open));
    pane.hidden = !state.open;
    if (closing) list.querySelector("[aria-current=true]")?.focus();
    markOpen(list);
    showThread(state);
  };
}

function searchForm() {
  const search = (event) => {
    event.preventDefault();
    const filters = FILTERS.map((name) => [name, form.elements[name].value.trim()]);
    update({ ...Object.fromEntries(filters), open: null, host: null, limit: null });
  };
  const choice = (name, any, options) =>
    h("select", { name, onchange: search },
      [["", any], ...options].map(([value, label]) => h("option", { value }, label)));
  const form = h("form", { class: "toolbar talk-search", role: "search", onsubmit: search },
    field("Search conversations",
      h("input", { type: "search", name: "q", placeholder: "why was the backoff test flaky" })),
    field("Projects", choice("projects", "This project", [["all", "All projects"]])),
    field("Agent", choice("agent", "All agents", Object.keys(AGENTS).map((name) => [name, name]))),
    field("Kind", choice("kind", "All but reasoning", KINDS)),
    field("Since", h("input", { name: "since", size: 10, placeholder: "YYYY-MM-DD" })),
    field("File", h("input", { name: "file", size: 14, placeholder: "src/retry.py" })),
    h("button", { class: "primary" }, "Search"));
  return form;
}
