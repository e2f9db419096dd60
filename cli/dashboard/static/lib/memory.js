// A memory as the lists of `list_memories` show it, and what can be done to it.

import { actionBar, actionButton, seenAt } from "./actions.js";
import { badge, h, unfolding } from "./dom.js";
import { moment } from "./format.js";
import { pager } from "./pager.js";
import { href } from "./route.js";

export const PAGE_MEMORIES = 50;
const EVIDENCE_SHOWN_MAX = 5;
const PUBLICATIONS = new Map([
  ["private", ["private"]],
  ["published", ["published", "good"]],
  ["changed", ["changed since it was published", "warn"]],
  ["replaces", ["replaces a published fact", "warn"]],
]);

export function memoryList(result, offset, key) {
  const more = result.next_offset !== null;
  return h("div", { class: "card", ...seenAt(result) },
    h("ul", { class: "rows" }, result.memories.map((row) => memory(row, result.dataset))),
    pager({ key, offset, size: PAGE_MEMORIES, shown: result.memories.length, more }));
}

/** "codex for sam, on main" or "sam" */
export function authorOf({ actor, author = {} }) {
  const who = author.by === "agent" ? `${author.host ?? "an agent"} for ${actor}` : actor;
  return author.branch ? `${who}, on ${author.branch}` : who;
}

export function editForm(title, value) {
  return { title, verb: "Save", fields: [{ name: "text", label: "Text", value, long: true }] };
}

export function forgetButton(id) {
  return actionButton("Forget", { name: "forget_memory", args: { id }, ids: [id], done: "Forgotten" });
}

function memory(row, dataset) {
  const { id, kind, text, commit, publication } = row;
  const form = editForm(kind === "fact" ? "Edit the fact's description" : `Edit the ${kind}`, text);
  const edit = { name: "edit_memory", form, args: (typed) => ({ id, ...typed }), ids: [id], done: "Saved" };
  return h("li", { class: "memory item", "data-key": id },
    h("div", { class: "item-body" },
      h("p", {}, badge(kind, "accent"), " ", title(row, dataset),
        PUBLICATIONS.has(publication) && [" ", badge(...PUBLICATIONS.get(publication))],
        row.flags.map((flag) => [" ", badge(flag, flag === "from the repository" ? null : "bad")])),
      text && unfolding(text),
      row.cues.length > 0 && h("p", { class: "chips" }, row.cues.map((cue) => badge(cue))),
      evidence(row.evidence),
      h("p", { class: "muted small" },
        `${authorOf(row)} · ${moment(row.at)} · `,
        h("a", { href: href("ledger", { dataset, commit, at: `@${commit}` }) }, `@${commit}`), " · ",
        h("a", { class: "mono", href: href("memories", { dataset, id }) }, id))),
    actionBar(actionButton("Edit", edit), publication && publication !== "published" && publishButton(id), forgetButton(id)));
}

function publishButton(id) {
  const note = "This writes its file in .mnemolog/, for you to commit. It has no Undo here.";
  const form = { title: "Publish to the repository?", note, verb: "Publish" };
  const done = "Written to .mnemolog/, and not committed yet";
  return actionButton("Publish", { name: "publish", form, args: () => ({ ids: [id] }), ids: [id], done });
}

function title({ id, kind, title }, dataset) {
  if (kind === "rule") return h("span", { class: "muted" }, title.replaceAll("_", " "));
  if (kind !== "fact") return h("b", {}, title);
  return h("a", { href: href("graph", { dataset, select: id, focus: id }) }, title);
}

function evidence(pointers) {
  const shown = pointers.slice(0, EVIDENCE_SHOWN_MAX).map((pointer) =>
    pointer.startsWith("transcript://")
      ? h("a", { href: href("transcripts", { open: pointer }) }, pointer)
      : h("span", {}, pointer));
  const more = pointers.length - shown.length;
  return shown.length > 0 && h("p", { class: "chips mono muted" }, shown, more > 0 && `and ${more} more`);
}
