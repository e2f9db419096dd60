// The drawing itself, by Cytoscape. Stored text reaches it only as a label's data.

import { LABEL_PIXELS_MAX, layOut, makeRoom } from "./layout.js";
import { colourOf, freeColours } from "./shapes.js";

const FIT_ZOOM_MAX = 1.3;
const LABELLED_EDGES_MAX = 25;
const ARROWHEAD_PIXELS = 10;

/** Whether so few facts are on show that each can carry its relation. */
export function canLabel(picture, looks) {
  return [...looks.keys()].filter((id) => picture.facts.has(id)).length <= LABELLED_EDGES_MAX;
}

export class Canvas {
  #cy;
  #container;
  #watchers;
  #moved = false;
  #size = "";

  constructor(container, { select, expand }) {
    // Cytoscape adds a style element, which the content policy forbids, unless this id is taken.
    const marker = "__________cytoscape_stylesheet";
    if (!document.getElementById(marker)) {
      document.head.append(Object.assign(document.createElement("template"), { id: marker }));
    }
    this.#container = container;
    freeColours();
    const options = { minZoom: 0.1, maxZoom: 3, autounselectify: true, boxSelectionEnabled: false };
    const cy = globalThis.cytoscape({ container, style: styleOf(container), ...options });
    cy.on("tap", ({ target }) => select(target === cy ? null : target.id()));
    cy.on("dbltap", "node", ({ target }) => expand(target.id()));
    cy.on("mouseover mouseout", "node, edge", ({ target, type }) => {
      target.union(target.connectedEdges()).toggleClass("pointed", type === "mouseover");
    });
    cy.on("drag", "node", ({ target }) => target.connectedEdges().forEach(stopShortOfName));
    cy.on("dragpan scrollzoom pinchzoom", () => (this.#moved = true));
    cy.on("resize", () => {
      // Cytoscape also reports, late, a size that has been dealt with; the picture must not jump.
      const [before, size] = [this.#size, `${cy.width()} ${cy.height()}`];
      this.#size = size;
      if (size !== before && !this.#moved) this.fit();
    });
    this.#cy = cy;
    this.#watchTheme();
  }

  #watchTheme() {
    const restyle = () => this.#cy.style(styleOf(this.#container));
    const [observer, stop] = [new MutationObserver(restyle), new AbortController()];
    observer.observe(document.documentElement, { attributes: true });
    const system = matchMedia("(prefers-color-scheme: dark)");
    system.addEventListener("change", restyle, { signal: stop.signal });
    this.#watchers = [() => observer.disconnect(), () => stop.abort()];
  }

  /** Gives a place to whatever has none. Returns whether anything needed one. */
  place(picture, labelled) {
    const cy = this.#cy;
    const first = cy.nodes().empty();
    const isNew = ({ id }) => !cy.hasElementWithId(id);
    const nodes = [...picture.nodes.values()].filter(isNew);
    const newcomers = cy.add(nodes.map(({ id, name }) => ({ data: { id, label: name } })));
    for (const { id, source, target, relation } of picture.facts.values()) {
      const edge = cy.getElementById(id);
      if (edge.empty()) cy.add({ data: { id, source, target, label: relation } });
      else if (edge.data("source") !== source || edge.data("target") !== target) {
        edge.move({ source, target }); // a merge
      }
    }
    if (newcomers.empty()) return false;
    cy.resize(); // the legend has just been filled
    if (first) layOut(cy, labelled);
    else makeRoom(cy, newcomers, labelled);
    return true;
  }

  /** Takes out what none of the pictures has, since it may have been erased. */
  keepOnly(...pictures) {
    this.#cy.elements().filter((each) => !pictures.some((picture) => picture.has(each.id()))).remove();
  }

  /** `looks` has the classes of each element that is to be seen. */
  paint(picture, looks, labelled) {
    const cy = this.#cy;
    cy.batch(() => {
      cy.elements().forEach((element) => {
        const classes = looks.get(element.id()) ?? ["absent"];
        element.classes(labelled ? [...classes, "named"] : classes);
        const node = picture.nodes.get(element.id());
        const size = node && 14 + 3 * Math.sqrt(Math.min(element.degree(), 40));
        if (node) element.data({ label: node.name, colour: colourOf(node.type), size });
      });
    });
    cy.edges().not(".absent").forEach(stopShortOfName);
  }

  fit() {
    const cy = this.#cy;
    this.#moved = false;
    cy.fit(undefined, 24);
    if (cy.zoom() > FIT_ZOOM_MAX) cy.zoom(FIT_ZOOM_MAX).center();
  }

  zoom(factor) {
    const cy = this.#cy;
    this.#moved = true;
    const renderedPosition = { x: cy.width() / 2, y: cy.height() / 2 };
    cy.zoom({ level: cy.zoom() * factor, renderedPosition });
  }

  /** Brings it into view, if it is outside. */
  reveal(id) {
    const element = this.#cy.getElementById(id);
    if (element.empty()) return;
    const [box, view] = [element.boundingBox(), this.#cy.extent()];
    if (box.x2 < view.x1 || box.x1 > view.x2 || box.y2 < view.y1 || box.y1 > view.y2) {
      this.#cy.center(element);
    }
  }

  clear() {
    this.#cy.elements().remove();
  }

  close() {
    for (const stop of this.#watchers) stop();
    this.#cy.destroy();
  }
}

/** An arrow from below ends at the name under its target, which would otherwise hide its head. */
function stopShortOfName(edge) {
  const node = edge.target();
  const [at, radius] = [node.position(), node.width() / 2];
  const from = edge.controlPoints()?.at(-1) ?? edge.source().position();
  const length = Math.hypot(from.x - at.x, from.y - at.y);
  const [across, down] = [Math.abs(from.x - at.x) / length, (from.y - at.y) / length];
  let gap = 0;
  if ((radius + ARROWHEAD_PIXELS) * down > radius) {
    const name = node.boundingBox({ includeNodes: false, includeOverlays: false });
    gap = Math.max(Math.min((name.y2 - at.y) / down, name.w / 2 / across) - radius, 0);
  }
  if (Math.round(gap) !== edge.data("gap")) edge.data("gap", Math.round(gap));
}

/** A canvas cannot read CSS variables, so graph.css puts the theme's colours on its container. */
function styleOf(container) {
  const css = getComputedStyle(container);
  const [ink, paper, line, accent, alarm] = [
    css.color,
    css.backgroundColor,
    css.columnRuleColor,
    css.caretColor,
    css.textDecorationColor,
  ];
  const text = { "font-family": css.fontFamily, color: ink, "min-zoomed-font-size": 5 };
  const tinted = (colour) => ({ "line-color": colour, "target-arrow-color": colour });
  const rules = {
    node: {
      ...text,
      label: "data(label)",
      "font-size": 12,
      "text-valign": "bottom",
      "text-margin-y": 3,
      "text-wrap": "wrap",
      "text-max-width": LABEL_PIXELS_MAX,
      "text-outline-color": paper,
      "text-outline-width": 2,
    },
    "node[size]": { width: "data(size)", height: "data(size)", "background-color": "data(colour)" },
    edge: {
      ...text,
      ...tinted(line),
      width: 1.2,
      "curve-style": "bezier",
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.8,
      "font-size": 10.5,
      "text-rotation": "autorotate",
      "text-background-color": paper,
      "text-background-opacity": 1,
      "text-background-padding": 1,
    },
    "edge[gap]": { "target-distance-from-node": "data(gap)" },
    "edge.named, edge.near, edge.pointed, edge.chosen": { label: "data(label)" },
    "edge.near, edge.chosen": { ...tinted(accent), width: 1.8, "z-index": 2 },
    "edge.contested": tinted(alarm),
    "edge.chosen": {
      width: 3,
      "underlay-color": accent,
      "underlay-opacity": 0.25,
      "underlay-padding": 13,
    },
    "edge.idle": { "line-style": "dashed", "line-opacity": 0.55, "text-opacity": 0.6 },
    "node.idle": { opacity: 0.35 },
    "node.near, node.chosen, node.pointed": { "font-weight": "bold", "z-index": 2 },
    "node.chosen": { "outline-color": accent, "outline-width": 2.5, "outline-offset": 2 },
    ".unmatched": { opacity: 0.15 },
    // Not `display`, with which the frame would fit only what is shown at one time.
    ".absent": { visibility: "hidden" },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
