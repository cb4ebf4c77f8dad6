// Draws the document that html.rs embeds. Users' text reaches the page only as text nodes and
// attribute values. Only the rows in view exist as elements, so size does not slow the page.
"use strict";

/**
 * @typedef {{file: number, line: number, source: string}} Place
 * @typedef {{table: number, signature: string, place: Place}} Override
 * @typedef {{body: number | "base" | "missing", when?: string}} Step
 * @typedef {{winner: Step, wraps?: Step[], hides?: Step[], partly?: Step[]}} Outcome
 * @typedef {{outcomes: Outcome[], running: number, marks: string[]}} Cell
 * @typedef {{prefix: string, name: string, instance: string, private: boolean, base?: Place,
 *   cells: Record<number, number>}} Row
 * @typedef {{table: number, when?: string, supplies: number, wraps: number, hides: number,
 *   hidden: number, partlyHidden: number}} Layer
 * @typedef {{name: string, path: string, isStack: boolean, when?: string, layers: Layer[],
 *   base: number, missing: number}} Device
 */

/** @type {{workspace: string, totals: string, build?: string, caveat?: string, base: string,
 *   showsPrivate: boolean, files: string[], tables: {name: string, path: string}[],
 *   devices: Device[], overrides: Override[], cells: Cell[], rows: Row[]}} */
const data = JSON.parse(byId("data").textContent);

const ROW_HEIGHT = 32;
const SPARE_ROWS = 8;
/** The characters of a condition that a cell has room for. */
const SHORT_CONDITION = 12;
const NUMBERS = new Intl.NumberFormat("en");
/** For tables that several devices share. A device's own tables have the style sheet's hue. */
const HUES = [170, 310, 55, 215, 130, 350];

/** @type {Record<string, {label: string, hint: string, keeps: (cells: (Cell | undefined)[]) => boolean}>} */
const FILTERS = {
  all: { label: "All", hint: "Every function", keeps: () => true },
  differences: {
    label: "Differences",
    hint: "The devices do not all run the same bodies",
    keeps: (cells) => compared(cells).some((it, _, [first]) => it?.running !== first?.running),
  },
  fallback: {
    label: "Fallbacks",
    hint: "One device overrides it, and another runs the base definition",
    keeps: (cells) => marked(cells, "overridden") && marked(cells, "base"),
  },
  hidden: {
    label: "Hidden",
    hint: "An override hides a lower one, wholly or in part",
    keeps: (cells) => marked(cells, "hidden"),
  },
  missing: {
    label: "Missing",
    hint: "A device has no body to run",
    keeps: (cells) => marked(cells, "missing"),
  },
};

const state = {
  search: "",
  filter: "all",
  /** @type {number | undefined} */
  table: undefined,
  showsPrivate: data.showsPrivate,
  /** The devices that have a column. */
  columns: data.devices.map((_, index) => index),
  /** @type {Row[]} */
  rows: [],
  /** The current cell, as positions in `rows` and `columns`. */
  row: 0,
  column: 0,
  isOpen: false,
};

const hues = sharedHues();
const searchKeys = new Map(data.rows.map((row) => [row, searchKey(title(row))]));
const usualLength = titleLength(data.rows);

// Elements

/** @param {string} id */
function byId(id) {
  return document.getElementById(id);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {...(Node | string | undefined | false)} children
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) made.setAttribute(name, String(value));
  }
  made.append(...children.filter(Boolean));
  return made;
}

/** Sets what stands between backticks as code. @param {string} text */
function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

/** @param {number} value */
function number(value) {
  return NUMBERS.format(value);
}

/** @param {number} value */
function count(value) {
  return element("span", { class: "count" }, number(value));
}

/** @returns {Map<number, number>} */
function sharedHues() {
  const [seen, shared] = [new Set(), new Map()];
  for (const { table } of data.devices.flatMap((it) => it.layers)) {
    if (seen.has(table) && !shared.has(table)) shared.set(table, HUES[shared.size % HUES.length]);
    seen.add(table);
  }
  return shared;
}

