// Where a conversation paused, and where it ran into another day in the reader's time zone.

const IDLE_SECONDS_MIN = 15 * 60;

/** By place: `{ place, date, idle, newDay }`. `idle` is in seconds, and 0 if it is short. */
export function findPauses({ places, times }) {
  const pauses = new Map();
  let last = null;
  times.forEach((seconds, index) => {
    if (seconds === null) return;
    const date = new Date(seconds * 1000);
    const gap = last ? (date - last) / 1000 : 0;
    const idle = gap >= IDLE_SECONDS_MIN ? gap : 0;
    const newDay = last !== null && date.toDateString() !== last.toDateString();
    if (idle || newDay) pauses.set(places[index], { place: places[index], date, idle, newDay });
    last = date;
  });
  return pauses;
}

export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.round(minutes / 60);
  return hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} days`;
}

const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(new Date(time));
};

export const shortDay = formatter({ month: "short", day: "numeric" });
const fullDay = formatter({ weekday: "long", year: "numeric", month: "long", day: "numeric" });

export function describePause({ date, idle, newDay }) {
  return [newDay && fullDay(date), idle && `${duration(idle)} idle`].filter(Boolean).join(" · ");
}
