// The list of photos, the queue that counts them, and the buttons.

import { CORRECTING, HINTS, ON_BOX, ON_TAP, confirmLast, isChecked, lastUnchecked } from "./corrections.js";
import { saveCsv, saveLabels, saveOverlays } from "./downloads.js";
import { blank, jpegOf } from "./jpeg.js";
import { atEdge, centre, counted, density, isOutlined } from "./plot.js";
import { sourceOf } from "./origin.js";
import * as service from "./service.js";
import * as store from "./store.js";
import { Viewer } from "./viewer.js";

const UPLOADS_AT_ONCE = 3;
const $ = (selector) => document.querySelector(selector);
const isCounted = (photo) => photo?.result && !photo.result.error;

const photos = await store.allPhotos(), waiting = photos.filter((photo) => !photo.result);
const entries = new Map();
let current, tool, uploads = 0, history = [], noticeTimer, meanings = {};
const marks = { viewing: "dots", correcting: "boxes" };
const mode = () => (CORRECTING.includes(tool) ? "correcting" : "viewing");

const viewer = new Viewer($("canvas"), {
  onBox: (box) => edit(ON_BOX[tool]?.(current, box)),
  onTap: (point) => edit(ON_TAP[tool]?.(current, point)),
});

function notify(message) {
  Object.assign($("#notice"), { textContent: message, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("#notice").hidden = true), 5000);
}
addEventListener("error", (event) => notify(event.error?.message ?? event.message));
addEventListener("unhandledrejection", (event) => notify(event.reason.message));

function stateOf(photo) {
  const { result, boxes, area } = photo;
  if (!isCounted(photo)) return result?.error ?? "Waiting…";
  const count = counted(photo).length, corrected = boxes.length === result.count ? "" : ` (model: ${result.count})`;
  const panicles = `${count.toLocaleString("en")} ${count === 1 ? "panicle" : "panicles"}${isOutlined(photo) ? " in the plot" : corrected}`;
  const halves = atEdge(photo) ? ` (${atEdge(photo)} at the edge count half)` : "";
  return area ? `${panicles}, ${density(photo).toFixed(1)} per m²${halves}` : panicles;
}

function render(photo) {
  if (!entries.has(photo)) {
    entries.set(photo, $("#photos").appendChild($("#entry").content.firstElementChild.cloneNode(true)));
    entries.get(photo).firstElementChild.onclick = () => select(photo);
  }
  const entry = entries.get(photo), thumbnail = entry.querySelector("img");
  entry.querySelector(".name").textContent = entry.title = photo.name;
  entry.querySelector(".state").textContent = stateOf(photo);
  const doubts = (photo.result?.flags ?? []).map((flag) => meanings[flag] ?? flag);
  entry.querySelector(".flags").textContent = doubts.length ? `In doubt: ${doubts.join("; ")}` : "";
  entry.querySelector(".note").textContent = photo.result?.note ?? "";
  entry.classList.toggle("failed", Boolean(photo.result?.error));
  entry.firstElementChild.ariaCurrent = photo === current;
  if (photo.thumbnail && !thumbnail.src) thumbnail.src = URL.createObjectURL(photo.thumbnail);

  const finished = photos.filter(({ result }) => result).length, done = photos.filter(isCounted).length;
  document.body.classList.remove("empty");
  $("#summary span").textContent = `${done} of ${photos.length} counted${finished > done ? `, ${finished - done} failed` : ""}`;
  Object.assign($("progress"), { max: photos.length, value: finished, hidden: finished === photos.length });
  $("#count").textContent = current ? stateOf(current) : "";
  $("#save-overlays").disabled = !done;
  $("#save-labels").disabled = !photos.some(isChecked);
  for (const control of document.querySelectorAll("#plot :is(button, input)")) control.disabled = !isCounted(current);
  if (photo === current && document.activeElement !== $("#area")) $("#area").value = current.area ?? "";
  $("#undo").disabled = !history.length;
  $("#confirm").disabled = !current || !lastUnchecked(current);
}

async function select(photo) {
  const before = current;
  [current, history] = [photo, []];
  sessionStorage.current = photo.id;
  for (const changed of [before, photo]) if (changed) render(changed);
  viewer.show(photo);
  const picture = isCounted(photo) && (await store.pictureOf(photo));
  if (picture && photo === current) await viewer.show(photo, picture);
}

function apply(change) {
  render(Object.assign(current, change));
  viewer.redraw();
  return store.save(current);
}

function edit(change) {
  if (!change) return;
  if (change.refused) return notify(change.refused);
  history.push({ boxes: current.boxes, regions: current.regions, outline: current.outline, area: current.area });
  apply(change);
}

