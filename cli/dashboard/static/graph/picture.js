// Puts pages of `explore` together into the one picture that is on show.

const OPENING_FACTS = 40;
const OPENING_PAGES_MAX = 8;

/** In another server's graph, a relation's end may have no type. */
const typed = (node) => (node.type ? node : { ...node, type: "no type" });

export class Picture {
  nodes = new Map();
  facts = new Map();
  commits = new Map();
  /** The entities whose last page is here. */
  exhausted = new Set();

  constructor(pages) {
    ({ now: this.now, seq: this.seq, whole: this.whole } = pages[0]);
    for (const page of pages) {
      for (const node of page.nodes) this.nodes.set(node.id, typed(node));
      for (const fact of page.facts) this.facts.set(fact.id, fact);
      for (const commit of page.commits) this.commits.set(commit.seq, commit.at);
      if (page.before === null) this.exhausted.add(page.centre);
    }
  }

  has(id) {
    return this.nodes.has(id) || this.facts.has(id);
  }

  expandable(id) {
    return !this.whole && !this.exhausted.has(id);
  }

  sentence(fact) {
    const [source, target] = [fact.source, fact.target].map((id) => this.nodes.get(id).name);
    return `${source} ${fact.relation} ${target}`;
  }
}

/** The picture now, and as it was `known`. Each time that `open` names an id is one more page.
 * A large graph starts from the ids in `opened`, which the first call fills, so that it stays put. */
export async function gather(explore, { known, focus, open }, opened) {
  const as_of = known === null ? undefined : `@${known}`;
  const first = await explore({});
  if (first.whole || !(focus || first.centre)) {
    return [new Picture([first]), new Picture([as_of ? await explore({ as_of }) : first])];
  }
  const isKnown = async ([around]) => (await explore({ around })).nodes.length > 0;
  if (!opened.has(focus) || !(await isKnown(opened.get(focus)))) {
    opened.set(focus, await opening(explore, focus || first.centre));
  }
  const ids = [...opened.get(focus), ...open];
  const present = new Picture(await pagesOf(explore, ids));
  return [present, as_of ? new Picture(await pagesOf(explore, ids, as_of)) : present];
}

/** A centre with few facts brings its neighbours' too. */
async function opening(explore, centre) {
  const page = await explore({ around: centre });
  const ids = [centre];
  let count = page.facts.length;
  for (const { id } of page.nodes.filter((node) => node.id !== centre)) {
    if (count >= OPENING_FACTS / 2 || ids.length >= OPENING_PAGES_MAX) break;
    count += (await explore({ around: id })).facts.length - 1;
    ids.push(id);
  }
  return ids;
}

export async function pagesOf(explore, ids, as_of) {
  const chains = [...new Set(ids)].map(async (around) => {
    const wanted = ids.filter((id) => id === around).length;
    const pages = [await explore({ around, as_of })];
    while (pages.length < wanted && pages.at(-1).before !== null) {
      pages.push(await explore({ around, as_of, before: pages.at(-1).before }));
    }
    return pages;
  });
  return (await Promise.all(chains)).flat();
}
