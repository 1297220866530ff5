// Editing points. Each change asks the library for a new run; nothing is trained here.

const SLIP = 6; // pixels that a click may move
const SETTINGS = ["variant", "kernel", "eta", "brush"];
const editor = { set: null, versions: null, chosen: null, press: null, isWaiting: false, isStale: false };
const scene = byId("scene");

const placeOf = (point) => editor.set.box.map(([low, high], axis) => (2 * (point[axis] - low)) / (high - low) - 1);

/** To a few decimals, so that the arithmetic stays readable. */
function pointAt(place) {
  return editor.set.box.map(([low, high], axis) => {
    const decimals = Math.max(0, 2 - Math.floor(Math.log10(high - low)));
    const within = Math.max(-0.98, Math.min(place[axis], 0.98));
    return Number((low + ((within + 1) * (high - low)) / 2).toFixed(Math.min(decimals, 100)));
  });
}

function placeUnder(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(scene.getScreenCTM().inverse());
  return [(2 * (x - FRAME.left)) / FRAME.side - 1, 1 - (2 * (y - FRAME.top)) / FRAME.side];
}

async function ask() {
  const options = { algorithm: byId("variant").value, kernel: byId("kernel").value, eta: Number(byId("eta").value) };
  const answer = await post("run", { ...editor.set, ...options }).catch((error) => {
    const problem = error.name === "TimeoutError" ? "does not answer" : "has stopped";
    throw new Error(`The playground ${problem}, but you can still save your points. Run \`novikoff play\` again.`);
  });
  if (!answer.ok) throw new Error(await answer.text());
  return answer;
}

/** The points alone, with the reason that there is no run. */
function filmWithout(reason) {
  const { title, classes, box, axes } = editor.set;
  const view = { kind: "flat", box, axes: axes.slice(0, 2) };
  const slides = [{ heading: reason, lines: [], result: "", errors: 0 }];
  return { title, classes, view: withPoints(view), slides, updates: 0, algorithm: "", notice: "" };
}

function withPoints(view) {
  const { points } = editor.set;
  const rows = points.map((_, row) => row + 1);
  return { ...view, points: points.map(placeOf), labels: points.map((point) => point[2]), rows };
}

function showConflictAtTheEnd(film) {
  const proof = film.slides.find((slide) => slide.conflict);
  if (!proof) return;
  const end = film.slides.at(-1);
  end.conflict = proof.conflict;
  end.wrong = [];
  end.lines.unshift(proof.result);
}

/** One request at a time. Changes that come meanwhile share the next one. */
async function train() {
  if (!editor.press) keep(); // a whole drag is one step
  if (editor.isWaiting) {
    editor.isStale = true;
    return;
  }
  editor.isStale = false;
  editor.isWaiting = true;
  scene.setAttribute("aria-busy", "true");
  const film = await ask().then((answer) => answer.json(), (error) => filmWithout(error.message));
  editor.isWaiting = false;
  showConflictAtTheEnd(film);
  load(film, Infinity);
  if (editor.isStale) train();
  else scene.setAttribute("aria-busy", "false");
}

function keep() {
  const { versions } = editor;
  versions.add(editor.set);
  followChangesFromElsewhere();
  versions.send().then(() => followChangesFromElsewhere() && train());
  remember(editor.settingsKey, JSON.stringify(SETTINGS.map((id) => byId(id).value)));
}

/** Takes up the points that another tab or playground has changed, and tells whether there were any. */
function followChangesFromElsewhere() {
  const { versions } = editor;
  byId("undo").disabled = versions.place === 0;
  byId("redo").disabled = versions.place === versions.all.length - 1;
  const isBehind = !editor.press && JSON.stringify(versions.current) !== JSON.stringify(editor.set);
  if (isBehind) hold(versions.current);
  return isBehind;
}

/** On coming back to this window, the slide stays unless the points have changed elsewhere. */
function catchUp() {
  if (editor.press) return;
  const before = JSON.stringify(editor.set);
  keep();
  if (JSON.stringify(editor.set) !== before) train();
}

function goBack(steps) {
  editor.versions.goTo(editor.versions.place - steps);
  startFrom(editor.versions.current);
}

function choose(point) {
  editor.chosen = point;
  byId("relabel").disabled = point === null;
  byId("delete").disabled = point === null;
  drawChosen();
}

function drawChosen() {
  scene.querySelector(".chosen")?.remove();
  if (editor.chosen === null) return;
  const [cx, cy] = onScreen(placeOf(editor.set.points[editor.chosen]));
  add(scene, "circle", { cx, cy, r: 23, class: "chosen" });
}

function listClasses(selected) {
  const { classes } = editor.set;
  const names = classes.length < data.playground.mostClasses ? [...classes, "a new class"] : classes;
  byId("brush").replaceChildren(...names.map((name, number) => new Option(name, number)));
  byId("brush").value = selected;
}

function newClass() {
  const { classes } = editor.set;
  classes.push([..."ABCDEFGH"].find((name) => !classes.includes(name)));
  listClasses(classes.length - 1);
}

