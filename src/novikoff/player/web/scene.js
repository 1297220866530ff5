// The main picture: the rows in their own space, or lined up by score if they have too many features.

const FRAME = { left: 70, top: 10, side: 560 };
const MOST_NUMBERED = 40;
const eye = { yaw: 0.6, pitch: 0.35 };

function onScreen(place) {
  if (place.length === 3) {
    const [right, up] = turned(place, eye);
    return [320 + 185 * right, 320 - 185 * up];
  }
  return [FRAME.left + (FRAME.side * (1 + place[0])) / 2, FRAME.top + (FRAME.side * (1 - place[1])) / 2];
}

function drawScene(film, position) {
  const svg = byId("scene");
  const slide = film.slides[position];
  const isUpdate = position >= 1 && position <= film.updates;
  const before = isUpdate ? film.slides[position - 1] : {};
  const scene = { svg, film, slide, before, position, keys: [] };
  svg.replaceChildren();
  const places = { flat: drawFlat, solid: drawSolid, scores: drawByScore }[film.view.kind](scene);
  drawRows(scene, places);
  if (slide.move) svg.append(byId("move"));
  drawLegend(scene);
}

function drawFrame(svg) {
  add(svg, "rect", { x: FRAME.left, y: FRAME.top, width: FRAME.side, height: FRAME.side, class: "frame" });
}

function drawAxes(svg, { box, axes }) {
  for (const axis of axes.keys()) {
    const [low, high] = box[axis];
    const ticks = ticksWithin(box[axis]);
    const areLong = ticks.some((tick) => String(tick).length > 4);
    for (const tick of areLong && ticks.length > 4 ? ticks.filter((_, number) => number % 2) : ticks) {
      const at = (2 * (tick - low)) / (high - low) - 1;
      const ends = [-1, 1].map((end) => onScreen(axis ? [end, at] : [at, end]));
      const [x, y] = ends[0];
      add(svg, "path", { d: pathThrough(ends), class: "rule", "stroke-dasharray": tick ? "2 4" : "none" });
      if (!axis) write(svg, [x, y + 24], tick, x > 580 && areLong ? "minor end" : "minor");
      else if (areLong) write(svg, [0, 0], tick, y < 60 ? "minor end" : "minor").setAttribute("transform", `translate(${x - 8} ${y}) rotate(-90)`);
      else write(svg, [x - 6, y + 5], tick, "minor end");
    }
  }
  drawFrame(svg);
  write(svg, [350, 626], axes[0]);
  write(svg, [0, 0], axes[1] ?? "").setAttribute("transform", "translate(19 290) rotate(-90)");
}

function drawFlat(scene) {
  const { svg, film, slide, before, keys } = scene;
  drawAxes(svg, film.view);
  // This inner picture hides what lies outside the frame, and counts 200 to a place, as curved regions do.
  const size = { x: FRAME.left, y: FRAME.top, width: FRAME.side, height: FRAME.side };
  const inside = add(add(svg, "svg", { ...size, viewBox: "-200 -200 400 400" }), "g", { transform: "scale(1 -1)" });
  const pathOf = (polygon) => (polygon.length ? `${pathThrough(polygon.map((place) => times(place, 200)))}Z` : "");
  const pathsOf = ({ regions, planes }) => regions ?? (planes ? regionsOf(planes).map(pathOf) : []);
  const outline = (paths, kind, name) => {
    const d = paths.slice(1).join("");
    if (!d) return;
    add(inside, "path", { d, class: `${kind} boundary` });
    keys.push([kind, name]);
  };

  const paths = [...pathsOf(slide)];
  if (slide.regions?.length === 2 && paths[1]) paths[0] = pathOf(PAST_THE_VIEW) + paths[1];
  paths.forEach((d, number) => add(inside, "path", { d, class: "region", fill: colourOf(colourNumber(film, number)) }));
  const drawBand = ([x, y, bias], level, name) => {
    const band = [[x, y, bias + level], [-x, -y, level - bias]].reduce(clipped, PAST_THE_VIEW);
    add(inside, "path", { d: pathOf(band), class: "band" });
    keys.push(["band", name]);
  };
  if (film.band && slide.name === "end") drawBand(film.band.plane, 1, film.band.text);
  if (film.margin && before.w?.some(Boolean)) drawBand(before.planes[0], film.margin, "update margin, before");
  outline(pathsOf(before), "before", "before");
  outline(pathsOf(slide), "after", before.heading ? "after" : "boundary");
  if (slide.kept) outline(pathsOf({ planes: slide.kept }), "kept", film.keptName);
  drawNormal(scene);
  return film.view.points.map(onScreen);
}

