// The state of the hash chain.

import { call, region } from "../lib/api.js";
import { UNASKED_EVENTS_MAX } from "../lib/chain.js";
import { badge, failure, h } from "../lib/dom.js";
import { count } from "../lib/format.js";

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
