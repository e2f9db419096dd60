// Where nodes go. A node is placed once, and only the user moves it after that.

const GOLDEN_ANGLE = 2.399963;
const ROOM_PER_NODE_PIXELS = 10_000;
const ROW_PIXELS = 50;
const LETTER_PIXELS = 6.6;
export const LABEL_PIXELS_MAX = 130;

/** Forces first. Then it is stretched to the window's shape, and labels are moved apart. */
export function layOut(cy) {
  const nodes = cy.nodes();
  nodes.positions((_, index) => spiral({ x: 0, y: 0 }, index, 40)); // the same at every visit
  const steps = Math.min(1000, Math.ceil(2e7 / nodes.length ** 2));
  cy.layout({
    name: "cose",
    animate: false,
    fit: false,
    numIter: steps,
    coolingFactor: 0.001 ** (1 / steps),
    idealEdgeLength: () => 70,
    nodeRepulsion: () => 200_000,
    componentSpacing: 60,
  }).run();
  stretch(nodes, Math.max(cy.width() / Math.max(cy.height(), 1), 0.6));
  const taken = [];
  for (const node of nodes.sort((a, b) => b.degree() - a.degree())) {
    settle(node, node.position(), taken, 6);
  }
}

/** Each newcomer takes the nearest free spot to a neighbour that has a place. */
export function makeRoom(cy, newcomers) {
  const placed = cy.nodes().difference(newcomers);
  const taken = placed.map(spotOf);
  for (const node of newcomers) {
    const anchor = node.neighborhood("node").intersection(placed)[0] ?? placed[0];
    settle(node, anchor.position(), taken, 24);
    placed.merge(node);
  }
}

function stretch(nodes, aspect) {
  const width = Math.sqrt(nodes.length * ROOM_PER_NODE_PIXELS * aspect);
  const scaled = (axis, size) => {
    const values = nodes.map((node) => node.position(axis));
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return values.map((value) => ((value - low) / (high - low || 1)) * size);
  };
  const [xs, ys] = [scaled("x", width), scaled("y", width / aspect)];
  nodes.positions((_, index) => ({ x: xs[index], y: ys[index] }));
}

function settle(node, near, taken, stride) {
  const { width } = spotOf(node);
  const crowded = ({ x, y }) =>
    taken.some(
      (spot) => Math.abs(spot.y - y) < ROW_PIXELS && Math.abs(spot.x - x) < (spot.width + width) / 2,
    );
  let step = 0;
  while (crowded(spiral(near, step, stride))) step += 1;
  node.position(spiral(near, step, stride));
  taken.push(spotOf(node));
}

function spotOf(node) {
  const label = Math.min(node.data("label").length * LETTER_PIXELS, LABEL_PIXELS_MAX);
  return { ...node.position(), width: Math.max(label, 50) + 14 };
}

function spiral({ x, y }, step, stride) {
  const [radius, angle] = [stride * Math.sqrt(step), step * GOLDEN_ANGLE];
  return { x: x + radius * Math.cos(angle), y: y + radius * Math.sin(angle) };
}
