// The explorer: the report's curves for the algorithms and functions that the reader picks.

const MOST_PANELS = 48;
const MOST_BANDS = 4;
const SEARCH_FROM = 25;
const explorer = document.getElementById("explore");
const part = (name) => explorer.querySelector(`[data-part="${name}"]`);
const contests = JSON.parse(explorer?.dataset.contests ?? "[]");
// Plotly reads some HTML tags in its labels.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// A list of checkboxes. It keeps the reader's choice from one contest to the next where it can.
class Chooser {
  constructor(box) {
    this.list = box.querySelector(".choices");
    this.search = box.querySelector("input");
    this.items = [];
    this.list.addEventListener("change", draw);
    this.search.addEventListener("input", () => this.narrow());
    for (const button of box.querySelectorAll("button")) {
      button.addEventListener("click", () => {
        for (const label of this.list.children) label.control.checked = button.value === "all" && !label.hidden;
        draw();
      });
    }
  }

  offer(items) {
    const before = new Set(this.chosen.map((item) => item.name));
    const kept = items.some((item) => before.has(item.name));
    this.items = items;
    this.search.hidden = items.length < SEARCH_FROM;
    this.search.value = "";
    const choice = (item) => {
      const box = element("input", { type: "checkbox", checked: kept ? before.has(item.name) : item.chosen });
      const label = element("label", {}, box, item.name);
      if (item.colour) label.insertBefore(swatch(item), label.lastChild);
      return label;
    };
    this.list.replaceChildren(...items.map(choice));
  }

  narrow() {
    const wanted = this.search.value.trim().toLowerCase();
    this.items.forEach((item, place) => (this.list.children[place].hidden = !item.name.toLowerCase().includes(wanted)));
  }

  get chosen() {
    return this.items.filter((_, place) => this.list.children[place].control.checked);
  }
}

function swatch(algorithm) {
  const made = element("span", { className: "swatch" });
  made.dataset.sign = algorithm.hollow ? `┅${algorithm.sign}┅` : `━${algorithm.sign}━`;
  made.style.color = algorithm.colour;
  return made;
}

// A view's table, with its rows filed by function and algorithm.
function curvesOf(view) {
  return (view.curves ??= readTable(view.csv).then(({ header, names, rows }) => {
    const [algorithm, id] = ["algorithm", "function_id"].map((name) => names.indexOf(name));
    const filed = Map.groupBy(rows, (row) => `${row[id]} ${textOf(row[algorithm])}`);
    const of = (func, entrant) => filed.get(`${func.id} ${entrant.name}`) ?? [];
    const column = (some, name, place = names.indexOf(name)) => some.map((row) => numberOf(row[place] ?? ""));
    return { header, names, of, column };
  }));
}

// A panel has a title and lines. Each line has its points, and the table's rows to download.
function panelOfFunction(view, curves, func, algorithms) {
  const present = algorithms.map((algorithm) => [algorithm, curves.of(func, algorithm)]).filter(([, rows]) => rows.length);
  const filled = ({ columns }) => present.some(([, rows]) => curves.column(rows, columns[0]).some(Number.isFinite));
  const scale = view.scales.find(filled) ?? view.scales[0];
  const lines = present.map(([algorithm, rows]) => {
    const [x, y, low, high] = [view.x, ...scale.columns].map((name) => curves.column(rows, name));
    return { algorithm, rows, x, y, low, high, end: curves.column(rows.slice(0, 1), view.end)[0] };
  });
  const absent = algorithms.filter((algorithm) => !lines.some((line) => line.algorithm === algorithm));
  return { title: func.name, lines, absent, log: scale.log, raw: func.raw };
}

// Every function weighs the same, and a line ends where its shortest budget does.
function panelOfAll(view, curves, functions, algorithms) {
  const complete = algorithms.filter((algorithm) => functions.every((func) => curves.of(func, algorithm).length));
  const [share] = view.scales[0].columns;
  const lines = complete.map((algorithm) => {
    const parts = functions.map((func) => curves.of(func, algorithm));
    const steps = parts.map((rows) => [curves.column(rows, view.x), curves.column(rows, share)]);
    const last = Math.min(...steps.map(([xs]) => xs.at(-1)));
    const x = [...new Set(steps.flatMap(([xs]) => xs))].filter((each) => each <= last).sort((a, b) => a - b);
    const y = x.map((at) => steps.reduce((sum, [xs, ys]) => sum + (ys[xs.findLastIndex((each) => each <= at)] ?? 0), 0) / steps.length);
    const name = parts[0][0][curves.names.indexOf("algorithm")];
    const ends = parts.map((rows) => curves.column(rows.slice(0, 1), view.end)[0]).filter(Number.isFinite).sort((a, b) => a - b);
    return { algorithm, rows: x.map((at, place) => [name, at, y[place]]), x, y, end: ends[ends.length >> 1] };
  });
  const title = functions.length === 1 ? functions[0].name : `Mean over ${counted(functions.length, "function")}`;
  const absent = algorithms.filter((algorithm) => !complete.includes(algorithm));
  return { title, lines, absent, log: false, header: ["algorithm", view.x, share] };
}

function tracesOf(line, withBand) {
  const { name, colour, symbol, hollow } = line.algorithm;
  const finite = (values) => values.map((value) => (Number.isFinite(value) ? value : null));
  const traces = [{
    name: plain(name),
    x: line.x,
    y: finite(line.y),
    mode: "lines+markers",
    line: { color: colour, width: 1.8, dash: hollow ? "dash" : "solid" },
    marker: { symbol: symbol + (hollow ? "-open" : ""), size: 7, maxdisplayed: line.x.length > 12 ? 4 : 0 },
    hovertemplate: "%{fullData.name}<br>%{y:.7~g} at %{x:,.7~g}<extra></extra>",
  }];
  if (withBand && line.low?.every(Number.isFinite) && line.high.every(Number.isFinite)) {
    const outline = { x: [...line.x, ...line.x.toReversed()], y: [...line.low, ...line.high.toReversed()] };
    traces.unshift({ ...outline, fill: "toself", fillcolor: `${colour}22`, mode: "none", hoverinfo: "skip", showlegend: false });
  }
  return traces;
}

