// The state of the hash chain, and the receipts that erasure has left in it.

import { call, region } from "../lib/api.js";
import { badge, failure, h } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { href } from "../lib/route.js";

/** A longer ledger is verified only when asked, since every event is hashed again. */
const UNASKED_EVENTS_MAX = 20_000;

export function chainCard(dataset) {
  const body = h("div", { class: "card-body stack", "aria-live": "polite" });
  const show = region(body);
  const verify = async () => verdict(await call("verify", { dataset }));
  const button = h("button", { onclick: () => show(verify) }, "Verify");
  show(async () => {
    // A head that cannot be read is for `verify` to explain.
    const newest = await call("list_commits", { dataset, limit: 1, events: 1 }).catch(() => null);
    if (newest?.seq === 0) return h("p", { class: "muted" }, "There are no events to verify yet.");
    if (!newest || newest.seq <= UNASKED_EVENTS_MAX) return verify();
    const advice = ` Verify checks all ${count(newest.seq, "event")}.`;
    return [h("p", {}, badge("Not verified"), advice), head(newest.commits[0].hash)];
  });
  const header = h("header", {}, h("h2", { class: "grow" }, "Chain"), button);
  return h("section", { class: "card", "aria-label": "Chain" }, header, body);
}

function verdict(result) {
  if (result.ok) {
    const sound = ` ${count(result.seq, "event")}, each tied to the one before.`;
    return [h("p", {}, badge("Intact", "good"), sound), head(result.head)];
  }
  return [
    h("p", {}, badge("Damaged", "bad"), ` The first bad event is @${result.first_bad_seq}.`),
    failure({ message: result.problem }),
  ];
}

function head(hash) {
  return h("code", { class: "chain-head muted", title: "The hash of the newest event" }, hash);
}

export function receiptsCard(dataset) {
  const body = h("div", { class: "card-body stack" });
  const show = region(body);
  const look = (known, until) =>
    show(async () => {
      const { receipts, older } = await call("list_erasures", { dataset, until });
      const found = [...known, ...receipts];
      const none = older ? `None after @${older}.` : "Nothing has been erased.";
      return [
        found.length ? found.map(receipt) : h("p", { class: "muted" }, none),
        older && h("button", { onclick: () => look(found, older) }, "Look further back"),
      ];
    });
  look([]);
  const header = h("header", {}, h("h2", {}, "Erasure receipts"));
  return h("section", { class: "card", "aria-label": "Erasure receipts" }, header, body);
}

function receipt(event) {
  const link = h("a", { href: href("ledger", { at: `@${event.commit}` }) }, `@${event.seq}`);
  return h(
    "div",
    {},
    h("p", {}, link, " ", event.text),
    h("p", { class: "muted small" }, `${moment(event.at)} · ${event.actor}`),
  );
}
