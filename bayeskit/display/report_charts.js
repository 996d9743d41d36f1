// Axes and marks in SVG. Text enters the page only as text nodes, so a label is never markup.

// Okabe and Ito's palette, with black for the yellow that is lost on white.
const COLORS = [
  "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#666666",
];
const [BLUE, , , , SKY, RED, BLACK, GREY] = COLORS;

function element(tag, attributes = {}, ...children) {
  const node = ["svg", "path", "text"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Round ticks. Those of a range such as 1e9 ± 1 count from an offset, which the label states.
function axis({ label, range: [low, high], whole, ticks, isLog }, most) {
  if (isLog) return { label, suffix: " (log axis)", low, high, ticks: logTicks(low, high, most) };
  if (low === high) {
    const reach = Math.abs(low) / 10 || 1;
    return { label, low: low - reach, high: low + reach, ticks: [[low, numeral(low)]] };
  }
  if (ticks) return { label, low, high, ticks };
  const rough = Math.max(high / most - low / most, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
  const first = Math.ceil(low / step);
  const shift = Math.abs(first) > 1e4 ? Math.round((low / 2 + high / 2) / step) : 0;
  const offset = +(shift * step).toPrecision(15);
  ticks = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => [
    (first + i) * step, numeral((first - shift + i) * step),
  ]);
  const suffix = offset ? ` ${offset > 0 ? "−" : "+"} ${numeral(Math.abs(offset), 15)}` : "";
  return { label, suffix, low, high, ticks };
}

// For a range of powers of ten.
function logTicks(low, high, most) {
  const values = high - low < 1
    ? axis({ range: [10 ** low, 10 ** high] }, most).ticks.map(([value]) => value)
    : axis({ range: [low, high], whole: true }, most).ticks.map(([power]) => 10 ** power);
  const between = high - low >= 1 && high - low < 2.5;
  return (between ? [0.3 * values[0], ...values.flatMap((value) => [value, 3 * value])] : values)
    .map((value) => [Math.log10(value), numeral(value)])
    .filter(([power]) => power >= low && power <= high);
}

function button(words, onclick) {
  return Object.assign(element("button", {}, words), { onclick });
}

function numeral(value, digits = 6) {
  const rounded = +value.toPrecision(digits);
  const size = Math.abs(rounded);
  return size && (size < 1e-3 || size >= 1e6) ? rounded.toExponential() : String(rounded);
}

// Empty axes, with methods that add marks. A point is [x, y] in the data's units.
function chart(width, across, up) {
  const height = 270, top = 10, bottom = height - 42, right = width - 20;
  const [x, y] = [axis(across, Math.max(3, width / 100)), axis(up, 5)];
  const left = 32 + 7.5 * Math.max(3, ...y.ticks.map(([, text]) => text.length));
  const scale = ({ low, high }, from, to) => (value) =>
    +(from + ((to - from) * ((value / 2 - low / 2) / (high / 2 - low / 2)))).toFixed(1);
  const [px, py] = [scale(x, left + 6, right), scale(y, bottom - 6, top)];
  const at = ([a, b]) => `${px(a)} ${py(b)}`;
  const svg = element("svg", {
    viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${y.label} against ${x.label}`,
  });
  const path = (d, style) => svg.append(element("path", { d, fill: "none", ...style }));
  const text = (words, transform, anchor = "middle") =>
    svg.append(element("text", { transform, "text-anchor": anchor }, words));
  const title = ({ label, suffix = "" }, pixels) => {
    const room = Math.max(8, pixels / 7 - suffix.length);
    return (label.length > room ? `${label.slice(0, room - 1)}…` : label) + suffix;
  };

  let frame = `M${left} ${top}V${bottom}H${right}`;
  for (const [value, words] of x.ticks) {
    frame += `M${px(value)} ${bottom}v4`;
    text(words, `translate(${px(value)} ${bottom + 17})`);
  }
  for (const [value, words] of y.ticks) {
    frame += `M${left} ${py(value)}h-4`;
    text(words, `translate(${left - 7} ${py(value) + 4})`, "end");
  }
  path(frame, { stroke: GREY });
  text(title(x, right - left), `translate(${(left + right) / 2} ${height - 6})`);
  text(title(y, bottom - top), `translate(13 ${(top + bottom) / 2}) rotate(-90)`);

  return {
    svg,
    // A point whose y is NaN breaks the line.
    line(points, style) {
      const moves = points.map((point, i) => {
        if (isNaN(point[1])) return "";
        return i && !isNaN(points[i - 1][1]) ? `L${at(point)}` : `M${at(point)}h0`;
      });
      path(moves.join(""), { "stroke-linecap": "round", "stroke-linejoin": "round", ...style });
    },
    bars(points, breadth, fill, base = 0) {
      const outline = ([a, b]) =>
        `M${at([a - breadth / 2, base])}V${py(b)}H${px(a + breadth / 2)}V${py(base)}z`;
      path(points.map(outline).join(""), { fill, class: "bars" });
    },
    // A path each, so that overlapping dots darken.
    dots(points) {
      const style = { stroke: BLUE, "stroke-width": 4, "stroke-linecap": "round", class: "dot" };
      const opacity = points.length > 1000 ? 0.25 : 0.5;
      for (const point of points) path(`M${at(point)}h0`, { ...style, "stroke-opacity": opacity });
    },
    crosses(points, stroke) {
      const d = points.map((point) => `M${at(point)}m-3 -3l6 6m0 -6l-6 6`).join("");
      path(d, { stroke, "stroke-width": 1.6, class: "divergent" });
    },
  };
}

function legend(entries) {
  const entry = ([symbol, color, words]) =>
    element("span", {}, element("b", { style: `color: ${color}` }, symbol), ` ${words}`);
  return element("p", { class: "legend" }, ...entries.map(entry));
}
