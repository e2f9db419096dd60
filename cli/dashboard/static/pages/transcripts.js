// Past conversations: the latest or a search's hits, and beside them the one that is open.

import { AGENTS } from "/agents.js";
import { region } from "../lib/api.js";
import { choice, field, fill, h } from "../lib/dom.js";
import { stateForm } from "../lib/form.js";
import { listing, markOpen } from "./transcripts-list.js";
import { thread } from "./transcripts-thread.js";

const KINDS = [
  ["text", "Prompts and answers"],
  ["tool_call", "Tool calls"],
  ["tool_result", "Tool results"],
  ["summary", "Summaries"],
  ["reasoning", "Reasoning"],
];
const FILTERS = ["q", "projects", "folder", "agent", "kind", "since", "until", "file", "limit"];

export function mount(root, { signal }) {
  const { form, sync } = stateForm({ class: "toolbar talk-search", role: "search" }, controls(), ["open", "host", "limit"]);
  const list = h("section", { class: "talk-list stack", "aria-label": "Conversations" });
  const pane = h("section", { class: "card talk-thread", "aria-label": "Open conversation" });
  const [showList, showThread] = [region(list, ["transcripts"]), thread(pane, signal)];
  fill(root, form, h("div", { class: "talk-panes" }, list, pane));
  let listed;
  form.addEventListener("submit", () => (listed = null), { capture: true }); // the same search runs again
  return (state) => {
    const key = JSON.stringify(FILTERS.map((name) => state[name]));
    if (key !== listed) {
      listed = key;
      sync(state);
      showList(async () => markOpen(h("div", { class: "stack" }, await listing(state))));
    }
    const closing = !state.open && pane.contains(document.activeElement);
    root.classList.toggle("talk-reading", Boolean(state.open));
    pane.hidden = !state.open;
    if (closing) list.querySelector("[aria-current=true]")?.focus();
    markOpen(list);
    showThread(state);
  };
}

function controls() {
  const text = (name, size, placeholder) => h("input", { name, size, placeholder });
  return [
    field("Search conversations",
      h("input", { type: "search", name: "q", placeholder: "why was the backoff test flaky" })),
    field("Projects", choice("projects", "This project", [["all", "All projects"]])),
    field("Or folder", text("folder", 6, "shop")),
    field("Agent", choice("agent", "All agents", Object.keys(AGENTS).map((name) => [name, name]))),
    field("Kind", choice("kind", "All but reasoning", KINDS)),
    field("Since", text("since", 7, "Dec 1")),
    field("Until", text("until", 7, "2h ago")),
    field("File", text("file", 8, "src/retry.py")),
    h("button", { class: "primary" }, "Search"),
  ];
}