function hold(set) {
  editor.set = set;
  editor.press = null;
  listClasses(Math.min(Number(byId("brush").value), set.classes.length - 1));
  choose(null);
}

function startFrom(set) {
  hold(set);
  train();
}

function addPoint(place) {
  const { points } = editor.set;
  const isFull = points.length >= data.playground.mostPoints;
  warn(isFull ? `The playground takes up to ${data.playground.mostPoints} points.` : "");
  if (isFull) return;
  points.push([...pointAt(place), Number(byId("brush").value)]);
  choose(points.length - 1);
  train();
}

function moveChosen(place) {
  editor.set.points[editor.chosen].splice(0, 2, ...pointAt(place));
  drawChosen();
  train();
}

function relabel() {
  const point = editor.set.points[editor.chosen];
  point[2] = (point[2] + 1) % editor.set.classes.length;
  train();
}

function remove() {
  editor.set.points.splice(editor.chosen, 1);
  editor.press = null; // a drag of that point ends here
  choose(null);
  train();
}

/** A press that stays where it is adds or chooses a point. One that starts on a point and moves drags it. */
function press(event) {
  const place = placeUnder(event);
  const isPlain = event.isPrimary && event.button === 0 && !event.ctrlKey;
  editor.press = null;
  if (!isPlain || place.some((x) => Math.abs(x) > 1)) return;
  const distances = editor.set.points.map((point) => Math.hypot(...minus(placeOf(point), place)));
  const least = Math.min(...distances);
  const isOnAPoint = least < (event.pointerType === "touch" ? 0.12 : 0.05);
  if (isOnAPoint) choose(distances.indexOf(least));
  editor.press = { x: event.clientX, y: event.clientY, place, isOnAPoint, hasMoved: false };
  document.activeElement.blur();
  scene.setPointerCapture(event.pointerId);
}

function slide(event) {
  const { press } = editor;
  if (!press) return;
  if (Math.hypot(event.clientX - press.x, event.clientY - press.y) > SLIP) press.hasMoved = true;
  if (press.hasMoved && press.isOnAPoint) moveChosen(placeUnder(event));
}

function release(event) {
  const { press } = editor;
  editor.press = null;
  if (press && !press.hasMoved && !press.isOnAPoint && event.type === "pointerup") addPoint(press.place);
  keep();
}

function edit(event) {
  const isUndo = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
  if (isUndo && !event.target.matches("input[type=number]")) goBack(event.shiftKey ? -1 : 1);
  if (isForAField(event)) return;
  const { points } = editor.set;
  if (event.key.toLowerCase() === "n" && points.length) choose(((editor.chosen ?? -1) + 1) % points.length);
  if (editor.chosen === null) return;
  if (event.key.toLowerCase() === "r") relabel();
  else if (event.key === "Delete" || event.key === "Backspace") remove();
  else if (event.shiftKey && event.key in ARROWS) {
    moveChosen(minus(placeOf(points[editor.chosen]), times(ARROWS[event.key], -0.04)));
  }
}

function setUp({ sets }) {
  const versions = sets.map((set) => new Versions(set));
  const lastSetKey = `${location.pathname} last`; // of this start of the playground, so a new one opens what it is given
  editor.settingsKey = `${versions[0].key} settings`;
  const open = (number) => {
    byId("set").value = number;
    remember(lastSetKey, number);
    editor.versions = versions[number];
    startFrom(editor.versions.current);
  };
  scene.classList.add("held");
  scene.addEventListener("drawn", drawChosen);
  Object.assign(scene, { onpointerdown: press, onpointermove: slide, onpointerup: release, onpointercancel: release });
  addEventListener("keydown", edit);
  addEventListener("focus", catchUp);

  byId("set").append(...sets.map((set, number) => new Option(set.title, number)));
  byId("set").onchange = (event) => open(event.target.value);
  byId("brush").onchange = (event) => {
    if (Number(event.target.value) === editor.set.classes.length) newClass();
    keep();
  };
  byId("variant").onchange = train;
  byId("eta").onchange = train;
  byId("kernel").onchange = (event) => {
    byId("variant").disabled = event.target.value !== "linear";
    if (byId("variant").disabled) byId("variant").value = "dual";
    train();
  };
  byId("add").onclick = () => addPoint([0, 0]);
  byId("relabel").onclick = relabel;
  byId("delete").onclick = remove;
  byId("undo").onclick = () => goBack(1);
  byId("redo").onclick = () => goBack(-1);
  byId("clear").onclick = () => startFrom({ ...editor.set, points: [] });
  byId("reset").onclick = () => startFrom(JSON.parse(JSON.stringify(sets[byId("set").value])));
  byId("save-points").onclick = () => savePoints(editor.set);
  byId("save-player").onclick = () => savePlayer(player.film);
  const lastSet = recall(lastSetKey) in sets ? recall(lastSetKey) : 0;
  hold(versions[lastSet].current);
  JSON.parse(recall(editor.settingsKey) ?? "[]").forEach((value, place) => (byId(SETTINGS[place]).value = value));
  byId("variant").disabled = byId("kernel").value !== "linear";
  open(lastSet);
}

if (data.playground) setUp(data.playground); // a saved player has none
