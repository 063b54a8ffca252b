// Sorts a table by the heading that is pressed, and colours the map by the chosen flight.

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "descending" || (!heading.ariaSort && heading.matches(".text")) ? 1 : -1;
  const names = new Intl.Collator(undefined, { numeric: true });
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return [cell.dataset.key ?? cell.textContent.trim(), row];
  });
  const compare = heading.matches(".text") ? names.compare : (a, b) => a - b;
  keyed.sort(([a], [b]) => (!a || !b ? !a - !b : sign * compare(a, b))); // blanks stay last
  body.replaceChildren();
  body.append(...keyed.map(([, row]) => row));
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}

function colour(value, { low, high, stops }) {
  const place = ((value - low) / (high - low)) * (stops.length - 1);
  const step = Math.max(Math.min(Math.floor(place), stops.length - 2), 0);
  return `rgb(${stops[step].map((from, channel) => Math.round(from + (stops[step + 1][channel] - from) * (place - step)))})`;
}

function showLayer(layer) {
  const data = JSON.parse(document.querySelector("#layers").textContent);
  for (const plot of document.querySelectorAll(".map a")) {
    const value = data.layers[layer][plot.dataset.plot];
    plot.querySelector("path").setAttribute("fill", value === null ? "url(#unknown)" : colour(value, data));
    plot.classList.toggle("dark", value !== null && value < (data.low + data.high) / 2);
    plot.querySelector("title").textContent = `${plot.ariaLabel}: ${value === null ? "no value" : `${value} ${data.unit}`}`;
  }
}

for (const button of document.querySelectorAll("th button")) {
  button.disabled = false;
  button.addEventListener("click", () => sortBy(button.parentElement));
}
const chooser = document.querySelector("#layer");
if (chooser) {
  chooser.disabled = false;
  chooser.addEventListener("change", () => showLayer(chooser.value));
}
