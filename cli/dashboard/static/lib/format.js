// Numbers and times as people read them.

export function number(value) {
  return value.toLocaleString("en");
}

export function count(value, one, many = `${one}s`) {
  return `${number(value)} ${value === 1 ? one : many}`;
}

// A time is shown in the reader's zone and names it, so that it can be typed back in.

let offsetAt = (time) => -time.getTimezoneOffset();

/** The browser's zone, as the server takes it. */
export function ownZone() {
  const name = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "";
  return { name, offset: Math.round(offsetAt(new Date()) * 60) };
}

/** A file is shown in its writer's zone, at whose midnights its dates lie. */
export function showIn({ name, offset }) {
  try {
    const format = new Intl.DateTimeFormat("en", { timeZone: name, timeZoneName: "longOffset" });
    offsetAt = (time) => {
      const [, sign, hours, minutes] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
      return sign ? (sign === "-" ? -1 : 1) * (hours * 60 + Number(minutes)) : 0;
    };
  } catch {
    offsetAt = () => offset / 60;
  }
}

/** A calendar date stays as it is. */
export function day(iso) {
  return moment(iso).slice(0, 10);
}

/** "2026-03-02 06:05 -08:00", or "2026-03-02 14:05 UTC" */
export function moment(iso, { seconds = false } = {}) {
  const time = new Date(iso);
  if (Number.isNaN(time.getTime()) || (typeof iso === "string" && !iso.includes("T"))) return iso;
  const ahead = offsetAt(time) * 60_000;
  const zone = ahead ? (ahead < 0 ? "-" : "+") + digits(Math.abs(ahead)).slice(11) : "UTC";
  return `${digits(time.getTime() + ahead, seconds)} ${zone}`;
}

/** "06:05" */
export function localHour(iso) {
  return moment(iso).slice(11, 16);
}

function digits(time, seconds) {
  return new Date(time).toISOString().slice(0, seconds ? 19 : 16).replace("T", " ");
}