/** @param {HTMLElement} it @param {number} table */
function tinted(it, table) {
  if (hues.has(table)) it.style.setProperty("--hue", String(hues.get(table)));
  return it;
}

// Choosing rows

/** @param {Row} row */
function title(row) {
  return row.prefix + row.name + row.instance;
}

/** The characters that nine titles in ten fit in. @param {Row[]} rows */
function titleLength(rows) {
  const lengths = rows.map((row) => title(row).length).sort((left, right) => left - right);
  return lengths[Math.floor(lengths.length * 0.9)] ?? 0;
}

/** Without the quotation that Julia needs for an operator: `Base.==` for `Base.:(==)`.
 * @param {string} text */
function unquoted(text) {
  return text.replace(/\.:(?!\([^)]*::)(?:\((.*?)\))?/, ".$1");
}

/** Drops case, spaces and arguments' names, so that `f(x::T, y::T)` finds `f(::T, ::T)`.
 * @param {string} text */
function searchKey(text) {
  const types = text.replace(/([(,])\s*[\p{L}\p{N}_]*::/gu, "$1");
  return types.replace(/\s+/g, "").toLowerCase();
}

/** Each word must occur, and `*` stands for any text. A signature is one word.
 * @param {string} search @returns {(row: Row) => boolean} */
function matcher(search) {
  const words = search.includes("(") ? [search] : search.split(/\s+/);
  const patterns = words.map((word) => searchKey(word).split("*"));
  return (row) =>
    patterns.every((parts) => {
      let from = 0;
      return parts.every((part) => {
        const at = searchKeys.get(row).indexOf(part, from);
        from = at + part.length;
        return at >= 0;
      });
    });
}

/** @param {Row} row @param {number} device @returns {Cell | undefined} */
function cellOf(row, device) {
  return data.cells[row.cells[device]];
}

/** @param {(Cell | undefined)[]} cells @param {string} mark */
function marked(cells, mark) {
  return cells.some((it) => it?.marks.includes(mark));
}

/** As for `--diff`: a table in no stack would differ from the stacks on nearly everything.
 * @param {(Cell | undefined)[]} cells */
function compared(cells) {
  const ofStacks = cells.filter((_, column) => data.devices[state.columns[column]].isStack);
  return ofStacks.length < 2 ? cells : ofStacks;
}

/** @param {Outcome} outcome @returns {[string, Step][]} */
function steps({ winner, wraps = [], hides = [], partly = [] }) {
  const roles = { runs: [winner], wraps, hides, partly };
  return Object.entries(roles).flatMap(([role, all]) => all.map((step) => [role, step]));
}

/** @param {Cell | undefined} cell @param {number} table */
function involves(cell, table) {
  const all = cell?.outcomes.flatMap(steps) ?? [];
  return all.some(([, step]) => data.overrides[step.body]?.table === table);
}

/** Applies the search and the filters, and draws everything that depends on them. */
function choose() {
  const search = unquoted(state.search.trim());
  let found = data.rows.filter(matcher(search));
  // A signature with no row of its own may still be covered by a more general one.
  const name = search.match(/^[^(<]+[(<]/)?.[0];
  const isWidened = found.length === 0 && name !== undefined;
  if (isWidened) found = data.rows.filter(matcher(name));

  const kept = Object.fromEntries(Object.keys(FILTERS).map((filter) => [filter, []]));
  let privates = 0;
  for (const row of found) {
    const cells = state.columns.map((device) => cellOf(row, device));
    const isOfTable = state.table === undefined || cells.some((it) => involves(it, state.table));
    if (!cells.some(Boolean) || !isOfTable) continue;
    privates += Number(row.private);
    const isFolded = row.private && !state.showsPrivate && !search;
    for (const filter in FILTERS) {
      // What may be a fault is never folded away.
      const isShown = !isFolded || filter === "hidden" || filter === "missing";
      if (isShown && FILTERS[filter].keeps(cells)) kept[filter].push(row);
    }
  }
  state.rows = kept[state.filter];
  state.row = 0;
  state.column = Math.min(state.column, Math.max(state.columns.length - 1, 0));

  for (const button of byId("filters").children) {
    const { filter } = button.dataset;
    button.setAttribute("aria-pressed", String(filter === state.filter));
    button.replaceChildren(FILTERS[filter].label + " ", count(kept[filter].length));
  }
  byId("private").replaceChildren("Private ", count(privates));
  byId("private").setAttribute("aria-pressed", String(state.showsPrivate));
  byId("table").hidden = state.table === undefined;
  byId("table").textContent = `In ${data.tables[state.table]?.name} ×`;
  for (const slab of document.querySelectorAll("button.slab")) {
    slab.setAttribute("aria-pressed", String(Number(slab.dataset.table) === state.table));
  }
  byId("status").textContent = isWidened && state.rows.length
    ? "No override has exactly this signature. These are the function's others."
    : `${number(state.rows.length)} of ${number(data.rows.length)} shown`;
  byId("sheet").style.setProperty("--characters", String(Math.max(usualLength, titleLength(state.rows))));
  byId("empty").hidden = state.rows.length > 0;
  byId("matrix").setAttribute("aria-rowcount", String(state.rows.length + 1));
  byId("rows").style.height = `${state.rows.length * ROW_HEIGHT}px`;
  byId("scroller").scrollTop = Math.min(byId("scroller").scrollTop, matrixTop());
  drawRows();
  drawChain();
  saveAddress();
}

// The stacks

/** @param {Layer} layer */
function layerCounts(layer) {
  const lines = [
    `supplies ${number(layer.supplies)}`,
    layer.wraps && `wraps ${number(layer.wraps)}`,
    layer.hides && `hides ${number(layer.hides)}`,
    layer.hidden && `${number(layer.hidden)} hidden`,
    layer.partlyHidden && `${number(layer.partlyHidden)} partly hidden`,
  ].filter(Boolean);
  if (layer.when) lines.push(`if ${layer.when}`);
  return element("small", {}, ...lines.map((line) => element("span", {}, line)));
}

/** Stacks stand on the base. Neighbours with one table at one height share a slab. */
function drawStacks() {
  const devices = state.columns.map((index) => data.devices[index]);
  const height = devices.reduce((most, it) => Math.max(most, it.layers.length), 0);
  const parts = [];
  /** @type {Map<number, HTMLElement>} The previous column's slabs, by row. */
  let beside = new Map();
  devices.forEach((device, column) => {
    const top = height - device.layers.length + 1;
    const name = element("div", { class: "device", title: device.path },
      device.name, !device.isStack && element("span", { class: "when" }, " no stack"),
      device.when && element("div", { class: "when", title: device.when }, `if ${device.when}`));
    name.style.gridArea = `${top} / ${column + 1}`;
    parts.push(name);
    beside = new Map(device.layers.map((layer, index) => {
      const row = top + 1 + index;
      let slab = beside.get(row);
      if (slab?.dataset.table !== String(layer.table)) {
        const table = data.tables[layer.table];
        const attributes = { class: "slab", "data-table": layer.table, title: table.path };
        slab = tinted(element("button", attributes, element("b", {}, table.name)), layer.table);
        slab.style.gridArea = `${row} / ${column + 1}`;
        parts.push(slab);
      }
      slab.style.gridColumnEnd = String(column + 2);
      if (layer.when) slab.classList.add("sometimes");
      slab.append(layerCounts(layer));
      return [row, slab];
    }));
  });
  const counts = devices.map((it) => element("small", {},
    `supplies ${number(it.base)}`,
    it.missing > 0 && element("span", { class: "alarm" }, `${number(it.missing)} missing`)));
  const base = element("div", { class: "slab base" }, element("b", {}, data.base), ...counts);
  base.style.gridArea = `${height + 2} / 1 / auto / -1`;
  byId("stacks").replaceChildren(...parts, base);

  byId("sheet").style.setProperty("--devices", String(Math.max(devices.length, 1)));
  const head = (text, path) => element("div", { role: "columnheader", title: path }, text);
  byId("heads").replaceChildren(head("Function"), ...devices.map((it) => head(it.name, it.path)));
}

// The matrix

/** @param {string} role @param {Step} step */
function chip(role, { body, when }) {
  const kind = { hides: "hidden", partly: "partly" }[role] ?? (when ? "sometimes" : "");
  const title = when && ifWords(when);
  if (typeof body === "string") {
    return element("span", { class: `chip ${body} ${kind}`, title }, body === "base" ? data.base : "missing");
  }
  const { table } = data.overrides[body];
  return tinted(element("span", { class: `chip ${kind}`, title }, data.tables[table].name), table);
}

/** A cell on one line, of which a column shows the start. @param {Cell | undefined} cell */
function summary(cell) {
  if (!cell) return [element("span", { class: "absent", "aria-label": "not implemented" }, "–")];
  const outcomes = cell.outcomes.slice(0, 4);
  // A dashed outline already says that something else runs in the other builds.
  const isPlain = outcomes.length === 2 && steps(outcomes[1]).length === 1;
  if (isPlain && outcomes[1].winner.body !== "missing") outcomes.pop();
  const chips = outcomes.flatMap((outcome) => {
    const seen = new Set();
    return steps(outcome).slice(0, 8).flatMap(([role, step]) => {
      const key = `${role} ${data.overrides[step.body]?.table}`;
      if (seen.has(key)) return [];
      seen.add(key);
      const arrow = role === "wraps" ? [element("span", { class: "sign" }, "→")] : [];
      return [...arrow, chip(role, step)];
    });
  });
  const { when } = outcomes[0].winner;
  const fits = when?.length <= SHORT_CONDITION && chips.length === 1;
  return fits ? [...chips, element("span", { class: "when" }, `if ${when}`)] : chips;
}

/** @param {string} when A long chain's conditions start with "otherwise". */
function ifWords(when) {
  return when.startsWith("otherwise") ? `O${when.slice(1)}` : `If ${when}`;
}

/** @param {Row} row */
function signature(row) {
  const prefix = element("span", { class: "prefix" }, row.prefix);
  return [prefix, element("span", {}, element("b", {}, row.name), row.instance)];
}

/** @param {number} index */
function drawRow(index) {
  const row = state.rows[index];
  const cells = state.columns.map((device, column) => element("div", {
    role: "gridcell",
    id: `cell-${index}-${column}`,
    "data-row": index,
    "data-column": column,
    "aria-selected": index === state.row && column === state.column,
  }, ...summary(cellOf(row, device))));
  const name = element("div", { role: "rowheader", title: title(row) },
    ...signature(row), row.private && element("span", { class: "tag" }, "private"));
  const isCurrent = state.isOpen && index === state.row;
  const attributes = { role: "row", class: isCurrent ? "row current" : "row", "aria-rowindex": index + 2 };
  const line = element("div", attributes, name, ...cells);
  line.style.top = `${index * ROW_HEIGHT}px`;
  return line;
}

/** How far the page scrolls before the matrix's heads stick. */
function matrixTop() {
  return byId("matrix").offsetTop - byId("sheet").offsetTop;
}

function drawRows() {
  const scroller = byId("scroller");
  const above = Math.floor((scroller.scrollTop - matrixTop()) / ROW_HEIGHT);
  const end = above + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + SPARE_ROWS;
  const lines = [];
  for (let index = Math.max(above - SPARE_ROWS, 0); index < Math.min(end, state.rows.length); index++) {
    lines.push(drawRow(index));
  }
  byId("rows").replaceChildren(...lines);
  byId("matrix").setAttribute("aria-activedescendant", `cell-${state.row}-${state.column}`);
}

/** Makes a cell the current one, and scrolls it into view. @param {number} row @param {number} column */
function moveTo(row, column) {
  state.row = Math.max(Math.min(row, state.rows.length - 1), 0);
  state.column = Math.max(Math.min(column, state.columns.length - 1), 0);
  drawChain();
  const scroller = byId("scroller");
  const top = matrixTop() + state.row * ROW_HEIGHT;
  const least = top + 2 * ROW_HEIGHT - scroller.clientHeight;
  scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top), least);
  drawRows();
  const cell = byId(`cell-${state.row}-${state.column}`);
  if (!cell) return;
  // The column of names stays in place, and may cover the cell.
  const [names, own, pane] = [cell.parentElement.firstChild, cell, scroller].map((it) => it.getBoundingClientRect());
  scroller.scrollLeft += Math.min(own.left - Math.max(names.right, pane.left), 0)
    || Math.max(own.right - pane.left - scroller.clientWidth, 0);
}

// The chain

/** @param {Row} row @param {string} role @param {Step} step */
function drawStep(row, role, step) {
  const verb = { runs: "Runs", wraps: "Which calls", hides: "Hides", partly: "Some calls run" }[role];
  const override = data.overrides[step.body];
  const place = override?.place ?? (step.body === "base" ? row.base : undefined);
  const isOther = override && override.signature !== row.instance;
  return element("li", { class: "step" },
    element("span", { class: "verb" }, verb),
    chip(role, { body: step.body }),
    isOther && element("span", { class: "when" }, `for ${row.name}${override.signature}`),
    role !== "runs" && step.when && element("span", { class: "when" }, `if ${step.when}`),
    place && element("pre", {}, place.source),
    place && element("p", { class: "place" }, `${data.files[place.file]}:${place.line}`));
}

function drawChain() {
  const [row, device] = [state.rows[state.row], state.columns[state.column]];
  const isShown = state.isOpen && row !== undefined;
  byId("detail").hidden = !isShown;
  document.body.classList.toggle("opened", isShown);
  if (!isShown) return;
  const outcomes = cellOf(row, device)?.outcomes ?? [];
  const { when } = data.devices[device];
  const always = when ? "In every build that has the device" : data.build ? "In this build" : "In every build";
  const chains = outcomes.flatMap((outcome) => [
    element("h3", {}, outcome.winner.when ? ifWords(outcome.winner.when) : always),
    element("ol", {}, ...steps(outcome).map(([role, step]) => drawStep(row, role, step))),
  ]);
  const others = state.columns.filter((it) => it !== device && cellOf(row, it)).map((it) =>
    element("li", {}, element("span", {}, data.devices[it].name), element("span", {}, ...summary(cellOf(row, it)))));
  byId("chain").replaceChildren(element("div", {},
    element("p", { class: "eyebrow", title: data.devices[device].path }, `On ${data.devices[device].name}`),
    element("h2", {}, ...signature(row)),
    outcomes.length === 0 && element("p", {}, "This device does not implement it."),
    ...chains,
    others.length > 0 && element("h3", {}, "On the other devices"),
    element("ul", { class: "others" }, ...others)));
}

/** @param {boolean} isOpen */
function setOpen(isOpen) {
  state.isOpen = isOpen;
  byId("matrix").focus({ preventScroll: true });
  moveTo(state.row, state.column);
}

// The address keeps the search and the filter, so that a link shows the same rows.

function saveAddress() {
  const parts = new URLSearchParams();
  if (state.search) parts.set("search", state.search);
  if (state.filter !== "all") parts.set("show", state.filter);
  if (location.hash.slice(1) !== String(parts)) location.replace(`#${parts}`);
}

function loadAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const search = parts.get("search") ?? "";
  const filter = Object.hasOwn(FILTERS, parts.get("show")) ? parts.get("show") : "all";
  const isNew = search !== state.search || filter !== state.filter;
  Object.assign(state, { search, filter });
  if (isNew) byId("search").value = search;
  return isNew;
}

