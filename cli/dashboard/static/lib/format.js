// Numbers and times as people read them.

export function number(value) {
  return value.toLocaleString("en");
}

export function count(value, one, many = `${one}s`) {
  return `${number(value)} ${value === 1 ? one : many}`;
}

/** "2026-03-02", in the browser's time zone. */
export function day(iso) {
  return moment(iso).slice(0, 10);
}

/** "2026-03-02 14:05", in the browser's time zone. */
export function moment(iso) {
  const time = new Date(iso);
  if (Number.isNaN(time.getTime())) return iso;
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace("T", " ");
}
