// A zip file without compression, which JPEGs do not need. Browsers have no writer, and the portal loads no library.

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

export function crc32(bytes) {
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = CRC_TABLE[(crc ^ bytes[i]) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}

const long = (value) => [value & 0xffff, value >>> 16];
const words = (...values) => new Uint16Array(values.flat());

export async function zip(files) {
  const entries = [], directory = [], now = new Date();
  const [version, utf8, stored] = [20, 0x800, 0];
  const time = (now.getHours() << 11) | (now.getMinutes() << 5);
  const date = ((now.getFullYear() - 1980) << 9) | ((now.getMonth() + 1) << 5) | now.getDate();
  let offset = 0;
  for (const [path, blob] of files) {
    const name = new TextEncoder().encode(path), crc = crc32(new Uint8Array(await blob.arrayBuffer()));
    const header = [version, utf8, stored, time, date, long(crc), long(blob.size), long(blob.size), name.length, 0].flat();
    entries.push(words(long(0x04034b50), header), name, blob);
    directory.push(words(long(0x02014b50), version, header, 0, 0, 0, long(0), long(offset)), name);
    offset += 30 + name.length + blob.size;
  }
  if (offset >= 2 ** 32 || files.length >= 2 ** 16) throw new Error("That is too much for one zip file.");
  const end = words(long(0x06054b50), 0, 0, files.length, files.length, long(new Blob(directory).size), long(offset), 0);
  return new Blob([...entries, ...directory, end], { type: "application/zip" });
}