// One trace holds every cross, since each trace costs Plotly time.
function crosses(lines) {
  const marked = lines.filter((line) => line.end >= line.x[0]);
  const x = marked.map((line) => Math.min(line.end, line.x.at(-1)));
  return {
    x,
    y: marked.map((line, place) => line.y[line.x.findLastIndex((each) => each <= x[place])]),
    text: marked.map((line) => plain(line.algorithm.name)),
    mode: "markers",
    marker: { symbol: "x-thin", size: 12, line: { width: 2, color: marked.map((line) => line.algorithm.colour) } },
    hovertemplate: "%{text}<br>runs end at %{x:,.7~g} (median)<extra></extra>",
    cliponaxis: false,
    showlegend: false,
  };
}

function figureOf(view, panel) {
  const axis = (title, log) => ({
    title: { text: plain(title), standoff: 6 },
    type: log ? "log" : "linear",
    exponentformat: "power",
    gridcolor: "#e9e9e9",
    zeroline: false,
    showline: true,
    linecolor: "#8c8c8c",
    nticks: 6,
  });
  const xaxis = axis(view.x_label, view.x !== "generation");
  if (view.x === "target") xaxis.autorange = "reversed";
  const yaxis = axis((panel.raw && view.raw_label) || view.y_label, panel.log);
  return {
    data: [...panel.lines.flatMap((line) => tracesOf(line, panel.lines.length <= MOST_BANDS)), crosses(panel.lines)],
    layout: {
      xaxis,
      yaxis,
      showlegend: false,
      hovermode: "closest",
      margin: { l: 62, r: 12, t: 24, b: 44 },
      font: { family: "system-ui, sans-serif", size: 12, color: "#222" },
      // The zoom outlasts a change of algorithms.
      uirevision: `${part("contest").value} ${view.title} ${panel.title}`,
    },
  };
}

const PLOT_OPTIONS = {
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "autoScale2d"]],
};
let latest, library, algorithms, functions;

async function draw() {
  const turn = (latest = {});
  explorer.setAttribute("aria-busy", "true");
  const view = contests[part("contest").value].views[part("view").value];
  const [curves] = await Promise.all([curvesOf(view), library]);
  if (turn !== latest) return;
  const [entrants, chosen] = [algorithms.chosen, functions.chosen];
  let panels = [];
  if (entrants.length && chosen.length) {
    panels = view.pooled
      ? [panelOfAll(view, curves, chosen, entrants)]
      : chosen.map((func) => panelOfFunction(view, curves, func, entrants));
  }
  const rows = panels.flatMap((panel) => panel.lines.flatMap((line) => line.rows));
  part("save").onclick = () => saveCsv(`${view.name}.csv`, panels[0]?.header ?? curves.header, rows);
  const surplus = panels.length > MOST_PANELS ? ` Only the first ${MOST_PANELS} functions are drawn.` : "";
  part("caption").textContent = panels.length ? view.caption + surplus : "Choose at least one algorithm and one function.";

  // Panels are drawn one by one, those in view first, so the page stays quick with many of them.
  const boxes = panelBoxes(panels.slice(0, MOST_PANELS));
  const distance = (box) => Math.max(0, box.getBoundingClientRect().top - innerHeight, -box.getBoundingClientRect().bottom);
  for (const place of [...boxes.keys()].sort((a, b) => distance(boxes[a]) - distance(boxes[b]))) {
    const { data, layout } = figureOf(view, panels[place]);
    const size = { width: boxes[place].clientWidth, height: boxes[place].clientHeight };
    await Plotly.react(boxes[place], data, { ...layout, ...size }, PLOT_OPTIONS);
    await new Promise((resume) => setTimeout(resume));
    if (turn !== latest) return;
  }
  explorer.setAttribute("aria-busy", "false");
}

function panelBoxes(panels) {
  const grid = part("panels");
  while (grid.children.length > panels.length) {
    Plotly.purge(grid.lastChild.querySelector(".chart"));
    grid.lastChild.remove();
  }
  while (grid.children.length < panels.length) {
    grid.append(element("div", {}, element("h4"), element("div", { className: "chart" }), element("p", { className: "aside" })));
  }
  return panels.map((panel, place) => {
    const [title, chart, note] = grid.children[place].children;
    title.textContent = panel.title;
    const names = panel.absent.map((algorithm) => algorithm.name).join(", ");
    note.textContent = names && `${panel.header ? "Not on all of these functions" : "No comparable data here"}: ${names}.`;
    return chart;
  });
}

function enterContest() {
  const contest = contests[part("contest").value];
  const before = part("view").selectedOptions[0]?.text;
  part("view").replaceChildren(...contest.views.map((view, place) => new Option(view.title, place, false, view.title === before)));
  algorithms.offer(contest.algorithms);
  functions.offer(contest.functions);
  draw();
}

if (explorer) {
  library = unpacked(explorer.dataset.library).then((code) => document.head.append(element("script", { text: code })));
  algorithms = new Chooser(part("algorithms"));
  functions = new Chooser(part("functions"));
  part("contest").addEventListener("change", enterContest);
  part("view").addEventListener("change", draw);
  let width = innerWidth;
  addEventListener("resize", () => width !== (width = innerWidth) && draw());
  enterContest();
}
