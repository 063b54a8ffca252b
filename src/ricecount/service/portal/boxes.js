// Boxes are [x1, y1, x2, y2] in the photo's pixels.

export const FOUND = "#ff00c8";
export const area = ([x1, y1, x2, y2]) => Math.max(x2 - x1, 0) * Math.max(y2 - y1, 0);
export const holds = ([x1, y1, x2, y2], [x, y]) => x1 <= x && x <= x2 && y1 <= y && y <= y2;
export const clipped = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
export const touches = (a, b) => area(clipped(a, b)) > 0;
export const between = ([ax, ay], [bx, by]) => [Math.min(ax, bx), Math.min(ay, by), Math.max(ax, bx), Math.max(ay, by)];

// A dot's radius goes by the median panicle's length, within limits in pixels of the canvas.
export function dotRadius(boxes, scale) {
  const lengths = Float32Array.from(boxes, ([x1, y1, x2, y2]) => Math.max(x2 - x1, y2 - y1)).sort();
  return Math.min(Math.max(0.1 * lengths[lengths.length >> 1] * scale, 2), 8) / scale;
}

export function dot(context, boxes, colour, radius) {
  Object.assign(context, { fillStyle: colour, strokeStyle: "white", lineWidth: radius / 4 });
  for (const [x1, y1, x2, y2] of boxes) {
    context.beginPath();
    context.arc((x1 + x2) / 2, (y1 + y2) / 2, radius, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
}

export function stroke(context, boxes, colour, width) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  // One call a box: a single path of thousands is many times slower to fill.
  for (const [x1, y1, x2, y2] of boxes) context.strokeRect(x1, y1, x2 - x1, y2 - y1);
}
