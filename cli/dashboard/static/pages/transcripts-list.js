// The latest conversations, or the hits of a search.

import { AGENTS } from "/agents.js";
import { call } from "../lib/api.js";
import { badge, empty, h, warnings } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { LIMIT_MAX, showMore, whole } from "../lib/pager.js";
import { current, href, hrefWith } from "../lib/route.js";
import { folderOf, marked, speaker } from "./transcripts-message.js";
import { conversationOf } from "./transcripts-pointer.js";

const ROWS_DEFAULT = 30;
const CAUSES = {
  other_projects: "in other projects",
  limit: "beyond the end of this list",
  since: "before that date",
  until: "after that date",
  cwd: "in other folders",
  source: "of other agents",
  kinds: "of other kinds",
  file: "in conversations that did not touch that file",
  injected: "in text that a host injected",
  filters: "by several filters together",
};

export function listing(state) {
  const limit = Math.min(whole(state.limit) || ROWS_DEFAULT, LIMIT_MAX);
  const { agent: source, since, until, folder: cwd } = state;
  const scope = { source, since, until, cwd, limit, all_projects: state.projects === "all" };
  return state.q || state.file ? hits(state, scope) : recent(scope);
}

/** Marks the row of the open message, or else one of its conversation, and returns the list. */
export function markOpen(list) {
  const { open = "" } = current().state;
  const rows = [...list.querySelectorAll(".talk-row")];
  const near = rows.filter((row) => conversationOf(row.dataset.pointer) === conversationOf(open));
  const before = near.find((row) => row.getAttribute("aria-current") === "true");
  const chosen = near.find((row) => row.dataset.pointer === open) ?? before ?? near[0];
  for (const row of rows) row.setAttribute("aria-current", row === chosen);
  return list;
}

async function recent(scope) {
  const result = await call("list_recent_sessions", scope);
  const rows = result.sessions.map((session) =>
    row(session, session.started_ts, count(session.messages, "message"), session.title || "Untitled"),
  );
  const none = () => result.left_out || scope.source || scope.since || scope.until || scope.cwd
    ? empty("No conversation fits these filters", "Try all projects, all agents, or other dates.")
    : noLogs();
  return [
    warnings(result),
    rows.length ? card("Recent conversations", rows, scope.limit) : await none(),
    leftOut(result, "conversation"),
  ];
}

async function noLogs() {
  const { places } = await call("log_places");
  const agents = Object.entries(places).map(([agent, paths]) =>
    h("li", {}, h("b", {}, AGENTS[agent]), paths.map((path) => h("p", { class: "mono muted" }, path))));
  return [
    empty("No conversations yet",
      `Those of ${new Intl.ListFormat("en-GB").format(Object.values(AGENTS))} appear here by themselves. `,
      h("code", {}, "mnemolog doctor"), " shows whose logs were found."),
    h("details", { class: "card card-body talk-places" }, h("summary", {}, "Where logs are looked for"), h("ul", {}, agents)),
  ];
}

async function hits({ q, kind, file }, scope) {
  const result = await call("long_search", {
    ...scope, query: q, kinds: kind, file, include_current_session: true,
  });
  const texts = result.hits.map((hit) => hit.snippet);
  const { parts } = await call("mark_matches", { query: q || " ", texts, snippets: true });
  const rows = result.hits.map((hit, index) => row(hit, hit.ts, speaker(hit), marked(parts[index])));
  const title = `${rows.length < scope.limit ? "" : "The first "}${count(rows.length, "hit")}`;
  const none = empty("No message matches", "Try fewer words or fewer filters, or see the ",
    h("a", { href: href("transcripts") }, "recent conversations"), ".");
  return [
    warnings({ warnings: [...new Set([...result.warnings, ...result.coverage.flatMap(gaps)])] }),
    rows.length ? card(title, rows, scope.limit) : none,
    leftOut(result, "hit"),
  ];
}

/** How many rows the project and each filter kept out. */
function leftOut({ left_out: counts = {} }, noun) {
  const all = h("a", { href: hrefWith({ projects: "all" }) }, "Show all projects");
  return Object.keys(CAUSES).filter((cause) => counts[cause]).map((cause) =>
    h("p", { class: "muted" }, `Left out: ${count(counts[cause], noun)} ${CAUSES[cause]}. `,
      cause === "other_projects" && all));
}

/** What a search skipped on one machine. One that did not answer is among the warnings. */
function gaps({ host, index_warnings: notes, agents }) {
  const skipped = (agents ?? []).flatMap(({ agent, unreadable, bad_lines: bad }) => [
    unreadable > 0 && `${count(unreadable, "log")} of ${agent} could not be read`,
    bad > 0 && `${count(bad, "bad line")} in ${agent}'s logs skipped`,
  ]);
  const told = notes?.length ? notes : skipped;
  return told.filter(Boolean).map((text) => (host === "local" ? text : `${host}: ${text}`));
}

function card(title, rows, limit) {
  return h("div", { class: "card" },
    h("header", {}, h("h2", {}, title)),
    h("ul", { class: "rows" }, rows),
    rows.length >= limit && showMore(limit));
}

function row(found, time, detail, text) {
  const host = found.host === "local" ? "" : (found.host ?? "");
  const link = {
    class: "talk-row",
    href: hrefWith({ open: found.pointer, host }),
    "data-pointer": found.pointer,
  };
  return h("li", { "data-key": found.pointer }, h("a", link,
    h("span", { class: "talk-about" },
      badge(found.source),
      host !== "" && badge(host, "accent"),
      h("span", { class: "grow", title: found.cwd },
        [folderOf(found.cwd), detail, found.archived && "archived"].filter(Boolean).join(" · ")),
      time && h("time", {}, moment(time))),
    h("span", { class: "talk-snippet" }, text)));
}
