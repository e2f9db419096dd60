// Colours by type, and the small drawings beside the canvas.

const COLOURS = new Map(
  Object.entries({
    Person: "#e8853a",
    Organization: "#d9b125",
    Project: "#8a63d8",
    Product: "#c95fc4",
    System: "#3f7fe0",
    Component: "#6fbdf0",
    Technology: "#1fa98f",
    Concept: "#8c97a8",
    Decision: "#5b55c4",
    Requirement: "#a9714b",
    Issue: "#e04f4f",
    Event: "#f08fb0",
    Date: "#b8a88a",
    Place: "#3c8a3f",
    Role: "#f2b488",
    Topic: "#b9a2ee",
    Lesson: "#a9c23b",
    Procedure: "#5cc977",
    note: "#b4b4b4",
  }),
);

/** A dataset's own type gets a hue from its name, so that it is the same at every visit. */
export function colourOf(type) {
  const hue = [...type].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 7);
  return COLOURS.get(type) ?? `hsl(${hue}, 50%, 55%)`;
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
