// A slider over one clock. Each step is a change, so an arrow key always leads to the next one.

import { fill, h } from "../lib/dom.js";
import { svg } from "./shapes.js";
import { dayOf, minuteOf } from "./time.js";

const MARKS_MAX = 200;
const DATES_MAX = 5;

export class Slider {
  #stops = [];
  #input;
  #output = h("span", { class: "graph-clock-value", "aria-hidden": true });
  #scale = svg("svg", { "aria-hidden": true });
  #reset;

  /** `choose` is given a stop's value, or null for the default. */
  constructor(label, hint, resetLabel, choose) {
    const oninput = () => choose(this.#stops[this.#input.valueAsNumber].value);
    this.#input = h("input", { type: "range", min: 0, step: 1, "aria-label": label, oninput });
    this.#reset = h("button", { type: "button", onclick: () => choose(null) }, resetLabel);
    const name = h("span", { class: "muted small" }, label);
    this.element = h(
      "div",
      { class: "graph-clock" },
      h("div", { title: hint }, name, this.#output),
      h("div", { class: "graph-track" }, this.#input, this.#scale),
      this.#reset,
    );
  }

  /** A stop has a `value`, a time `at` and a `text`. */
  show(stops, index) {
    this.#stops = stops;
    Object.assign(this.#input, { max: stops.length - 1, value: index, disabled: stops.length < 2 });
    this.#input.setAttribute("aria-valuetext", stops[index].text);
    fill(this.#output, stops[index].text);
    fill(this.#scale, stops.length > 1 && [marks(stops), dates(stops)]);
  }
}

function marks(stops) {
  return spread(stops, MARKS_MAX).map(({ x }) => svg("line", { x1: x, x2: x, y1: 0, y2: 5 }));
}

function dates(stops) {
  const oneDay = dayOf(stops[0].at) === dayOf(stops.at(-1).at);
  const labelOf = ({ at }) => (oneDay ? minuteOf(at).slice(11, 16) || "00:00" : dayOf(at));
  const chosen = spread(stops, DATES_MAX);
  const anchors = { "0%": "start", "100%": "end" };
  return chosen.flatMap((stop, index) => {
    const [text, anchor] = [labelOf(stop), anchors[stop.x]];
    if (!anchor && [chosen[index - 1], chosen.at(-1)].map(labelOf).includes(text)) return [];
    return svg("text", { x: stop.x, y: 17, "text-anchor": anchor ?? "middle" }, text);
  });
}

/** At most `count` of the stops, evenly, each with its place on the track. */
function spread(stops, count) {
  const [last, length] = [stops.length - 1, Math.min(count, stops.length)];
  return Array.from({ length }, (_, step) => {
    const index = Math.round((step * last) / (length - 1));
    return { ...stops[index], x: `${(100 * index) / last}%` };
  });
}
