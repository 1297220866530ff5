// The small charts: the Gram matrix, the update as arrows, and the errors under Novikoff's bound.

function drawGram({ gram = [], slides, updates }, position) {
  const table = byId("gram");
  table.replaceChildren();
  if (!gram.length || position > updates) return;
  const rows = [["Gram", ...gram.map((_, row) => row + 1)], ...gram.map((values, row) => [row + 1, ...values])];
  for (const values of rows) {
    const line = table.insertRow();
    values.forEach((value, column) => {
      const cell = Object.assign(line.insertCell(), { textContent: value });
      cell.classList.toggle("used", column - 1 === slides[position].row);
    });
  }
  // A wide matrix shrinks until all of it shows.
  table.style.fontSize = "";
  const excess = table.offsetWidth / byId("story").clientWidth;
  if (excess > 1) table.style.fontSize = `${0.82 / excess}rem`;
}

function drawVectors(film, position) {
  const svg = byId("vectors");
  svg.replaceChildren();
  svg.style.display = film.slides[0]?.w ? "" : "none";
  const { w } = film.slides[position];
  if (!w) return;
  const isUpdate = position >= 1 && position <= film.updates;
  const flat = (vector) => (vector.length === 3 ? turned(vector, eye).slice(0, 2) : [vector[0], vector[1] ?? 0]);
  const ends = [[0, 0], flat(isUpdate ? film.slides[position - 1].w : w), flat(w)];
  const limits = [0, 1].map((axis) => [Math.min, Math.max].map((pick) => pick(...ends.map((end) => end[axis]))));
  const scale = 160 / (Math.max(...limits.map(([low, high]) => high - low)) || 1);
  const middle = limits.map(([low, high]) => (low + high) / 2);
  const [origin, old, tip] = ends.map(([x, y]) => [150 + scale * (x - middle[0]), 145 - scale * (y - middle[1])]);

  add(svg, "path", { d: `M10 ${origin[1]}H290M${origin[0]} 40V255`, class: "rule" });
  write(svg, minus(origin, [10, -18]), "0", "minor");
  arrow(svg, origin, tip, "after");
  if (!isUpdate) {
    write(svg, [150, 20], "w");
    return;
  }
  arrow(svg, origin, old, "before");
  arrow(svg, old, tip, "alert");
  const title = write(svg, [150, 20], "");
  add(title, "tspan", {}, "new w = ");
  add(title, "tspan", { fill: "var(--grey)" }, "old w + ");
  add(title, "tspan", { fill: "var(--alert)" }, film.stepName);
}

function drawErrors(film, position) {
  const svg = byId("errors");
  const made = Math.min(position, film.updates);
  const counts = film.slides.slice(0, film.updates + 1).map((slide) => slide.errors);
  const most = counts.reduce((largest, count) => Math.max(largest, count), 1);
  const top = film.bound ? 100 : 40;
  const at = (count, update) => [50 + (335 * update) / (film.updates || 1), 225 - ((225 - top) * count) / most];
  svg.replaceChildren();
  if (film.slides[position].isAnother) return; // these counts are not of the model on this slide

  if (film.bound) {
    write(svg, [50, 20], `${made} of at most ${film.bound.text} updates (Novikoff)`, "start");
    add(svg, "rect", { x: 50, y: 30, width: 335, height: 14, class: "frame" });
    add(svg, "rect", { x: 50, y: 30, width: (335 * made) / film.bound.updates, height: 14, fill: "var(--ink)" });
  }
  write(svg, [50, top - 16], `${film.errorsOf ?? "training mistakes"}: ${counts[made]}`, "start");
  add(svg, "path", { d: `M50 ${top}V225H385`, class: "frame" });
  write(svg, [44, top + 6], most, "minor end");
  write(svg, [44, 230], 0, "minor end");
  write(svg, [217, 247], "update", "minor");
  write(svg, [385, 247], film.updates, "minor end");
  const line = counts.slice(0, made + 1).map(at);
  add(svg, "path", { d: pathThrough(line), class: "alert", style: `stroke-width: ${film.updates > 100 ? 1 : 2.5}` });
  add(svg, "circle", { cx: line[made][0], cy: line[made][1], r: 5, fill: "var(--alert)" });
}