/** w, standing on the boundary. Its direction is true; the small chart has its length. */
function drawNormal({ svg, film, slide, keys }) {
  if (!slide.w) return;
  const [plane] = slide.planes;
  const normal = plane.slice(0, -1);
  const length = Math.hypot(...normal);
  // From the middle of the view, the boundary is first met on the way to the corner that w points at.
  const reach = normal.reduce((sum, x) => sum + Math.abs(x), 0);
  let foot = times(normal, -plane.at(-1) / length ** 2);
  if (foot.some((x) => Math.abs(x) > 1)) foot = times(normal.map(Math.sign), -plane.at(-1) / reach);
  if (!length || foot.some((x) => Math.abs(x) > 1)) {
    keys.push(["", length ? "the boundary is out of view" : "w = 0, so there is no boundary"]);
    return;
  }
  const direction = film.view.box.map(([low, high], axis) => (slide.w[axis] ?? 0) / (high - low));
  const tip = (far) => onScreen(minus(foot, times(direction, -far / Math.hypot(...direction))));
  arrow(svg, onScreen(foot), tip(0.25), "after");
  write(svg, minus(tip(0.31), [0, -6]), "w", "halo");
}

function drawSolid(scene) {
  const { svg, film, slide, before, keys } = scene;
  for (const edge of CUBE_EDGES) add(svg, "path", { d: pathThrough(edge.map(onScreen)), class: "rule" });
  film.view.axes.forEach((name, axis) => {
    const along = (at) => onScreen([0, 1, 2].map((each) => (each === axis ? at : -1)));
    arrow(svg, along(-1), along(1), "frame");
    write(svg, along(1.15), name, "halo");
    const [low, high] = film.view.box[axis];
    for (const tick of ticksWithin([low, high]).slice(1, -1)) {
      write(svg, minus(along((2 * (tick - low)) / (high - low) - 1), [12, -14]), tick, "minor");
    }
  });
  const afterName = before.heading ? "after" : "boundary";
  const sheets = [[before.planes, "before", "before"], [slide.planes, "after", afterName], [slide.kept, "kept", film.keptName]];
  for (const [planes, kind, name] of sheets) {
    const corners = planes ? cutThroughCube(planes[0]).map(onScreen) : [];
    if (corners.length < 3) continue;
    const d = `${pathThrough(inOrderRoundTheMiddle(corners))}Z`;
    if (kind === "after") add(svg, "path", { d, class: "sheet" });
    add(svg, "path", { d, class: `${kind} boundary` });
    keys.push([kind, name]);
  }
  drawNormal(scene);
  keys.push(["", "drag, or Shift and arrows, to turn"]);
  return film.view.points.map(onScreen);
}

/** Turns a 3D view until the last boundary is nearly edge-on, so that both of its sides show. */
function lookAlong(film) {
  const normal = film.slides.at(-1).planes[0].slice(0, 3);
  const facing = (view) => Math.abs(turned(normal, view)[2]) / (Math.hypot(...normal) || 1);
  const awkwardness = (view) => facing(view) + 0.1 * Math.abs(Math.cos(2 * view.yaw)) + 0.1 * Math.abs(view.pitch - 0.35);
  const yaws = Array.from({ length: 63 }, (_, step) => step / 10 - 3.1);
  const views = yaws.flatMap((yaw) => [0.1, 0.2, 0.35, 0.5].map((pitch) => ({ yaw, pitch })));
  Object.assign(eye, views.reduce((best, view) => (awkwardness(view) < awkwardness(best) ? view : best)));
}

