// Numbers and times as people read them.

export function number(value) {
  return value.toLocaleString("en");
}

export function count(value, one, many = `${one}s`) {
  return `${number(value)} ${value === 1 ? one : many}`;
}

// A time names its zone, so that it means the same when it is typed back in.

export function day(iso) {
  return moment(iso).slice(0, 10);
}

/** "2026-03-02 14:05 UTC" */
export function moment(iso, { seconds = false } = {}) {
  const time = new Date(iso);
  return Number.isNaN(time.getTime()) ? iso : `${digits(time, seconds)} UTC`;
}

/** "2026-03-02 06:05 -08:00". A conversation is read by the reader's own days. */
export function localMoment(iso) {
  const time = new Date(iso);
  const ahead = -time.getTimezoneOffset() * 60_000;
  if (!ahead) return moment(iso);
  const zone = (ahead < 0 ? "-" : "+") + digits(Math.abs(ahead)).slice(11);
  return `${digits(time.getTime() + ahead)} ${zone}`;
}

/** "06:05" */
export function localHour(iso) {
  return localMoment(iso).slice(11, 16);
}

function digits(time, seconds) {
  return new Date(time).toISOString().slice(0, seconds ? 19 : 16).replace("T", " ");
}
