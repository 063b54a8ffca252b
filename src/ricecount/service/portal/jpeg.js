// Pictures as JPEG files.

export const blank = (width, height) => Object.assign(document.createElement("canvas"), { width, height });
export const blobAt = async (dataUrl) => (await fetch(dataUrl)).blob();

// Not `toBlob`, for which Chromium waits until the page is idle: up to a second a picture.
export function jpegOf(canvas, quality) {
  const url = canvas.toDataURL("image/jpeg", quality);
  if (url === "data:,") throw new Error(`This browser cannot draw ${canvas.width}×${canvas.height} pixels.`);
  return blobAt(url);
}
