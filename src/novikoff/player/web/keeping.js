// The playground's work is never lost. The browser's storage and the server each keep it, and changes are merged.

const MOST_UNDOS = 200;
const MOST_KEPT = 20; // through a reload
const pristinePage = document.documentElement.cloneNode(true);

const warn = (sentence) => (byId("warning").textContent = sentence);

/** Each of the others takes away one equal point, since two points may lie in one place. */
function without(points, others) {
  const left = [...points];
  for (const point of others) if (left.includes(point)) left.splice(left.lastIndexOf(point), 1);
  return left;
}

/** Our set, with the changes that were made elsewhere since `base`. All three are JSON. */
function merged(base, ours, theirs) {
  if (ours === base || ours === theirs) return theirs;
  if (theirs === base) return ours;
  const [old, own, other] = [base, ours, theirs].map((version) => JSON.parse(version));
  const named = (set) => set.points.map(([x, y, number]) => JSON.stringify([x, y, set.classes[number]]));
  const [before, here, there] = [old, own, other].map(named);
  const stay = without(here, without(without(before, there), without(before, here)));
  const come = without(without(there, before), without(here, before));
  const classes = [...new Set([...own.classes, ...other.classes])];
  const points = [...stay, ...come].map((point) => JSON.parse(point)).map(([x, y, name]) => [x, y, classes.indexOf(name)]);
  return JSON.stringify({ ...own, classes, points });
}

/** All the versions of one set of points. They are kept under the points that they started from. */
class Versions {
  constructor(original) {
    const first = JSON.stringify(original);
    this.key = `novikoff ${first}`;
    this.all = recall(this.key)?.split("\n") ?? [first];
    this.place = this.all.length - 1;
    this.stored = this.all[this.place]; // as this tab last saw it in the browser's storage
    this.all.push(...(recall(`${this.key} undone`)?.split("\n").filter(Boolean) ?? []));
    this.first = first;
    this.sending = Promise.resolve();
  }

  get current() {
    return JSON.parse(this.all[this.place]);
  }

  add(set) {
    this.#append(JSON.stringify(set));
    this.goTo(this.place);
  }

  #append(version) {
    if (version === this.all[this.place]) return;
    this.all = [...this.all.slice(0, this.place + 1).slice(-MOST_UNDOS), version];
    this.place = this.all.length - 1;
  }

  /** Another tab may have stored a change meanwhile, which then joins this version. */
  goTo(place) {
    this.place = Math.max(0, Math.min(place, this.all.length - 1));
    const theirs = recall(this.key)?.split("\n").at(-1) ?? this.stored;
    this.#append(merged(this.stored, this.all[this.place], theirs));
    this.stored = this.all[this.place];
    if (!remember(this.key, this.all.slice(0, this.place + 1).slice(-MOST_KEPT).join("\n"))) this.stored = theirs;
    remember(`${this.key} undone`, this.all.slice(this.place + 1, this.place + MOST_KEPT).join("\n"));
  }

  /** The browser's storage belongs to one port, so the server keeps the points for playgrounds on other ports. */
  send() {
    this.sending = this.sending.then(() => this.#exchange()).catch(() => {}); // `train` tells if the server is gone
    return this.sending;
  }

  async #exchange() {
    const base = recall(`${this.key} sent`) ?? this.sent ?? this.first;
    const ours = this.all[this.place];
    const answer = await post("keep", { key: this.key, base, version: ours });
    if (!answer.ok) return warn(await answer.text());
    const theirs = await answer.text();
    this.sent = theirs;
    remember(`${this.key} sent`, theirs);
    if (theirs === ours) return;
    this.add(JSON.parse(merged(base, this.all[this.place], theirs)));
    await this.#exchange();
  }
}

const PATIENCE = 15000; // milliseconds

function post(name, request) {
  return fetch(name, { method: "POST", body: JSON.stringify(request), signal: AbortSignal.timeout(PATIENCE) });
}

// A browser may refuse storage, and the page must still work.
function remember(key, value) {
  try {
    localStorage.setItem(key, value);
    return true;
  } catch {
    warn("This browser keeps nothing for a reload, so save your points.");
    return false;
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
  const guard = /^[-+][^=@|!]*$/.test(text) ? " " : "'";
  const cell = isFormula ? guard + text : text;
  return /[\s",;|]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

function savePoints({ axes, classes, points }) {
  const rows = [axes.map(cellOf), ...points.map(([x, y, number]) => [x, y, cellOf(classes[number])])];
  download(rows.map((row) => `${row.join(",")}\n`).join(""), "points.csv");
}

function savePlayer(film) {
  if (!film.verdict) {
    warn("There is no run to save. You can still save the points.");
    return;
  }
  const page = pristinePage.cloneNode(true);
  page.querySelector("#tools").remove();
  page.querySelector("#warning").remove();
  page.querySelector("title").textContent = `${film.title} · novikoff`;
  page.querySelector("#data").textContent = JSON.stringify({ film }).replaceAll("<", "\\u003c");
  download(`<!doctype html>\n${page.outerHTML}`, "player.html");
}
