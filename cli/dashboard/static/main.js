// The shell: the tabs, the dataset, the theme, and which page is shown.
//
// A page is `pages/NAME.js` with `pages/NAME.css`. It exports `mount(root, { dataset, signal })`,
// which builds it and returns `render(state)`. That is called with the hash's state, at once and
// on every change. Leaving the page or changing the dataset aborts `signal`. A page stays live by
// drawing into a `region` (lib/api.js).

import { dropQuotes, undoLatest } from "./lib/actions.js";
import { call } from "./lib/api.js";
import { failure, fill, h, loading, sentence } from "./lib/dom.js";
import { onChange, startPolling, watch } from "./lib/live.js";
import { current, href } from "./lib/route.js";

const PAGES = new Map([
  ["graph", "Graph"],
  ["memories", "Memories"],
  ["review", "Review"],
  ["recall", "Recall"],
  ["hints", "Hints"],
  ["ledger", "Ledger"],
  ["transcripts", "Transcripts"],
  ["upkeep", "Upkeep and health"],
]);

const [main, tabs, picker, toggle, status] = ["main", "pages", "dataset", "theme", "status"].map(
  (id) => document.getElementById(id),
);
const sheets = new Map();
let shown;
let known = { default: "", datasets: [] };

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const bySystem = () => (system.matches ? "dark" : "light");
  const apply = () => {
    const theme = localStorage.getItem("theme") ?? bySystem();
    document.documentElement.dataset.theme = theme;
    toggle.setAttribute("aria-pressed", theme === "dark");
    dispatchEvent(new Event("themechange"));
  };
  toggle.addEventListener("click", () => {
    const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    if (other === bySystem()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", other);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

function styled(page) {
  if (!sheets.has(page)) {
    const link = h("link", { rel: "stylesheet", href: `/static/pages/${page}.css` });
    sheets.set(page, new Promise((done) => (link.onload = link.onerror = done)));
    document.head.append(link);
  }
  return sheets.get(page);
}

function drawHeader(page, dataset) {
  document.title = `${PAGES.get(page)} · ${dataset} · Mnemolog`;
  for (const tab of tabs.children) {
    tab.href = href(tab.dataset.page);
    tab.setAttribute("aria-current", tab.dataset.page === page ? "page" : "false");
  }
  const names = [...new Set([known.default, ...known.datasets, dataset])];
  const options = names.filter((name) => name !== "transcripts" || page === "ledger" || name === dataset);
  fill(picker, options.map((name) => h("option", { value: name }, name))).value = dataset;
}

async function open(page, dataset, signal) {
  fill(main, loading());
  const [module] = await Promise.all([import(`./pages/${page}.js`), styled(page), watch(dataset)]);
  if (signal.aborted) return null;
  onChange(["memory"], dropQuotes);
  onChange(["datasets"], () => listDatasets().then(() => signal.aborted || drawHeader(page, dataset)));
  const root = h("div", { class: `page page-${page}` });
  fill(main, root);
  return module.mount(root, { dataset, signal });
}

async function route() {
  const { page, state } = current();
  if (!PAGES.has(page)) return location.replace(href("graph", state));
  const dataset = state.dataset || known.default;
  if (shown?.page !== page || shown.dataset !== dataset) {
    shown?.left.abort();
    const left = new AbortController();
    drawHeader(page, dataset);
    shown = { page, dataset, left, mounted: open(page, dataset, left.signal) };
  }
  const { left, mounted } = shown;
  try {
    const render = await mounted;
    if (!left.signal.aborted) await render?.(current().state);
  } catch (error) {
    if (!left.signal.aborted) fill(main, h("div", { class: "page" }, failure(error)));
    reportError(error);
  }
}

/** If this project's dataset is damaged, the pages that say so must still open. */
async function listDatasets() {
  known = await call("list_datasets").catch(() => known);
}

function showStatus(error) {
  const message = error ? sentence(error.message) : "";
  if (status.textContent !== message) fill(status, message).hidden = !error;
}

function onKey(event) {
  if (event.target.closest("input, select, textarea, dialog")) return;
  const search = main.querySelector("input[type=search]");
  if (event.key === "z" && (event.ctrlKey || event.metaKey)) undoLatest();
  if (event.key === "/" && search) {
    event.preventDefault();
    search.select();
  }
}

async function start() {
  setUpTheme();
  fill(tabs, [...PAGES].map(([page, title]) => h("a", { "data-page": page }, title)));
  startPolling(showStatus);
  await listDatasets();
  picker.addEventListener("change", () => {
    location.hash = href(current().page, { dataset: picker.value });
  });
  addEventListener("hashchange", route);
  addEventListener("keydown", onKey);
  route();
}

start();
