// The playground's work is never lost: undo, the browser's storage, and files. None of it needs the server.

const MOST_UNDOS = 200;
const MOST_KEPT = 20; // through a reload
const pristinePage = document.documentElement.cloneNode(true);

/** All the versions of one set of points. The browser keeps them under the points that they started from. */
class Versions {
  constructor(original) {
    this.key = `novikoff ${JSON.stringify(original)}`;
    this.all = recall(this.key)?.split("\n") ?? [JSON.stringify(original)];
    this.place = this.all.length - 1;
  }

  get current() {
    return JSON.parse(this.all[this.place]);
  }

  add(set) {
    const version = JSON.stringify(set);
    if (version === this.all[this.place]) return;
    this.all = [...this.all.slice(0, this.place + 1).slice(-MOST_UNDOS), version];
    this.goTo(this.all.length - 1);
  }

  goTo(place) {
    this.place = Math.max(0, Math.min(place, this.all.length - 1));
    remember(this.key, this.all.slice(0, this.place + 1).slice(-MOST_KEPT).join("\n"));
  }
}

// A browser may refuse storage, and the page must still work.
function remember(key, value) {
  try {
    localStorage.setItem(key, value);
  } catch {
    byId("hint").textContent = "This browser keeps nothing for a reload, so save your points.";
  }
}

function recall(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

function download(content, fileName) {
  const address = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href: address, download: fileName }).click();
}

/** A spreadsheet must not take text for a formula. The space before +ve is dropped again when we read it. */
function cellOf(text) {
  const isFormula = /^\s*[-+=@]/.test(text) && Number.isNaN(Number(text));
  const guard = /^[-+][\p{L}\p{N} ]*$/u.test(text) ? " " : "'";
  const cell = isFormula ? guard + text : text;
  return /[\s",;|]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

function savePoints({ axes, classes, points }) {
  const rows = [axes.map(cellOf), ...points.map(([x, y, number]) => [x, y, cellOf(classes[number])])];
  download(rows.map((row) => `${row.join(",")}\n`).join(""), "points.csv");
}

function savePlayer(film) {
  if (!film.verdict) {
    byId("notice").textContent = "There is no run to save. You can still save the points.";
    return;
  }
  const page = pristinePage.cloneNode(true);
  page.querySelector("#tools").remove();
  page.querySelector("title").textContent = `${film.title} · novikoff`;
  page.querySelector("#data").textContent = JSON.stringify({ film }).replaceAll("<", "\\u003c");
  download(`<!doctype html>\n${page.outerHTML}`, "player.html");
}
