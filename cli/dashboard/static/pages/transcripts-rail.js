// A whole conversation as one line: its matches, its pauses, and the part that is in view.

import { h } from "../lib/dom.js";
import { localHour, moment } from "../lib/format.js";
import { describePause, duration, shortDay } from "./transcripts-pauses.js";

const TICKS_MAX = 100;
const LABEL_DISTANCE_MIN = 0.07; // of the rail's length

/** `{ element, showView }`. `go` is called with the place that was chosen. */
export function rail({ places, times, matches }, pauses, go) {
  const indexes = new Map(places.map((place, index) => [place, index]));
  const share = (place) => (indexes.get(place) ?? places.length - 1) / Math.max(places.length - 1, 1);
  const ticks = (name, marked) =>
    [...new Set(marked.map((place) => Math.round(share(place) * TICKS_MAX)))].map((tick) =>
      placed(h("span", { class: name }), tick / TICKS_MAX));
  const stop = (place, title, main, second) => {
    const button = { type: "button", class: "talk-stop", title, "aria-label": title, onclick: () => go(place) };
    return h("button", button, h("b", {}, main), second);
  };
  const end = (name, place, seconds) => {
    const time = seconds && new Date(seconds * 1000);
    return time
      ? stop(place, `${name}, ${moment(time)}`, shortDay(time), localHour(time))
      : stop(place, name, name);
  };
  const stops = spaced([...pauses.values()], share).map((pause) => {
    const idle = pause.idle > 0 && `+${duration(pause.idle)}`;
    const button = stop(pause.place, describePause(pause), pause.newDay && shortDay(pause.date), idle);
    return placed(button, share(pause.place));
  });
  const view = h("span", { class: "talk-view" });
  const jump = ({ clientY }) => {
    const { top, height } = track.getBoundingClientRect();
    go(places[Math.round(Math.min(Math.max((clientY - top) / height, 0), 1) * (places.length - 1))]);
  };
  const track = h("div", { class: "talk-track", onclick: jump },
    view, ticks("talk-tick-match", matches), ticks("talk-tick-pause", [...pauses.keys()]));
  const element = h("nav", { class: "talk-rail", "aria-label": "Timeline" },
    end("Start", places[0], times.find(Boolean)),
    h("div", { class: "talk-line" }, track, stops),
    end("End", places.at(-1), times.findLast(Boolean)));
  const showView = (visible) => {
    if (!visible.length) return;
    placed(view, share(visible[0])).style.setProperty("--until", share(visible.at(-1)));
  };
  return { element, showView };
}

function placed(element, share) {
  element.style.setProperty("--at", share);
  return element;
}

/** Those that have room for a label: changes of day first, then the longest. */
function spaced(pauses, share) {
  const kept = [];
  for (const pause of pauses.toSorted((a, b) => b.newDay - a.newDay || b.idle - a.idle)) {
    const isFar = (other) => Math.abs(share(other.place) - share(pause.place)) >= LABEL_DISTANCE_MIN;
    if (kept.every(isFar)) kept.push(pause);
  }
  return kept.sort((a, b) => a.place - b.place);
}
