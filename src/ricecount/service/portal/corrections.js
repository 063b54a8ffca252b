// What each tool does to a photo. A region is checked once a person has changed or confirmed it.

import { area, clipped, holds, touches } from "./boxes.js";
import { rectangle, withCorner } from "./plot.js";

const SMALLEST_REGION = 64, SMALLEST_BOX = 3; // pixels

export const HINTS = {
  move: "Drag to pan; scroll or pinch to zoom. To leave out guard rows, use Plot. To correct the count, start with Region.",
  plot: "Drag a rectangle, or tap the corners of the quadrat or plot. Only panicles centred in it count.",
  region: "Drag a region to correct. Tap a region to remove it.",
  draw: "Drag a box around each missed panicle in the region. Pan with two fingers or the right button.",
  delete: "Tap each wrong box in the region.",
};

export const CORRECTING = ["region", "draw", "delete"]; // the tools that need to see boxes

const whole = ({ result }) => [0, 0, result.width, result.height];

function check(photo, box) {
  if (!photo.regions.some((region) => touches(region.box, box))) return { refused: "Choose a region first, and correct within it." };
  return { regions: photo.regions.map((region) => (touches(region.box, box) ? { ...region, checked: true } : region)) };
}

// Each gives the photo's new boxes, regions or outline, or why it is `refused`, or nothing where the gesture means nothing.
export const ON_BOX = {
  plot: (photo, dragged) => (touches(dragged, whole(photo)) ? rectangle(photo, dragged) : undefined),
  region(photo, dragged) {
    const box = clipped(dragged, whole(photo)).map(Math.round);
    if (Math.min(box[2] - box[0], box[3] - box[1]) < SMALLEST_REGION) return { refused: "That region is too small to learn from." };
    if (photo.regions.some((region) => touches(region.box, box))) return { refused: "Regions cannot overlap." };
    return { regions: [...photo.regions, { box, checked: false }] };
  },
  draw(photo, dragged) {
    const box = clipped(dragged, whole(photo));
    if (Math.min(box[2] - box[0], box[3] - box[1]) >= SMALLEST_BOX) return { ...check(photo, box), boxes: [...photo.boxes, box] };
  },
};

export const ON_TAP = {
  plot: withCorner,
  region(photo, point) {
    const tapped = photo.regions.find((region) => holds(region.box, point));
    if (tapped) return { regions: photo.regions.filter((region) => region !== tapped) };
  },
  delete(photo, point) {
    const [smallest] = photo.boxes.filter((box) => holds(box, point)).sort((a, b) => area(a) - area(b));
    if (smallest) return { ...check(photo, smallest), boxes: photo.boxes.filter((box) => box !== smallest) };
  },
};

export const isChecked = ({ regions }) => regions.some(({ checked }) => checked);
export const lastUnchecked = (photo) => photo.regions.findLast((region) => !region.checked);
export const confirmLast = (photo) => check(photo, lastUnchecked(photo).box);