// Events

/** @param {KeyboardEvent} event */
function keyInMatrix(event) {
  const { row, column } = state;
  const page = Math.floor(byId("scroller").clientHeight / ROW_HEIGHT) - 2;
  const to = {
    ArrowDown: [row + 1, column],
    ArrowUp: [row - 1, column],
    ArrowRight: [row, column + 1],
    ArrowLeft: [row, column - 1],
    PageDown: [row + page, column],
    PageUp: [row - page, column],
    Home: [0, column],
    End: [Infinity, column],
  }[event.key];
  if (event.altKey) return;
  if (to) moveTo(...to);
  else if (event.key === "Enter" || event.key === " ") setOpen(!state.isOpen);
  else return;
  event.preventDefault();
}

/** @param {KeyboardEvent} event */
function keyAnywhere(event) {
  const search = byId("search");
  if (event.key === "/" && event.target !== search) {
    search.focus();
    search.select();
  } else if (event.target === search && ["ArrowDown", "Enter"].includes(event.key) && !event.isComposing) {
    setOpen(state.isOpen);
  } else if (event.key === "Escape" && byId("chooser").open) {
    byId("chooser").open = false;
    byId("chooser").firstElementChild.focus();
  } else if (event.key === "Escape" && state.isOpen && event.target !== search) {
    setOpen(false);
  } else return;
  event.preventDefault();
}

