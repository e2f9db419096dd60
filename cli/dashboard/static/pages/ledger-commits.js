// One page of commits, each with its events and the buttons that make it an end of the diff.

import { actionButton, seenAt } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { badge, empty, h, warnings } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";
import { authorOf } from "../lib/memory.js";
import { whole } from "../lib/pager.js";
import { update } from "../lib/route.js";

const EVENTS_FOLDED_MAX = 4;
const EVENTS_UNFOLDED_MAX = 1000;
const TONES = new Map([
  ["assert", "good"],
  ["create", "accent"],
  ["supersede", "warn"],
  ["undo", "warn"],
  ["forget", "bad"],
  ["erase", "bad"],
]);

export async function commitPage(dataset, state) {
  const filters = { entity: state.entity, author: state.author, erasures: state.erasures && true };
  const isFiltered = Object.values(filters).some(Boolean);
  const page = await call("list_commits", { dataset, as_of: state.at, events: EVENTS_FOLDED_MAX, ...filters });
  if (!page.seq && !state.at) {
    const command = h("code", {}, "mnemolog remember");
    return empty("No commits yet", "Each write becomes a commit. Make one with ", command, ".");
  }
  const unfolded = page.commits.find((row) => row.last === whole(state.unfold));
  if (unfolded) {
    const args = { dataset, as_of: `@${unfolded.last}`, limit: 1, events: EVENTS_UNFOLDED_MAX };
    unfolded.events = (await call("list_commits", args)).commits[0].events;
  }
  const go = (label, at) => h("button", { "data-key": label, onclick: () => update({ at }) }, label);
  const end = isFiltered ? "No older commit matches." : "The ledger starts here.";
  return [
    warnings(page),
    !page.commits.length && empty("No commit matches", page.older && `The search has got as far as ${page.older}.`),
    h("ol", { class: "rows", ...seenAt(page) }, page.commits.map((row) => commit(row, page, state, row === unfolded))),
    h("footer", { class: "pager" },
      state.at && go("Newest", null),
      page.older ? go("Older commits", page.older) : h("span", { class: "muted" }, end)),
  ];
}

function commit(row, { dataset }, state, isUnfolded) {
  const [first] = row.events;
  const point = `@${row.last}`;
  const pick = (end, text) => {
    const isChosen = state[end] === point;
    const onclick = () => update({ [end]: isChosen ? null : point, commit: null });
    return h("button", { "aria-pressed": isChosen, "aria-label": `Compare ${end} ${point}`, onclick }, text);
  };
  const alone = () => update({ commit: row.last, from: null, to: null });
  const canUndo = !row.undone && row.last > 1 && first.action !== "erase" && dataset !== "transcripts";
  const undo = { name: "undo", args: { seq: row.last }, done: `Undid ${point}` };
  return h(
    "li",
    { class: "commit", "data-key": row.last, "aria-current": whole(state.commit) === row.last },
    h(
      "header",
      {},
      h("button", { class: "commit-point", title: "Show what it changed", onclick: alone }, point),
      h("time", { datetime: first.at }, moment(first.at, { seconds: true })),
      h("span", { class: "muted small grow" }, `${authorOf(first)} · ${first.channel}`),
      row.undone && badge("undone", "warn"),
      h("code", { class: "muted", title: row.hash }, row.hash.slice(0, 8)),
      pick("from", "From"),
      pick("to", "To"),
      canUndo && actionButton("Undo", undo, { "aria-label": `Undo ${point}` }),
    ),
    eventList(row, isUnfolded),
  );
}

function eventList(row, isUnfolded) {
  const left = row.last - row.first + 1 - row.events.length;
  const unfold = () => update({ unfold: row.last }, { replace: true });
  const rest = isUnfolded
    ? h("span", { class: "muted small" }, `${number(left)} more are in \`mnemolog log\`.`)
    : h("button", { class: "commit-more", onclick: unfold }, count(left, "more event"));
  const lines = row.events.map((event) =>
    h(
      "li",
      { class: "event" },
      h("code", { class: "muted" }, event.seq),
      h("span", { title: event.type }, badge(action(event), TONES.get(event.action))),
      h("span", {}, event.text),
    ),
  );
  return h("ol", { class: "events" }, lines, left > 0 && h("li", {}, rest));
}

function action(event) {
  const words = event.action.replaceAll("_", " ");
  return words.includes(" ") ? words : `${words} ${event.kind.replace("relation", "fact")}`;
}