/** A lane for each class, and the score from left to right. */
function drawByScore({ svg, film, slide, keys }) {
  const lanes = film.classes.length;
  const placeOf = (across, label, row) => {
    const scatter = ((row * 0.414214) % 1) * 0.6 + 0.3;
    return onScreen([(0.9 * (across.charCodeAt(0) - "P".charCodeAt(0))) / 42, 1 - (2 * (label + scatter)) / lanes]);
  };
  drawFrame(svg);
  film.classes.slice(0, lanes <= 25 ? lanes : 0).forEach((name, lane) => {
    const top = 1 - (2 * lane) / lanes;
    add(svg, "path", { d: pathThrough([onScreen([-1, top]), onScreen([1, top])]), class: "rule" });
    write(svg, minus(onScreen([-1, top]), [-6, -20]), name, "start");
  });
  add(svg, "path", { d: pathThrough([onScreen([0, -1]), onScreen([0, 1])]), class: "after boundary" });
  const ticks = slide.size === "0" ? [[0, "0"]] : [[-0.9, `-${slide.size}`], [0, "0"], [0.9, slide.size]];
  for (const [at, tick] of ticks) write(svg, minus(onScreen([at, -1]), [0, -24]), tick, "minor");
  const name = film.view.isLead ? "functional margin" : "score";
  write(svg, [350, 626], slide.move ? `${name}, after the update` : name);
  if (slide.move) {
    const { row, label, ends } = slide.move;
    const [from, to] = [...ends].map((across) => placeOf(across, label, row));
    const onTop = add(svg, "g", { id: "move" });
    marker(onTop, to, label, 8);
    add(onTop, "circle", { cx: from[0], cy: from[1], r: 15, class: "alert mistake" });
    arrow(onTop, from, to, "alert");
    write(onTop, minus(from, [0, 21]), `row ${row}`, "halo alerting");
    keys.push(["alert", "where the update moves the row"]);
  }
  return [...slide.across].map((across, point) => placeOf(across, film.view.labels[point], film.view.rows[point]));
}

const colourNumber = (film, label) => film.colours?.[label] ?? label;

function drawRows({ svg, film, slide, position, keys }, places) {
  const { labels, rows, kind } = film.view;
  const size = Math.max(2.5, Math.min(10, 40 / places.length ** 0.4));
  const ring = (point, name) => {
    add(svg, "circle", { cx: places[point][0], cy: places[point][1], r: size + 8, class: `alert ${name}` });
  };
  if (slide.conflict && kind !== "scores") drawHulls(svg, slide.conflict, labels, places);
  places.forEach((place, point) => marker(svg, place, colourNumber(film, labels[point]), size));
  for (const point of slide.marked ?? []) ring(point, "mistake");
  for (const point of slide.conflict ?? []) ring(point, "conflict");
  for (const point of slide.wrong ?? []) ring(point, "wrong");
  if (slide.marked?.length) keys.push(["ring", "the row to fix"]);
  if (slide.conflict) keys.push(["ring", "conflicting row"]);
  if (slide.wrong?.length) keys.push(["ring", "error"]);
  if (slide.meeting) write(svg, minus(onScreen(slide.meeting), [0, 12]), "in both hulls", "halo alerting");

  const isFew = places.length <= MOST_NUMBERED && kind !== "scores";
  const numbered = isFew ? [...places.keys()] : (slide.marked ?? slide.conflict ?? []).slice(0, MOST_NUMBERED);
  const alphas = new Map();
  for (const { alpha, marked } of slide.isAnother ? [] : film.slides.slice(1, position + 1)) {
    if (alpha && marked) alphas.set(marked[0], alpha);
  }
  for (const point of numbered) write(svg, minus(places[point], [-size - 7, size + 3]), rows[point], "halo start number");
  // An α names its row, since it may stand nearer to another point.
  for (const [point, alpha] of alphas) {
    const row = [...String(rows[point])].map((digit) => "₀₁₂₃₄₅₆₇₈₉"[digit]).join("");
    write(svg, minus(places[point], [size + 9, -5]), `α${row}=${alpha}`, "halo end minor alpha");
  }
}

function drawHulls(svg, conflict, labels, places) {
  for (const label of new Set(conflict.map((point) => labels[point]))) {
    const corners = conflict.filter((point) => labels[point] === label).map((point) => places[point]);
    add(svg, "path", { d: `${pathThrough(inOrderRoundTheMiddle(corners))}Z`, class: "alert hull" });
  }
}

function drawLegend({ film, keys }) {
  const legend = byId("legend");
  const entry = (name, drawKey) => {
    const item = legend.appendChild(document.createElement("span"));
    if (drawKey) drawKey(add(item, "svg", { viewBox: "0 0 36 20" }));
    item.append(name);
  };
  legend.replaceChildren();
  film.classes.slice(0, 12).forEach((name, label) => {
    entry(`class ${name}`, (key) => marker(key, [18, 11], colourNumber(film, label), 8));
  });
  for (const [kind, name] of keys) {
    if (kind === "") entry(name);
    else if (kind === "ring") entry(name, (key) => add(key, "circle", { cx: 18, cy: 10, r: 8, class: "alert" }));
    else entry(name, (key) => add(key, "path", { d: kind === "band" ? "M0 2H36V18H0Z" : "M0 10H36", class: kind }));
  }
}