/** @param {Partial<typeof state>} changes */
function change(changes) {
  Object.assign(state, changes);
  choose();
}

function listen() {
  const onClick = (id, selector, act) => byId(id).addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) act(target.dataset);
  });
  byId("search").addEventListener("input", (event) => change({ search: event.target.value }));
  onClick("filters", "button", ({ filter }) => change({ filter }));
  onClick("private", "button", () => change({ showsPrivate: !state.showsPrivate }));
  onClick("table", "button", () => change({ table: undefined }));
  onClick("close", "button", () => setOpen(false));
  onClick("stacks", "button", ({ table }) =>
    change({ table: state.table === Number(table) ? undefined : Number(table) }));
  onClick("rows", "[role=gridcell]", ({ row, column }) => {
    Object.assign(state, { row: Number(row), column: Number(column) });
    setOpen(true);
  });
  onClick("theme", "button", () => {
    const { dataset } = document.documentElement;
    const now = dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    dataset.theme = now === "dark" ? "light" : "dark";
  });
  byId("devices").addEventListener("change", () => {
    state.columns = [...byId("devices").querySelectorAll(":checked")].map((it) => Number(it.value));
    drawStacks();
    choose();
  });
  document.addEventListener("click", (event) => {
    if (!event.target.closest("#chooser")) byId("chooser").open = false;
  });
  byId("matrix").addEventListener("keydown", keyInMatrix);
  document.addEventListener("keydown", keyAnywhere);
  byId("scroller").addEventListener("scroll", drawRows, { passive: true });
  window.addEventListener("resize", drawRows);
  window.addEventListener("hashchange", () => loadAddress() && choose());
}

function start() {
  document.title = `${data.workspace}: what runs where`;
  byId("workspace").textContent = data.workspace;
  byId("totals").textContent = data.totals.replace(/\d+/g, (it) => number(Number(it)));
  byId("build").hidden = !data.build;
  byId("build").textContent = `For ${data.build}`;
  byId("caveat").hidden = !data.caveat;
  byId("caveat").append(...withCode(`Note: ${data.caveat}.`));
  byId("private").hidden = !data.rows.some((row) => row.private);
  byId("chooser").hidden = data.devices.length < 2;
  byId("filters").append(...Object.entries(FILTERS).map(([filter, { hint }]) =>
    element("button", { "data-filter": filter, title: hint })));
  byId("devices").append(...data.devices.map((device, value) =>
    element("label", {}, element("input", { type: "checkbox", value, checked: "" }), device.name)));
  loadAddress();
  listen();
  drawStacks();
  choose();
}

start();
