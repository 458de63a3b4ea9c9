// Tables that filter and sort all of their rows, and lay out more of them as the reader scrolls.

const ROWS_AT_A_TIME = 100;
const byText = new Intl.Collator("en", { numeric: true }).compare;
const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
};

class TableView {
  constructor(details, table) {
    Object.assign(this, table, { details, order: table.rows });
    this.heads = [...details.querySelectorAll("th")];
    this.numeric = this.heads.map((head) => head.classList.contains("n"));
    this.body = details.querySelector("tbody");
    this.search = details.querySelector("input");
    this.search.addEventListener("input", () => this.filter());
    this.heads.forEach((head, column) => head.addEventListener("click", () => this.sort(column)));
    const box = details.querySelector(".scrolls");
    box.addEventListener("scroll", () => {
      if (box.scrollTop + 2 * box.clientHeight > box.scrollHeight) this.showMore();
    });
    const save = details.querySelector("[data-file]");
    save.addEventListener("click", () => saveCsv(save.dataset.file, this.header, this.matches));
    const pinning = new ResizeObserver(() => this.pinLabels());
    details.querySelectorAll("th.label").forEach((head) => pinning.observe(head));
    this.filter();
  }

  shown(row, column) {
    return this.numeric[column] ? rounded(numberOf(row[column])) : textOf(row[column]);
  }

  // A second click reverses the order. Empty cells stay last.
  sort(column) {
    const sign = this.heads[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const head of this.heads) head.removeAttribute("aria-sort");
    this.heads[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const [read, compare] = this.numeric[column] ? [numberOf, (a, b) => (a > b) - (a < b)] : [textOf, byText];
    const keyed = this.order.map((row) => [read(row[column]), row]);
    const empty = (key) => key === "" || Number.isNaN(key);
    keyed.sort(([a], [b]) => (empty(a) || empty(b) ? empty(a) - empty(b) : sign * compare(a, b)));
    this.order = keyed.map(([, row]) => row);
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().replace(/\s*([<>]=?|=)\s*/g, "$1").match(/\S+/g) ?? [];
    const tests = words.map((word) => this.condition(word) ?? this.mention(word));
    this.matches = this.order.filter((row) => tests.every((test) => test(row)));
    const total = counted(this.rows.length, "row");
    this.details.querySelector("output").value = words.length ? `${this.matches.length.toLocaleString("en")} of ${total}` : total;
    this.body.replaceChildren();
    this.showMore();
  }

  // A word such as "ert<500" tests one column.
  condition(word) {
    const [, name, sign, wanted] = word.match(/^(.+?)([<>]=?|=)(.+)$/) ?? [];
    const column = this.names.findIndex((each) => each.toLowerCase() === name);
    if (column < 0) return null;
    if (this.numeric[column]) return (row) => COMPARISONS[sign](numberOf(row[column]), numberOf(wanted));
    return (row) => textOf(row[column]).toLowerCase().split(/\s+/).includes(wanted);
  }

  // A word that some row has whole must stand whole, so that "f1" does not also find f10.
  mention(word) {
    const line = (row) => ` ${row.map((_, column) => this.shown(row, column)).join(" ")} `.toLowerCase();
    this.lines ??= new Map(this.rows.map((row) => [row, line(row)]));
    const spellings = [` ${word} `, ` ${rounded(Number(word)) || word} `];
    const whole = spellings.find((each) => this.rows.some((row) => this.lines.get(row).includes(each)));
    return (row) => this.lines.get(row).includes(whole ?? word);
  }

  showMore() {
    const start = this.body.rows.length;
    const cell = (row, column) => {
      const made = element("td", { className: this.heads[column].className }, this.shown(row, column));
      if (made.classList.contains("label")) made.style.left = `var(--left-${column})`;
      return made;
    };
    for (const row of this.matches.slice(start, start + ROWS_AT_A_TIME)) {
      this.body.append(element("tr", {}, ...row.map((_, column) => cell(row, column))));
    }
  }

  // Each column of labels stays in view just right of the one before it.
  pinLabels() {
    let left = 0;
    this.details.querySelectorAll("th.label").forEach((head, column) => {
      this.details.style.setProperty(`--left-${column}`, `${left}px`);
      head.style.left = `${left}px`;
      left += head.getBoundingClientRect().width;
    });
  }
}

for (const details of document.querySelectorAll("details[data-csv]")) {
  let view;
  const fill = () => {
    if (details.open) view ??= readTable(details.dataset.csv).then((table) => new TableView(details, table));
  };
  details.addEventListener("toggle", fill);
  fill();
}
