// Where nodes go. A node is placed once, and only the user moves it after that.

const GOLDEN_ANGLE = 2.399963;
const ROOM_PER_NODE_PIXELS = 10_000;
const ROW_PIXELS = 50;
const EDGE_PIXELS_MIN = 105; // or its label would cover it
const EDGE_ENDS_PIXELS = 75; // for the arrowhead, and the name under a node
const REACH_PIXELS = 170;
const LETTER_PIXELS = 6.6;
export const LABEL_PIXELS_MAX = 165;

/** Forces first. Then it is stretched to the window's shape, and labels are moved apart. */
export function layOut(cy, labelled) {
  const nodes = cy.nodes();
  nodes.positions((_, index) => spiral({ x: 0, y: 0 }, index, 40)); // the same at every visit
  const steps = Math.min(1000, Math.ceil(2e7 / nodes.length ** 2));
  cy.layout({
    name: "cose",
    animate: false,
    randomize: false,
    fit: false,
    numIter: steps,
    coolingFactor: 0.001 ** (1 / steps),
    idealEdgeLength: () => 70,
    nodeRepulsion: () => 200_000,
    componentSpacing: 60,
  }).run();
  stretch(nodes, Math.max((1.1 * cy.width()) / Math.max(cy.height(), 1), 0.6));
  const taken = [];
  for (const node of nodes.sort((a, b) => b.degree() - a.degree())) {
    settle(node, node.position(), taken, 6, labelled);
  }
}

/** Newcomers take the free spots just beyond a neighbour that has a place, seen from the middle. */
export function makeRoom(cy, newcomers, labelled) {
  const placed = cy.nodes().difference(newcomers);
  const taken = placed.map(spotOf);
  const mean = (axis) => taken.reduce((sum, spot) => sum + spot[axis], 0) / taken.length;
  const middle = { x: mean("x"), y: mean("y") };
  for (const node of newcomers) {
    const anchor = node.neighborhood("node").intersection(placed)[0] ?? placed[0];
    const { x, y } = anchor.position();
    const angle = Math.atan2(y - middle.y, x - middle.x);
    const beyond = { x: x + REACH_PIXELS * Math.cos(angle), y: y + REACH_PIXELS * Math.sin(angle) };
    settle(node, beyond, taken, 20, labelled);
    placed.merge(node);
  }
}

function stretch(nodes, aspect) {
  const width = Math.sqrt(Math.max(nodes.length, 8) * ROOM_PER_NODE_PIXELS * aspect);
  const scaled = (axis, size) => {
    const values = nodes.map((node) => node.position(axis));
    const sorted = values.toSorted((a, b) => a - b);
    const byValue = (value) => (value - sorted[0]) / (sorted.at(-1) - sorted[0] || 1);
    const byRank = (value) => sorted.indexOf(value) / (sorted.length - 1 || 1);
    // Going mostly by rank opens up the crowded middle, and draws outliers in.
    return values.map((value) => (0.25 * byValue(value) + 0.75 * byRank(value)) * size);
  };
  const [xs, ys] = [scaled("x", width), scaled("y", width / aspect)];
  nodes.positions((_, index) => ({ x: xs[index], y: ys[index] }));
}

function settle(node, near, taken, stride, labelled) {
  const { width } = spotOf(node);
  const gaps = gapsAround(node, labelled);
  const neighbours = taken.filter(({ id }) => gaps.has(id));
  const crowded = ({ x, y }) =>
    neighbours.some((at) => Math.hypot(at.x - x, at.y - y) < gaps.get(at.id)) ||
    taken.some(
      (at) => Math.abs(at.y - y) < ROW_PIXELS && Math.abs(at.x - x) < (at.width + width) / 2,
    );
  let step = 0;
  while (crowded(spiral(near, step, stride))) step += 1;
  node.position(spiral(near, step, stride));
  taken.push(spotOf(node));
}

/** How far each neighbour must be. Where all edges are labelled, each has room for its label. */
function gapsAround(node, labelled) {
  const gap = (other) => {
    const labels = labelled ? node.edgesWith(other).map(labelWidth) : [];
    return Math.max(EDGE_PIXELS_MIN, ...labels.map((label) => label + EDGE_ENDS_PIXELS));
  };
  return new Map(node.neighborhood("node").map((other) => [other.id(), gap(other)]));
}

function labelWidth(element) {
  return Math.min(element.data("label").length * LETTER_PIXELS, LABEL_PIXELS_MAX);
}

function spotOf(node) {
  return { id: node.id(), ...node.position(), width: Math.max(labelWidth(node), 50) + 14 };
}

function spiral({ x, y }, step, stride) {
  const [radius, angle] = [stride * Math.sqrt(step), step * GOLDEN_ANGLE];
  return { x: x + radius * Math.cos(angle), y: y + radius * Math.sin(angle) };
}
