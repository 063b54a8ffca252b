// Calls to the counting service. They wait out a full queue, and ask for the token when it is needed.

import { blobAt } from "./jpeg.js";

const SHOWN_BY_BROWSERS = /\.(jpe?g|png|webp|bmp)$/i;
let asking;

function askForToken() {
  const dialog = document.querySelector("dialog");
  return (asking ??= new Promise((resolve) => {
    dialog.onclose = () => {
      sessionStorage.token = dialog.querySelector("input").value.trim();
      asking = undefined;
      resolve();
    };
    dialog.showModal();
  }));
}

async function call(path, options) {
  for (;;) {
    const token = sessionStorage.token;
    const response = await fetch(path, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
    if (response.status === 401) {
      if (token === sessionStorage.token) await askForToken();
    } else if (response.status === 429) {
      await new Promise((resolve) => setTimeout(resolve, 1000 * (response.headers.get("Retry-After") ?? 1)));
    } else {
      return response.json();
    }
  }
}

export const servedModel = () => call("model");

export async function count(file, name) {
  const body = new FormData();
  body.append("image", file, name);
  body.append("picture", !SHOWN_BY_BROWSERS.test(name));
  const { picture, ...result } = await call("count", { method: "POST", body });
  return { result, picture: picture && (await blobAt(`data:image/jpeg;base64,${picture}`)) };
}
