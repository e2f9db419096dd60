// Review: what agents have stored that no person has looked at, and what they were asked to store.

import { actionBar, actionButton, seenAt } from "../lib/actions.js";
import { call, region } from "../lib/api.js";
import { badge, empty, h, unfolding, warnings } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";
import { authorOf, editForm } from "../lib/memory.js";
import { LIMIT_MAX, showMore, whole } from "../lib/pager.js";
import { href } from "../lib/route.js";

const PAGE_COMMITS = 20;

export function mount(root, { dataset }) {
  const list = h("div", { class: "stack" });
  const show = region(list, ["memory", "review"]);
  root.append(list);
  return (state) => show(async () => {
    const limit = Math.min(whole(state.limit) || PAGE_COMMITS, LIMIT_MAX);
    const names = [...new Set([dataset, "user"])];
    const results = await Promise.all(names.map((name) => call("review", { dataset: name, limit })));
    const cards = results.flatMap((result) => [commits(result, limit), captures(result)]).filter(Boolean);
    const none = empty("Nothing to review", "What an agent stores waits here until you keep, edit or undo it.");
    const held = results[0].under_way;
    const note = held > 0 && `Conversations that are under way may yet store ${count(held, "request")} of yours.`;
    return [results.map(warnings), cards.length ? cards : none, note && h("p", { class: "muted" }, note)];
  });
}

function card(result, title, header, ...body) {
  return h("section", { class: "card", "aria-label": title, ...seenAt(result) },
    h("header", {}, h("h2", {}, title), header), body);
}

function keep(label, seqs, attributes) {
  const done = `Kept ${count(seqs.length, "commit")}`;
  return actionButton(label, { name: "review_keep", args: { seqs }, commits: seqs, reviews: true, done }, attributes);
}

function commits(result, limit) {
  const seqs = result.commits.map((row) => row.commit);
  const title = result.dataset === "user" ? "Stored by agents for all projects" : "Stored by agents";
  return seqs.length > 0 && card(result, title,
    [badge(number(seqs.length + result.more)),
      h("span", { class: "muted small grow" }, "Each is in force while it waits."),
      seqs.length > 1 && actionBar(keep(`Keep these ${seqs.length}`, seqs))],
    h("ul", { class: "rows" }, result.commits.toReversed().map(commit)),
    result.more > 0 && h("p", { class: "pager muted" }, `Waiting too: ${count(result.more, "older commit")}.`),
    result.more > 0 && showMore(limit));
}

function commit(row) {
  const { dataset, commit: seq, texts, author: { conversation } } = row;
  const subject = { commits: [seq], reviews: true };
  const edit = ({ id, kind, text }) => actionButton("Edit", {
    ...subject, name: "review_edit", done: "Saved and kept",
    form: editForm(`Edit the ${kind}`, text), args: (typed) => ({ seq, id, ...typed }),
  });
  const wording = (each) => h("div", { class: "item review-text", "data-key": each.id },
    h("div", { class: "item-body" }, unfolding(each.text || "No description.")), actionBar(edit(each)));
  const inLedger = href("ledger", { dataset, commit: seq, at: `@${seq}`, unfold: seq });
  const isNews = ({ text }) => texts.length > 1 || !row.lines.some((line) => line.includes(text));
  return h("li", { class: "item", "data-key": seq },
    h("div", { class: "item-body" },
      h("p", { class: "muted small" },
        h("a", { href: inLedger }, `@${seq}`), ` · ${authorOf(row)} · ${moment(row.at)}`,
        conversation && [" · ", h("a", { href: href("hints", { conversation }) }, "what it was told")]),
      row.lines.map((line) => h("p", {}, line)),
      row.more_events > 0 && h("a", { class: "small", href: inLedger }, count(row.more_events, "more event")),
      texts.filter(isNews).map(wording)),
    actionBar(
      keep("Keep", [seq], { class: "primary" }),
      texts.filter((each) => !isNews(each)).map(edit),
      actionButton("Take back", { ...subject, name: "review_undo", args: { seq }, done: "Taken back" })));
}

function captures(result) {
  return result.captures.length > 0 && card(result, "Asked for, and not stored",
    h("span", { class: "muted small" }, "You told an agent to remember these."),
    h("ul", { class: "rows" }, result.captures.map(capture)));
}

function capture({ id, at, host, text }) {
  const store = { name: "review_store", done: "Stored" };
  const form = { title: "Drop this sentence?", note: "It is not in the ledger, so this cannot be undone.", verb: "Drop" };
  return h("li", { class: "item", "data-key": id },
    h("div", { class: "item-body" }, h("p", { class: "muted small" }, `${host} · ${moment(at)}`), unfolding(text)),
    actionBar(
      actionButton("Store", { ...store, args: { capture: id } }, { class: "primary" }),
      actionButton("Edit", { ...store, form: editForm("Edit and store", text), args: (typed) => ({ capture: id, ...typed }) }),
      actionButton("Drop", { name: "review_drop", form, args: () => ({ capture: id }), done: "Dropped" })));
}
