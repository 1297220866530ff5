// Shapes and SVG. A place has coordinates from -1 to 1, and a plane is its weights and then its bias.

const byId = (id) => document.getElementById(id);
const valueAt = (plane, place) => place.reduce((sum, x, axis) => sum + x * plane[axis], plane.at(-1));
const between = (from, to, share) => from.map((x, axis) => x + share * (to[axis] - x));
const minus = (left, right) => left.map((x, axis) => x - right[axis]);
const times = (vector, factor) => vector.map((x) => x * factor);
const colourOf = (number) => `var(--class${number % 7})`;
const pathThrough = (points) => (points.length ? `M${points.join("L")}` : "");

/** Adds an element. Its content is always text, never markup. */
function add(parent, name, attributes = {}, content = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = content;
  parent.append(element);
  return element;
}

function write(parent, [x, y], content, kind = "") {
  return add(parent, "text", { x, y, class: kind }, content);
}

function arrow(parent, from, to, kind) {
  const length = Math.hypot(...minus(to, from));
  if (length < 1) return;
  const [x, y] = times(minus(from, to), Math.min(12, length) / length);
  const head = [[to[0] + x - y / 2, to[1] + y + x / 2], to, [to[0] + x + y / 2, to[1] + y - x / 2]];
  add(parent, "path", { d: pathThrough([from, to]), class: `${kind} arrow` });
  add(parent, "path", { d: pathThrough(head), class: kind, style: "stroke-dasharray: none" });
}

/** Each class has a shape as well as a colour. */
function marker(parent, [x, y], number, size) {
  const corners = [20, 3, 4, 5, 6][number % 5];
  const radius = corners < 5 ? size * 1.25 : size;
  const outline = Array.from({ length: corners }, (_, corner) => {
    const angle = (2 * Math.PI * corner) / corners;
    return [x + radius * Math.sin(angle), y - radius * Math.cos(angle)];
  });
  return add(parent, "path", { d: `${pathThrough(outline)}Z`, class: "point", fill: colourOf(number) });
}

/** The part of a polygon where the plane's value is at least 0. */
function clipped(polygon, plane) {
  return polygon.flatMap((from, corner) => {
    const to = polygon[(corner + 1) % polygon.length];
    const here = valueAt(plane, from);
    const there = valueAt(plane, to);
    const kept = here >= 0 ? [from] : [];
    return here * there < 0 ? [...kept, between(from, to, here / (here - there))] : kept;
  });
}

const PAST_THE_VIEW = [[-1.1, -1.1], [1.1, -1.1], [1.1, 1.1], [-1.1, 1.1]];

/** Each class's polygon. One plane stands for two classes. */
function regionsOf(planes) {
  const all = planes.length === 1 ? [[0, 0, 0], planes[0]] : planes;
  return all.map((own, number) => {
    const gaps = all.filter((_, other) => other !== number).map((rival) => minus(own, rival));
    return gaps.some((gap) => gap.every((x) => x === 0)) ? [] : gaps.reduce(clipped, PAST_THE_VIEW);
  });
}

const CUBE_EDGES = [0, 1, 2].flatMap((axis) =>
  [[-1, -1], [-1, 1], [1, -1], [1, 1]].map((others) => [-1, 1].map((end) => others.toSpliced(axis, 0, end))),
);

/** Where a plane cuts the cube's edges. */
function cutThroughCube(plane) {
  return CUBE_EDGES.flatMap(([from, to]) => {
    const here = valueAt(plane, from);
    const there = valueAt(plane, to);
    return here * there <= 0 && here !== there ? [between(from, to, here / (here - there))] : [];
  });
}

function middleOf(points) {
  return points[0].map((_, axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
}

function inOrderRoundTheMiddle(points) {
  const angle = (point) => Math.atan2(...minus(point, middleOf(points)));
  return points.toSorted((one, other) => angle(one) - angle(other));
}

/** Right, up and towards the eye. */
function turned([x, y, z], { yaw, pitch }) {
  const away = x * Math.sin(yaw) + y * Math.cos(yaw);
  const right = x * Math.cos(yaw) - y * Math.sin(yaw);
  return [right, z * Math.cos(pitch) + away * Math.sin(pitch), z * Math.sin(pitch) - away * Math.cos(pitch)];
}

/** Round values within the limits. */
function ticksWithin([low, high]) {
  const rough = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, tick) => Number(((first + tick) * step).toPrecision(12)));
}
