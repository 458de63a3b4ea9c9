// The page's data is gzipped CSV, the same text that the export writes.

async function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).text();
}

// Cells stay as they are written, quotes and all, so that any rows can be saved again unchanged.
async function readTable(base64) {
  const text = await unpacked(base64);
  const rows = [];
  const cell = /("(?:[^"]|"")*"|[^,\n]*)([,\n])/y;
  for (let row = [], found; (found = cell.exec(text)); ) {
    row.push(found[1]);
    if (found[2] === "\n") {
      rows.push(row);
      row = [];
    }
  }
  const header = rows.shift();
  return { header, names: header.map(textOf), rows };
}

// The apostrophe keeps a spreadsheet from running a name as a formula, and is no part of the name.
function textOf(cell) {
  const text = cell[0] === '"' ? cell.slice(1, -1).replaceAll('""', '"') : cell;
  return text.replace(/^'(?=\s*[=+\-@])/, "");
}

function numberOf(cell) {
  return cell === "" || cell === '""' ? NaN : Number(cell.replace("inf", "Infinity"));
}

function rounded(value) {
  if (Number.isNaN(value)) return "";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "-∞";
  const size = Math.abs(value);
  if (size < 1e15 && (Number.isInteger(value) || (size >= 1e3 && size < 1e9))) return value.toFixed(0);
  const short = Number(value.toPrecision(4));
  return size < 1e-4 || size >= 1e9 ? short.toExponential() : String(short);
}

function saveCsv(name, header, rows) {
  // Without the byte-order mark, Excel misreads Greek letters.
  const lines = ["\ufeff", ...[header, ...rows].map((row) => row.join(",") + "\n")];
  const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Texts become text nodes, so no name is ever read as markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
