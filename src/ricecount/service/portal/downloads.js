// The files that the portal hands out. They are made in the browser, as only it has the corrections.

import { FOUND, area, clipped, dot, dotRadius, stroke } from "./boxes.js";
import { isChecked } from "./corrections.js";
import { blank, jpegOf } from "./jpeg.js";
import { sourceOf, withOrigin } from "./origin.js";
import { atEdge, counted, density, isOutlined, strokeOutline } from "./plot.js";
import { pictureOf } from "./store.js";
import { zip } from "./zip.js";

const MIN_VISIBLE = 0.25; // of a box that a region cuts, as in the training tiles
const OVERLAY_SIDE = 3000, ENLARGED_BELOW = 700; // pixels along the longer side

function offer(name, blob) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(blob) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// The number keeps apart photos that share a name.
const stemOf = (photo) => `${photo.name.replace(/\.\w+$/, "").replace(/[\\/:*?"<>|]|^\./g, "_")}_p${photo.id}`;

export function saveCsv(photos) {
  const cell = (value = "") => (typeof value === "string" ? `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"` : value);
  const rows = photos.map((photo) => {
    const { count, width, height, scale, model, error, note, flags } = photo.result ?? { error: "not counted yet" };
    const region = isOutlined(photo) ? photo.outline.join(" ") : undefined;
    const row = [photo.name, error ? "" : counted(photo).length, count, width, height, scale, model, error];
    return [...row, photo.area, density(photo), region, note, atEdge(photo), flags?.join(" ")].map(cell).join(",");
  });
  const heading = "\ufefffile,count,model_count,width,height,scale,model,error,area_m2,per_m2,region,note,at_edge,flags";
  offer("counts.csv", new Blob([[heading, ...rows, ""].join("\r\n")], { type: "text/csv" }));
}

export async function saveOverlays(photos, asBoxes, progress) {
  const files = [];
  for (const photo of photos) {
    progress(files.length);
    const picture = await createImageBitmap(await pictureOf(photo));
    const side = Math.max(picture.width, picture.height);
    const scale = side < ENLARGED_BELOW ? 2 ** Math.ceil(Math.log2(ENLARGED_BELOW / side)) : Math.min(OVERLAY_SIDE / side, 1);
    const canvas = blank(Math.ceil(picture.width * scale), Math.ceil(picture.height * scale));
    const context = canvas.getContext("2d");
    context.scale(scale, scale);
    context.drawImage(picture, 0, 0);
    picture.close();
    if (asBoxes) stroke(context, counted(photo), FOUND, 2 / scale);
    else dot(context, counted(photo), FOUND, dotRadius(photo.boxes, scale));
    strokeOutline(context, photo, 3 / scale);
    context.resetTransform();
    const changed = isChecked(photo) ? ", with corrections" : "";
    const flags = photo.result.flags ? `. Flagged: ${photo.result.flags.join(" ")}` : "";
    const caption = `${counted(photo).length} counted by ${photo.result.model}${changed}${flags}`, size = Math.max(canvas.width / 70, 14);
    Object.assign(context, { font: `${size}px sans-serif`, fillStyle: "black" });
    context.fillRect(0, 0, context.measureText(caption).width + size, 1.5 * size);
    context.fillStyle = "white";
    context.fillText(caption, size / 2, 1.1 * size);
    files.push([`${stemOf(photo)}.jpg`, await jpegOf(canvas, 0.85)]);
  }
  offer("overlays.zip", await zip(files));
}

// Only checked regions: elsewhere the boxes are still the model's own.
export async function saveLabels(photos, progress) {
  const files = [["classes.txt", new Blob(["panicle\n"])]];
  for (const [index, photo] of photos.entries()) {
    progress(index);
    const file = await pictureOf(photo), picture = await createImageBitmap(file);
    const source = photo.source ?? (await sourceOf(file));
    for (const { box: region } of photo.regions.filter(({ checked }) => checked)) {
      const [left, top, right, bottom] = region, width = right - left, height = bottom - top;
      const canvas = blank(width, height);
      canvas.getContext("2d").drawImage(picture, -left, -top);
      const lines = photo.boxes.filter((box) => area(clipped(box, region)) > MIN_VISIBLE * area(box)).map((box) => {
        const [x1, y1, x2, y2] = clipped(box, region);
        const fractions = [((x1 + x2) / 2 - left) / width, ((y1 + y2) / 2 - top) / height, (x2 - x1) / width, (y2 - y1) / height];
        return `0 ${fractions.map((value) => value.toFixed(6)).join(" ")}\n`;
      });
      const stem = `${stemOf(photo)}_x${left}_y${top}`; // by this ending, regions of one photo stay in one split
      files.push([`images/${stem}.jpg`, withOrigin(await jpegOf(canvas, 1), source, photo.result, region)]);
      files.push([`labels/${stem}.txt`, new Blob(lines)]);
    }
    picture.close();
  }
  offer(`corrections-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}.zip`, await zip(files));
}
