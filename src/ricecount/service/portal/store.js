// Work in progress, kept in the browser. Pictures are apart from the records, so an edit rewrites only boxes.

const settled = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

const opening = indexedDB.open("ricecount", 1);
opening.onupgradeneeded = () => {
  opening.result.createObjectStore("photos", { keyPath: "id", autoIncrement: true });
  opening.result.createObjectStore("pictures");
};
const database = await settled(opening);

function change(work) {
  const transaction = database.transaction(["photos", "pictures"], "readwrite");
  work(transaction.objectStore("photos"), transaction.objectStore("pictures"));
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(new Error(`This browser could not save your work: ${transaction.error?.message}`));
  });
}

export const allPhotos = () => settled(database.transaction("photos").objectStore("photos").getAll());
export const pictureOf = (photo) => settled(database.transaction("pictures").objectStore("pictures").get(photo.id));
export const save = (photo) => change((photos) => photos.put(photo));
export const savePicture = (photo, blob) => change((_, pictures) => pictures.put(blob, photo.id));
export const clear = () => change((photos, pictures) => [photos.clear(), pictures.clear()]);

export async function add(file) {
  const photo = { name: file.name, boxes: [], regions: [] };
  let adding;
  await change((photos) => (adding = photos.add(photo)));
  photo.id = adding.result;
  await savePicture(photo, file);
  return photo;
}
