// Colours by type, and the small drawings beside the canvas.

// The further from each other first. Each shows on the light paper and on the dark.
const PALETTE = [
  ...["#3f7fe0", "#f08a24", "#2f9e44", "#9560e0", "#f48fc0", "#e6c619", "#35c9dd", "#e03e3e"],
  ...["#96603a", "#8c97a8", "#b8238f", "#a6d96a", "#0f7078", "#c3b1f5", "#f2c19a", "#4a44a8"],
  ...["#857f12", "#a9cdf0", "#932b3c"],
];
const GOLDEN_DEGREES = 137.5;
const given = new Map();

/** Types take colours as they first show, the commonest first, and keep them. With a fixed colour
 * for every type there is, the few on show could be all alike. */
export function colourOf(type) {
  const next = given.size;
  if (!given.has(type)) given.set(type, PALETTE[next] ?? `hsl(${next * GOLDEN_DEGREES}, 50%, 55%)`);
  return given.get(type);
}

export function freeColours() {
  given.clear();
}

export function svg(tag, attributes, ...children) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.append(...children);
  return shape;
}

export function swatch(type) {
  const dot = svg("circle", { cx: 5, cy: 5, r: 5, fill: colourOf(type) });
  return svg("svg", { class: "graph-swatch", viewBox: "0 0 10 10", "aria-hidden": true }, dot);
}
