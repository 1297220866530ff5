// Which slide shows, and the controls that change it.

const data = JSON.parse(byId("data").textContent);
const player = { film: null, position: 0, timer: null };

function load(film, position) {
  player.film = film;
  byId("title").textContent = film.title;
  byId("algorithm").textContent = film.algorithm;
  byId("notice").textContent = film.notice;
  byId("verdict").textContent = film.verdict ?? "";
  byId("slider").max = film.slides.length - 1;
  byId("number").max = film.updates;
  show(position);
}

function show(wanted) {
  const { film } = player;
  const position = Math.max(0, Math.min(Math.round(wanted) || 0, film.slides.length - 1));
  const slide = film.slides[position];
  const paragraph = (line) => Object.assign(document.createElement("p"), { textContent: line });
  player.position = position;
  byId("heading").textContent = slide.heading;
  byId("arithmetic").replaceChildren(...slide.lines.map(paragraph));
  byId("result").textContent = slide.result;
  byId("slider").value = position;
  if (document.activeElement !== byId("number")) byId("number").value = Math.min(position, film.updates);
  drawGram(film, position);
  drawScene(film, position);
  drawVectors(film, position);
  drawErrors(film, position);
  byId("scene").dispatchEvent(new Event("drawn"));
}

/** Stops there, and puts the slide in the address. A notebook's frame has no address of its own. */
function goTo(position) {
  clearInterval(player.timer);
  player.timer = null;
  byId("play").textContent = "Play";
  show(position);
  const name = player.film.slides[player.position].name ?? player.position;
  if (location.protocol !== "about:") history.replaceState(null, "", `#${name}`);
}

function positionInAddress(film) {
  const name = location.hash.slice(1);
  const named = film.slides.findIndex((slide) => slide.name === name);
  return named >= 0 ? named : Number(name.replace(/\D/g, ""));
}

function play() {
  const last = () => player.film.slides.length - 1;
  const advance = () => (player.position + 1 < last() ? show(player.position + 1) : goTo(last()));
  clearInterval(player.timer);
  if (player.position === last()) show(0);
  player.timer = setInterval(advance, 1000 / byId("speed").value);
  byId("play").textContent = "Pause";
}

const actions = {
  first: () => goTo(0),
  back: () => goTo(player.position - 1),
  play: () => (player.timer ? goTo(player.position) : play()),
  step: () => goTo(player.position + 1),
  last: () => goTo(Infinity),
};
const KEYS = {
  Home: "first", End: "last", " ": "play",
  ArrowLeft: "back", ArrowUp: "back", PageUp: "back",
  ArrowRight: "step", ArrowDown: "step", PageDown: "step",
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function turn(right, up) {
  eye.yaw += right;
  eye.pitch = Math.max(-1.5, Math.min(eye.pitch - up, 1.5));
  show(player.position);
}

/** A field keeps its own keys, but a clicker must work wherever the focus is. */
function isForAField(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return true;
  if (event.key === " " && event.target.matches("#tools button")) return true;
  if (event.target.matches("select")) return !/^(Page|ArrowLeft|ArrowRight|Home|End)/.test(event.key);
  return event.target.matches("input[type=number]") && !event.key.startsWith("Page");
}

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
byId("slider").oninput = (event) => goTo(Number(event.target.value));
byId("number").onchange = (event) => goTo(Math.min(Number(event.target.value), player.film.updates));
byId("number").onblur = () => show(player.position);
byId("speed").onchange = () => player.timer && play();
// Once a field has done its job, the keys step again.
// A list that is worked by the keyboard keeps the focus.
let usesKeys = false;
addEventListener("keydown", () => (usesKeys = true), true);
addEventListener("pointerdown", () => (usesKeys = false), true);
addEventListener("change", (event) => !usesKeys && event.target.matches("select") && event.target.blur());
addEventListener("keyup", (event) => event.key === "Enter" && event.target.matches("input") && event.target.blur());
addEventListener("hashchange", () => goTo(positionInAddress(player.film)));
addEventListener("keydown", (event) => {
  if (isForAField(event) || !(event.key in KEYS)) return;
  event.preventDefault();
  if (!event.shiftKey) actions[KEYS[event.key]]();
  else if (event.key in ARROWS && player.film.view.kind === "solid") turn(...times(ARROWS[event.key], 0.1));
});

function letItBeTurned(scene) {
  let last = null;
  scene.classList.add("held");
  scene.onpointerdown = (event) => {
    scene.setPointerCapture(event.pointerId);
    last = event;
  };
  scene.onpointermove = (event) => {
    if (!last) return;
    turn((event.clientX - last.clientX) / 150, (last.clientY - event.clientY) / 150);
    last = event;
  };
  scene.onlostpointercapture = () => (last = null);
}

if (data.film) {
  if (data.film.view.kind === "solid") {
    lookAlong(data.film);
    letItBeTurned(byId("scene"));
  }
  load(data.film, positionInAddress(data.film));
}
