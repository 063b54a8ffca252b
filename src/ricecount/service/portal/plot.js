// The part of a photo that counts. It is worked out here, by the service's rules, as only the browser has the corrections.

import { clipped } from "./boxes.js";

const CUT = 2; // pixels at the working scale: a box this near the photo's edge counts half in a density

const cornersOf = ([x1, y1, x2, y2]) => [[x1, y1], [x2, y1], [x2, y2], [x1, y2]];
const sidesOf = (corners) => corners.map((corner, index) => [corners.at(index - 1), corner]);
const turn = ([ax, ay], [bx, by], [x, y]) => Math.sign((bx - ax) * (y - ay) - (by - ay) * (x - ax));
const cross = ([a, b], [c, d]) => turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0;
const encloses = (corners, [x, y]) =>
  sidesOf(corners).filter(([[ax, ay], [bx, by]]) => ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay)).length % 2;

export const isOutlined = ({ outline }) => outline?.length > 2;
export const rectangle = ({ result }, box) => ({ outline: cornersOf(clipped(box, [0, 0, result.width, result.height]).map(Math.round)) });
export const centre = (photo) => rectangle(photo, [1, 1, 3, 3].map((quarters, i) => (quarters * photo.result[i % 2 ? "height" : "width"]) / 4));

export function withCorner({ outline = [], result }, [x, y]) {
  const corners = [...outline, [Math.min(Math.max(x, 0), result.width), Math.min(Math.max(y, 0), result.height)].map(Math.round)];
  const sides = sidesOf(corners);
  return sides.some((a) => sides.some((b) => cross(a, b))) ? { refused: "Tap the corners in order, round the plot." } : { outline: corners };
}

export function counted(photo) {
  if (!isOutlined(photo)) return photo.boxes;
  return photo.boxes.filter(([x1, y1, x2, y2]) => encloses(photo.outline, [(x1 + x2) / 2, (y1 + y2) / 2]));
}

export function atEdge(photo) {
  if (!photo.area) return undefined;
  const { width, height, scale } = photo.result;
  return counted(photo).filter(([x1, y1, x2, y2]) => Math.min(x1, y1, width - x2, height - y2) * scale < CUT).length;
}

export function density(photo) {
  return photo.area ? Number(((counted(photo).length - atEdge(photo) / 2) / photo.area).toPrecision(6)) : undefined;
}

export function strokeOutline(context, { outline = [] }, width) {
  Object.assign(context, { strokeStyle: "white", lineWidth: width });
  context.beginPath();
  for (const corner of outline) context.lineTo(...corner);
  context.closePath();
  context.stroke();
  for (const [x, y] of outline) context.strokeRect(x - width, y - width, 2 * width, 2 * width);
}
