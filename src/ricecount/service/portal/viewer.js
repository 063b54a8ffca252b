// Shows a photo with its panicles marked, and turns gestures into zooming, panning, taps and dragged boxes.

import { FOUND, between, dot, dotRadius, stroke, touches } from "./boxes.js";
import { counted, strokeOutline } from "./plot.js";

const TAP = 5; // screen pixels that a pointer may move and still tap
const CHECKED = "#4cff7a", UNCHECKED = "#ffd54a", LEFT_OUT = "#000000a0";

export class Viewer {
  dragsBox = false;
  marks = "dots"; // or "boxes", or "none"
  #levels = []; // the picture, then halved again and again, so that a frame is drawn from few pixels
  #pointers = new Map();
  #view = { x: 0, y: 0, zoom: 1 };
  #photo; #start; #dragged; #moved; #drawing; #shown; #fitted;

  constructor(canvas, { onTap, onBox }) {
    this.canvas = canvas;
    new ResizeObserver(() => (this.#fitted ? this.fit() : this.redraw())).observe(canvas);
    const at = (event) => [event.offsetX, event.offsetY];
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), at(event));
    }, { passive: false });
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, at(event));
      this.#moved = this.#pointers.size > 1 || event.button > 0;
      this.#start = this.#moved ? undefined : at(event);
      this.#dragged = undefined;
    };
    canvas.onpointermove = (event) => this.#pointers.has(event.pointerId) && this.#move(event.pointerId, at(event));
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      if (this.#pointers.delete(event.pointerId) && this.#levels.length && event.type === "pointerup") {
        if (this.#dragged) onBox(this.#dragged);
        else if (!this.#moved) onTap(this.#inPhoto(at(event)));
      }
      this.#dragged = undefined;
      this.redraw();
    };
  }

  async show(photo, picture) {
    this.#levels.forEach((level) => level.close());
    [this.#photo, this.#levels] = [photo, []];
    this.canvas.ariaBusy = true;
    const shown = (this.#shown = Symbol());
    this.redraw();
    if (!picture) return;
    const levels = [await createImageBitmap(picture)];
    for (let last = levels[0]; Math.min(last.width, last.height) > 500; last = levels.at(-1)) {
      levels.push(await createImageBitmap(last, { resizeWidth: last.width >> 1, resizeHeight: last.height >> 1, resizeQuality: "low" }));
    }
    if (shown !== this.#shown) return levels.forEach((level) => level.close());
    this.#levels = levels;
    this.fit();
  }

  fit() {
    if (!this.#levels.length) return;
    const { width, height } = this.#levels[0], { clientWidth, clientHeight } = this.canvas;
    const zoom = Math.min(clientWidth / width, clientHeight / height);
    this.#view = { zoom, x: (clientWidth - width * zoom) / 2, y: (clientHeight - height * zoom) / 2 };
    this.#fitted = true;
    this.redraw();
  }

  zoomBy(factor, [x, y] = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const view = this.#view, zoom = Math.min(Math.max(view.zoom * factor, 0.02), 16);
    this.#view = { zoom, x: x - (x - view.x) * zoom / view.zoom, y: y - (y - view.y) * zoom / view.zoom };
    this.#fitted = false;
    this.redraw();
  }

  redraw() {
    this.#drawing ||= requestAnimationFrame(() => {
      this.#drawing = 0;
      this.#draw();
    });
  }

  #inPhoto([x, y]) {
    return [(x - this.#view.x) / this.#view.zoom, (y - this.#view.y) / this.#view.zoom];
  }

  #move(id, now) {
    const before = this.#pointers.get(id), other = [...this.#pointers].find(([key]) => key !== id)?.[1];
    const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.#moved ||= distance(now, this.#start) > TAP;
    if (!this.#moved) return;
    this.#pointers.set(id, now);
    if (this.dragsBox && this.#start) {
      this.#dragged = between(this.#inPhoto(this.#start), this.#inPhoto(now));
      return this.redraw();
    }
    const share = other ? 0.5 : 1; // two fingers pan by their middle
    this.#view.x += share * (now[0] - before[0]);
    this.#view.y += share * (now[1] - before[1]);
    const middle = other ? [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2] : now;
    this.zoomBy(other ? (distance(now, other) || 1) / (distance(before, other) || 1) : 1, middle);
  }

  #draw() {
    const { canvas } = this, { x, y, zoom } = this.#view, context = canvas.getContext("2d");
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    canvas.ariaBusy = !this.#levels.length;
    if (!this.#levels.length) return;
    const { width, height } = this.#levels[0], scale = zoom * devicePixelRatio;
    context.setTransform(scale, 0, 0, scale, x * devicePixelRatio, y * devicePixelRatio);
    context.drawImage(this.#levels.findLast((level) => level.width >= width * scale) ?? this.#levels[0], 0, 0, width, height);

    const inView = [...this.#inPhoto([0, 0]), ...this.#inPhoto([canvas.clientWidth, canvas.clientHeight])];
    const boxes = this.marks === "none" ? [] : this.#photo.boxes.filter((box) => touches(box, inView));
    const inPlot = new Set(counted(this.#photo));
    const [mark, size] = this.marks === "dots" ? [dot, dotRadius(this.#photo.boxes, zoom)] : [stroke, (zoom < 0.5 ? 1 : 2) / zoom];
    mark(context, boxes.filter((box) => !inPlot.has(box)), LEFT_OUT, size);
    mark(context, boxes.filter((box) => inPlot.has(box)), FOUND, size);
    strokeOutline(context, this.#photo, 3 / zoom);
    for (const { box, checked } of this.#photo.regions) stroke(context, [box], checked ? CHECKED : UNCHECKED, 3 / zoom);
    if (this.#dragged) stroke(context, [this.#dragged], "white", 2 / zoom);
  }
}
