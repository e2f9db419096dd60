// The report of `health`, card by card, and the machines of `list_remotes`.

import { call } from "../lib/api.js";
import { UNASKED_EVENTS_MAX } from "../lib/chain.js";
import { copyButton } from "../lib/copy.js";
import { badge, empty, h, warnings } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";

const TONES = new Map([
  ["ok", "good"], ["not_verified", "warn"], ["current", "good"], ["ready", "good"], ["endpoint", "good"],
  ["behind", "warn"], ["busy", "warn"], ["missing", "warn"], ["verifying", null], ["off", null], ["duplicate", null],
]);

const state = (word) => badge(word.replaceAll("_", " "), TONES.has(word) ? TONES.get(word) : "bad");
const note = (...text) => h("p", { class: "muted small" }, text);
const headline = (name, ...rest) =>
  h("p", { class: "upkeep-headline" }, h("b", { class: "grow" }, name), rest);

function card(title, rows, aside) {
  return h("section", { class: "card", "aria-label": title },
    h("header", {}, h("h2", { class: "grow" }, title), aside), list(rows));
}

function list(rows) {
  return h("ul", { class: "rows" }, rows.map((row) => h("li", { class: "upkeep-item" }, row)));
}

/** `health` reads only a ledger's end, so a ledger is called ok only once it has been verified. */
export async function checkedHealth(all, meanwhile) {
  const report = await call("health");
  const sound = report.datasets.filter(({ ledger }) => ledger === "ok");
  for (const row of sound) row.ledger = all || row.seq <= UNASKED_EVENTS_MAX ? "verifying" : "not_verified";
  for (const row of sound.filter(({ ledger }) => ledger === "verifying")) {
    meanwhile(report);
    const { ok, problem } = await call("verify", { dataset: row.name }).catch((error) => ({ problem: error.message }));
    row.ledger = ok === undefined ? "not_verified" : ok ? "ok" : "damaged";
    row.problem = problem;
    if (ok === false) report.findings.push({ serious: true, message: `${row.name}: ${problem}` });
  }
  return report;
}

function verdict(report, verifyAll) {
  if (report.findings.some(({ serious }) => serious)) return badge("needs mending", "bad");
  if (report.datasets.some(({ ledger }) => ledger === "verifying")) return badge("verifying");
  if (report.datasets.every(({ ledger }) => ledger !== "not_verified")) return badge("nothing needs mending", "good");
  return h("div", { class: "actions" }, h("button", { type: "button", onclick: verifyAll }, "Verify the long ledgers"));
}

export function findings(report, verifyAll) {
  const rows = report.findings.toSorted((a, b) => b.serious - a.serious).map((finding) => [
    h("p", {}, finding.serious ? badge("problem", "bad") : badge("advice", "warn"), " ", finding.message),
    finding.fix && h("div", { class: "upkeep-command" }, h("code", {}, finding.fix), copyButton("Copy the command")),
  ]);
  return [warnings(report), card("Findings", rows.length ? rows : [note("There are none.")], verdict(report, verifyAll))];
}

export function datasets(report) {
  const rows = report.datasets.map((row) => [
    headline(row.name, row.seq != null && h("code", { class: "muted" }, `@${row.seq}`), state(row.ledger)),
    row.problem && note(row.problem),
    h("p", { class: "upkeep-badges" }, row.projections.map(projection),
      row.pending_embeddings > 0 && badge(`${number(row.pending_embeddings)} to embed`, "warn")),
    row.model && note("Embedded with ", row.model),
  ]);
  return card("Datasets", rows.length ? rows : [note("The first thing remembered makes one.")]);
}

function projection({ name, state: word, lag }) {
  if (word === "current") return badge(`${name} current`);
  if (word === "behind") return badge(`${name} ${count(lag, "event")} behind`, "warn");
  return badge(`${name} ${word === "missing" ? "not built yet" : word}`, TONES.get(word) ?? "bad");
}

export function sharing(report) {
  const rows = report.datasets.filter((row) => row.shared).map(({ name, shared }) => [
    headline(name,
      badge(`${number(shared.waiting)} waiting`, shared.waiting ? "warn" : null),
      badge(`${number(shared.refused.length)} refused`, shared.refused.length ? "bad" : null)),
    h("code", {}, shared.url ?? "Its stream's address is lost."),
    note("Last contact: ", shared.reached_at ? moment(shared.reached_at) : "never"),
    shared.refused.map((write) => h("div", { class: "upkeep-detail" },
      h("p", {}, `${write.tool}, queued ${moment(write.queued_at)}: ${write.refusal}`),
      h("code", { class: "muted" }, write.arguments))),
  ]);
  return rows.length > 0 && card("Shared datasets", rows);
}

export function setup({ model, data_folder: folder, transcripts, last_sync: synced }) {
  const stores = transcripts.map(({ agent, stores, logs, unread }) => [
    headline(agent, badge(count(logs, "log")), unread > 0 && badge(`${number(unread)} not synced`, "warn")),
    stores.map((path) => note(path)),
  ]);
  return [
    card("Transcript stores", stores.length ? stores : [note("No agent's logs were found.")],
      note(synced ? `synced ${moment(synced)}` : "never synced")),
    card("Model and disk", [
      [headline("Model", state(model.state)),
        note(model.state === "off" ? "Recall goes by words alone." : model.name),
        model.failure && note(model.failure)],
      [headline("Data folder", badge(`${(folder.free_bytes / 2 ** 30).toFixed(1)} GiB free`)), note(folder.path)],
    ]),
  ];
}

export function machines(result) {
  const rows = result.machines.map(({ route, destination, latency_ms: latency, version, ...row }) => [
    headline(row.host,
      latency != null && h("span", { class: "muted small" }, `${number(Math.round(latency))} ms`),
      state(row.status)),
    note([destination ? `ssh ${destination}` : route.join(" → "), version && `version ${version}`].filter(Boolean).join(" · ")),
    row.problem && h("p", { class: "small" }, row.problem),
  ]);
  const none = empty("No other machines", h("code", {}, "mnemolog remote add"),
    " brings another machine's conversations into searches.");
  return [warnings(result), h("div", { class: "card" }, rows.length ? list(rows) : none)];
}
