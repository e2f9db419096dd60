// Hints: what each conversation was told and why, what none was, and what one would be.

import { call, region } from "../lib/api.js";
import { badge, empty, field, h, warnings } from "../lib/dom.js";
import { stateForm } from "../lib/form.js";
import { count, moment } from "../lib/format.js";
import { PAGE_MEMORIES, memoryList } from "../lib/memory.js";
import { pager, whole } from "../lib/pager.js";
import { href, hrefWith } from "../lib/route.js";

const PAGE_HINTS = 50;
const NO_MEMORIES = ["fix", "passage"];
const OCCASIONS = new Map([
  ["session-start", "at the start"],
  ["subagent-start", "as a subagent started"],
  ["prompt", "at a prompt"],
  ["tool", "after a tool call"],
]);

export function mount(root, { dataset }) {
  const { form, sync } = stateForm({ class: "stack" }, [
    field("Prompt", h("input", { type: "search", name: "prompt", placeholder: "add a column" })),
    field("Or a file that is read", h("input", { name: "path", placeholder: "migrations/001.sql" })),
    field("Or a command", h("input", { name: "command", placeholder: "make test" })),
    field("And its error", h("input", { name: "error", placeholder: "database is locked" })),
    h("button", { class: "primary" }, "Try"),
  ]);
  const [tried, list] = [h("div", { class: "hints-trial", "aria-live": "polite" }), h("div", { class: "stack" })];
  const [showTried, showList] = [region(tried), region(list, ["memory", "hints"])];
  root.append(
    h("section", { class: "stack", "aria-label": "What agents were told" }, list),
    h("section", { class: "card", "aria-label": "Try it" },
      h("header", {}, h("h2", {}, "What would an agent be told?")),
      h("div", { class: "card-body" }, form), tried));
  return (state) => {
    sync(state);
    showTried(() => trial(dataset, state));
    showList(async () => [views(state), await (state.view === "never" ? neverGiven : given)(dataset, state)]);
  };
}

function views({ view }) {
  const tab = (label, name) => h("a", {
    href: hrefWith({ view: name, offset: null, conversation: null }), "aria-current": name === view,
  }, label);
  return h("nav", { class: "tabs", "aria-label": "Views" }, tab("By conversation"), tab("Never given", "never"));
}

async function given(dataset, { conversation, ...state }) {
  const offset = whole(state.offset);
  const result = await call("list_hints", { dataset, conversation, offset, limit: PAGE_HINTS });
  const all = conversation && h("a", { href: hrefWith({ conversation: null, offset: null }) }, "Show all conversations");
  if (!result.hints.length) {
    return empty(conversation ? "That conversation was told nothing" : "No agent has been told anything yet",
      all ?? ["The hooks give hints, once ", h("code", {}, "mnemolog setup"), " has registered them."]);
  }
  const groups = Map.groupBy(result.hints, (row) => `${row.host} ${row.conversation}`);
  return [
    warnings(result),
    all && h("p", {}, all),
    [...groups].map(([key, rows]) => conversationCard(key, rows)),
    pager({ offset, size: PAGE_HINTS, shown: result.hints.length, more: result.more }),
  ];
}

function conversationCard(key, rows) {
  const [{ host, conversation }] = rows;
  const only = href("hints", { conversation });
  const when = (row) => [moment(row.at), OCCASIONS.get(row.hook), row.trigger, row.subagent && "to a subagent"];
  return h("div", { class: "card", "data-key": key },
    h("header", {}, badge(host),
      h("h2", { class: "grow" }, conversation ? h("a", { href: only }, conversation) : "An unknown conversation")),
    h("ul", { class: "rows" }, rows.map((row) => hint(row, when(row).filter(Boolean).join(" · ")))));
}

function hint({ at, dataset, kind, id, text, flags = [], why }, when) {
  const isMemory = text !== null && !NO_MEMORIES.includes(kind) && id !== "position";
  const said = isMemory ? h("a", { href: href("memories", { dataset, id }) }, text) : text;
  return h("li", { class: "item-body", "data-key": `${at} ${id}` },
    h("p", {}, badge(kind, "accent"), " ",
      said ?? h("span", { class: "muted" }, "It has been forgotten, or has ended."),
      flags.map((flag) => [" ", badge(flag, "bad")])),
    why && h("p", { class: "small" }, `Why: ${why}`),
    when && h("p", { class: "muted small" }, when));
}

async function neverGiven(dataset, state) {
  const offset = whole(state.offset);
  const result = await call("list_memories", { dataset, never_given: true, offset, limit: PAGE_MEMORIES });
  if (!result.memories.length) return empty("None", "Any memory that no hook has given would be listed here.");
  const scope = "No hook has given these to a conversation that the log still holds. A cue helps a memory to arrive.";
  return [warnings(result), h("p", { class: "muted" }, scope), memoryList(result, offset)];
}

async function trial(dataset, { prompt, path, command, error }) {
  if (!(prompt || path || command || error)) return null;
  const result = await call("try_hints", { dataset, prompt, path, command, error });
  if (!result.hints.length) return empty("It would be told nothing", "No memory matches well enough.");
  return h("ul", { class: "rows" }, result.hints.map((row) => hint(row)),
    result.more > 0 && h("li", { class: "muted small" }, `${count(result.more, "more hint")} would only be counted.`));
}