function showMarks() {
  $("#marks").value = viewer.marks = marks[mode()];
  $("#marks [value=dots]").disabled = mode() === "correcting";
  viewer.redraw();
}

function chooseTool(name) {
  tool = $("canvas").dataset.tool = name;
  viewer.dragsBox = name in ON_BOX;
  marks.correcting = "boxes";
  showMarks();
  $("#hint").textContent = HINTS[name];
  for (const button of $("#tools").children) button.ariaPressed = button.dataset.tool === name;
}

async function thumbnailOf(picture) {
  const small = await createImageBitmap(picture, { resizeWidth: 120, resizeQuality: "medium" });
  const canvas = blank(small.width, small.height);
  canvas.getContext("2d").drawImage(small, 0, 0);
  return jpegOf(canvas);
}

async function countOne(photo) {
  try {
    const file = await store.pictureOf(photo);
    const { result: { boxes = [], scores, ...result }, picture } = await service.count(file, photo.name);
    if (picture && !photo.source) photo.source = await sourceOf(file);
    if (picture) await store.savePicture(photo, picture);
    Object.assign(photo, { result, boxes, thumbnail: result.error ? undefined : await thumbnailOf(picture ?? file) });
    await store.save(photo);
  } catch (error) {
    photo.result = { error: `${error.message}. Reload the page to try again.` }; // not saved, so a reload does
  }
  render(photo);
  if (photo === current) select(photo);
}

function countWaiting() {
  for (; uploads < UPLOADS_AT_ONCE && waiting.length; uploads++) {
    countOne(waiting.shift()).finally(() => {
      uploads--;
      countWaiting();
    });
  }
}

async function addFiles(files) {
  for (const [index, file] of [...files].entries()) {
    const photo = await store.add(file);
    photos.push(photo);
    waiting.push(photo);
    if (index === 0) select(photo);
    render(photo);
    countWaiting();
  }
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  addFiles(event.dataTransfer.files);
});
addEventListener("keydown", (event) => event.key === "z" && (event.ctrlKey || event.metaKey) && $("#undo").click());
for (const button of document.querySelectorAll(".add")) button.onclick = () => $("#files").click();
for (const button of $("#tools").children) button.onclick = () => chooseTool(button.dataset.tool);
$("#files").onchange = ({ target }) => {
  addFiles(target.files);
  target.value = "";
};
$("#undo").onclick = () => apply(history.pop());
$("#confirm").onclick = () => edit(confirmLast(current));
$("#centre").onclick = () => edit(centre(current));
$("#whole").onclick = () => edit({ outline: undefined, area: undefined });
$("#area").oninput = ({ target }) => {
  const area = Number(target.value.replace(",", "."));
  edit({ area: area > 0 && area < Infinity ? area : undefined });
};
$("#share").onclick = () => {
  const { outline, area, result: { width, height } } = current;
  const alike = photos.filter((photo) => photo !== current && photo.result?.width === width && photo.result.height === height);
  if (alike.some((photo) => isOutlined(photo) || photo.area) && !confirm("Replace the other photos' outlines and areas?")) return;
  for (const photo of alike) store.save(Object.assign(photo, { outline, area })).then(() => render(photo));
  notify(`${alike.length + 1} of ${photos.length} photos have this size, and now this plot.`);
};
$("#fit").onclick = () => viewer.fit();
$("#zoom-in").onclick = () => viewer.zoomBy(1.5);
$("#zoom-out").onclick = () => viewer.zoomBy(1 / 1.5);
$("#marks").onchange = ({ target }) => {
  marks[mode()] = target.value;
  showMarks();
};
$("#save-csv").onclick = () => saveCsv(photos);
$("#save-labels").onclick = () => saveLabels(photos.filter(isChecked), (done) => notify(`Cutting out photo ${done + 1}…`));
$("#save-overlays").onclick = () => saveOverlays(photos.filter(isCounted), marks.viewing === "boxes", (done) => notify(`Drawing overlay ${done + 1}…`));
$("#clear").onclick = async () => {
  if (!confirm("Remove all photos and corrections from this browser?")) return;
  await store.clear();
  location.reload();
};

chooseTool("move");
photos.forEach(render);
if (photos.length) select(photos.find(({ id }) => id === Number(sessionStorage.current)) ?? photos[0]);
countWaiting();
const { model, flags = {}, error } = await service.servedModel();
if (error) notify(error);
$("#model").textContent = model ?? "";
meanings = flags;
photos.filter(({ result }) => result?.flags).forEach(render);
