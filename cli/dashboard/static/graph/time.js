// Valid time, in microseconds since 1970. When a fact holds is worked out in Python; this only
// looks its spans up.

import { moment } from "../lib/format.js";

export function holds(fact, at) {
  return fact.spans.some(([start, end]) => (start ?? -Infinity) <= at && at < (end ?? Infinity));
}

export function standing(fact, at) {
  if (holds(fact, at)) return "holds";
  return fact.spans.some(([, end]) => end !== null && end <= at) ? "ended" : "not yet";
}

/** Every instant at which one of the facts begins or ends. */
export function turningPoints(facts) {
  return facts.flatMap((fact) => fact.spans.flat()).filter((at) => at !== null);
}

export function isoOf(at) {
  const millis = Math.floor(at / 1000);
  const rest = String(at - millis * 1000).padStart(3, "0");
  return new Date(millis).toISOString().replace("Z", `${rest}Z`);
}

/** Null for what is no time. `Date` alone would drop the last three digits, and would take a bare
 * date for one in UTC. */
export function microsOf(iso) {
  const timed = (iso ?? "").replace(/^[\d-]{10}$/, "$&T00:00");
  const millis = /^\d{4}-/.test(timed) ? Date.parse(timed) : NaN;
  const rest = /\.\d{3}(\d{3})/.exec(iso)?.[1] ?? 0;
  return Number.isNaN(millis) ? null : millis * 1000 + Number(rest);
}

export function dayOf(at) {
  return minuteOf(at).slice(0, 10);
}

/** Midnight is how a date is kept, so it reads as that date. */
export function minuteOf(at) {
  return moment(isoOf(at)).replace(/ 00:00 .*/, "");
}

/** A span no longer holds at its end, so its last day is that of the instant before. */
export function spanText([start, end]) {
  if (end === null) return `since ${dayOf(start)}`;
  const last = dayOf(Math.max(end - 1, start ?? -Infinity));
  return start === null ? `until ${last}` : `${dayOf(start)} to ${last}`;
}
