// A click on a column's name sorts by it, and a second click reverses. Empty cells stay last.
const byText = new Intl.Collator("en", { numeric: true }).compare;
const asNumber = (text) => Number(text.replace("∞", "Infinity"));
const byNumber = (a, b) => (asNumber(a) > asNumber(b)) - (asNumber(a) < asNumber(b));

document.addEventListener("click", (event) => {
  const header = event.target.closest("th");
  if (!header) return;
  const ascending = header.getAttribute("aria-sort") !== "ascending";
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const compare = header.classList.contains("n") ? byNumber : byText;
  const body = header.closest("table").tBodies[0];
  const rows = Array.from(body.rows, (row) => [row.cells[header.cellIndex].textContent.trim(), row]);
  rows.sort(([a], [b]) => (a && b ? (ascending ? 1 : -1) * compare(a, b) : !a - !b));
  body.replaceChildren(...rows.map(([, row]) => row));
});
