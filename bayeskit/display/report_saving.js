// The table and the charts as files.

function save(name, suffix, blob) {
  const download = `${name.replace(/[^\p{L}\p{N}]+/gu, "_").replace(/_$/, "")}.${suffix}`;
  element("a", { download, href: URL.createObjectURL(blob) }).click();
}

// Every name starts with a letter, so no spreadsheet takes one for a formula.
function saveCsv(name, rows) {
  const cell = (value) =>
    typeof value === "string" ? `"${value.replaceAll('"', '""')}"` : isNaN(value) ? "" : value;
  const text = rows.map((row) => row.map(cell).join(",")).join("\r\n");
  save(name, "csv", new Blob(["\ufeff", text, "\r\n"], { type: "text/csv" }));
}

// A chart that stands alone: on white, with its legend.
function standalone(holder) {
  const svg = holder.querySelector("svg").cloneNode(true);
  let { width, height } = svg.viewBox.baseVal, x = width;
  for (const entry of holder.querySelectorAll(".legend span")) {
    const room = 7.5 * entry.textContent.length + 10;
    if (x + room > width) [x, height] = [30, height + 18];
    const fill = entry.firstChild.style.color;
    svg.append(element("text", { x, y: height - 4, fill }, entry.textContent));
    x += room;
  }
  svg.prepend(element("path", { d: `M0 0H${width}V${height}H0z`, fill: "white" }));
  const font = { "font-family": "sans-serif", "font-size": 12 };
  const attributes = { viewBox: `0 0 ${width} ${height}`, width, height, ...font };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  return new XMLSerializer().serializeToString(svg);
}

async function asPng(svg) {
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const canvas = element("canvas", { width: 3 * image.width, height: 3 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

function savingButtons(holder, name) {
  const asSvg = () => new Blob([standalone(holder)], { type: "image/svg+xml" });
  return element(
    "p",
    { class: "controls saving" },
    button("Save as SVG", () => save(name, "svg", asSvg())),
    button("Save as PNG", async () => save(name, "png", await asPng(standalone(holder)))),
  );
}
