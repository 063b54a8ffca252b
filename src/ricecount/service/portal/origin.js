// Where a labelled tile was cut from, in the JPEG's comment, as images/origin.py reads it.

import { crc32 } from "./zip.js";

const HAND_HELD_HEIGHT = 1.5, WIDEST_REACH = 0.75; // metres; and of the height, with a 24 mm lens
const HEADER = 2 ** 18; // bytes in which a camera's XMP lies

// Of the file as it was added: the picture that is kept may be a converted one.
export async function sourceOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const altitude = new TextDecoder().decode(bytes.subarray(0, HEADER)).match(/RelativeAltitude(?:="|>)([+-]?\d+\.?\d*)/);
  const reach = WIDEST_REACH * Math.max(altitude?.[1] ?? 0, HAND_HELD_HEIGHT);
  return { picture: `${crc32(bytes).toString(16).padStart(8, "0")}-${bytes.length}`, reach };
}

export function withOrigin(jpeg, { picture, reach }, { latitude, longitude }, box) {
  const position = latitude == null ? undefined : { latitude, longitude, reach };
  const comment = JSON.stringify({ ricecount: 1, picture, box, position }), length = comment.length + 2;
  return new Blob([jpeg.slice(0, 2), Uint8Array.of(0xff, 0xfe, length >> 8, length & 255), comment, jpeg.slice(2)]);
}
