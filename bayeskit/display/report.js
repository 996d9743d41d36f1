// The report's table and charts, from what report.py and report_sketches.py embed.

const byId = (id) => document.getElementById(id);
const fit = JSON.parse(byId("contents").textContent);
const total = fit.chains * fit.draws;
const divergent = new Set(fit.divergent);
const TOP = 254, LISTED = 40;

const count = (number) => number.toLocaleString("en");
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const upTo = (length) => Array.from({ length }, (_, i) => i);
const bytes = (text) => Array.from(atob(text), (character) => character.charCodeAt(0));
const caption = (...sentences) => element("figcaption", {}, sentences.filter(Boolean).join(" "));

function scalar(row) {
  const [undefinedDraws, low, step, draws, discrete, density, start, stop, outside, ranks, lags, logs] =
    fit.sketches[row];
  const value = (level) => 2 * (low / 2 + (step / 2) * level);
  const values = bytes(draws).map((level) => (level > TOP ? NaN : value(level)));
  const high = Math.max(low, ...values.filter(Number.isFinite));
  return {
    axis: { label: fit.rows[row][0], range: [low, high], whole: discrete },
    values, undefinedDraws, low, discrete, outside, ends: [value(start), value(stop)],
    density: bytes(density), ranks: bytes(ranks), lags: bytes(lags), logs,
  };
}

function logged(one) {
  if (!one.logs || !byId("logged").checked) return one;
  const [low, step, draws] = one.logs;
  const axis = { label: one.axis.label, range: [low, low + TOP * step], isLog: true };
  return { ...one, axis, values: bytes(draws).map((level) => low + step * level) };
}

// Names are searched word by word, whatever their case, accents and brackets.
const UNACCENTED = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe" };
const folded = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/./gu, (c) => UNACCENTED[c] ?? c);
const wordsOf = (text) => folded(text).match(/[\p{L}\p{N}]+/gu) ?? [];
const rowWords = fit.rows.map(([name]) => wordsOf(name));

function matching(query) {
  const fits = (part, word) => (/^\d/.test(part) ? word.startsWith(part) : word.includes(part));
  const parts = wordsOf(query);
  return upTo(fit.rows.length).filter((row) =>
    parts.every((part) => rowWords[row].some((word) => fits(part, word))));
}

// The summary

const view = { column: 0, sign: 0 };
const failing = fit.columns.map((name) => new Set(fit.failing[name]));
const alphabet = new Intl.Collator("en", { numeric: true });
const figures = new Float64Array(Uint8Array.from(bytes(fit.figures)).buffer);
const figuresAt = (place, width = fit.columns.length - 1) =>
  figures.subarray(place * width, (place + 1) * width);

function compare(a, b) {
  const fails = (row) => failing.some((rows) => rows.has(row));
  if (!view.sign) return fails(b) - fails(a) || a - b;
  if (!view.column) return view.sign * alphabet.compare(fit.rows[a][0], fit.rows[b][0]);
  const [one, other] = [a, b].map((row) => figuresAt(fit.places[row])[view.column - 1]);
  return isNaN(one) - isNaN(other) || view.sign * ((one > other) - (one < other)); // NaN is last
}

function tableRow([name, ...cells], row) {
  const choose = button(name, () => {
    go({ chosen: row });
    byId("parameter").scrollIntoView();
    byId("chosen").focus();
  });
  const cell = (text, i) =>
    element("td", failing[i + 1].has(row) ? { class: "failing" } : {}, text);
  return element("tr", {}, element("th", { scope: "row" }, choose), ...cells.map(cell));
}

// All rows are in the page, so that copying and printing get them all.
const tableRows = fit.rows.map(tableRow);

function sortTable() {
  const order = upTo(fit.rows.length).sort(compare);
  document.querySelector("tbody").replaceChildren(...order.map((row) => tableRows[row]));
}

function searchTable() {
  const found = new Set(matching(byId("search").value));
  tableRows.forEach((node, row) => node.classList.toggle("unmatched", !found.has(row)));
  byId("count").textContent = found.size
    ? `${count(found.size)} of ${count(fit.rows.length)} rows`
    : "No name matches.";
}

function saveTable() {
  const shown = new Map(fit.places.map((place, row) => [place, fit.rows[row][0]]));
  const leftOut = fit.leftOut.values();
  const rows = upTo(fit.rows.length + fit.leftOut.length).map((place) =>
    [shown.get(place) ?? leftOut.next().value, ...figuresAt(place)]);
  saveCsv("summary", [fit.columns, ...rows]);
}

function heading(name, column) {
  const cell = element("th", { scope: "col" }, button(name, () => {
    view.sign = view.column === column && view.sign === 1 ? -1 : 1;
    view.column = column;
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", view.sign === 1 ? "ascending" : "descending");
    sortTable();
  }));
  return cell;
}

// The charts. Each takes a width in pixels and returns what goes in its figure.

const thinning = (kept) =>
  kept < total &&
  `Thinned to ${count(kept)} of ${count(total)} draws` +
    (fit.divergences ? "; divergent draws are kept first, so they look more common." : ".");
const undefinedNote = ({ undefinedDraws, axis }) =>
  undefinedDraws && `${count(undefinedDraws)} NaN or infinite draws of ${axis.label} are left out.`;
const chainsNote =
  fit.shownChains < fit.chains && `Only the first ${fit.shownChains} of ${fit.chains} chains.`;
const NOT_COMPUTED = "Not computed: it needs finite draws that vary, and four or more a chain.";
const cross = (color) => ["×", color, "divergent"];

function trace(width, one) {
  const plot = chart(width, { label: "draw", range: [1, fit.draws], whole: true }, one.axis);
  const chainOf = (i) => Math.floor(fit.order[i] / fit.draws);
  const point = (i) => [(fit.order[i] % fit.draws) + 1, one.values[i]];
  const kept = upTo(one.values.length).filter((i) => chainOf(i) < fit.shownChains);
  kept.sort((a, b) => fit.order[a] - fit.order[b]);
  const entries = upTo(fit.shownChains).map((chain) => {
    const style = { stroke: COLORS[chain], "stroke-opacity": 0.75, class: "chain" };
    plot.line(kept.filter((i) => chainOf(i) === chain).map(point), style);
    return ["━", COLORS[chain], `chain ${chain + 1}`];
  });
  plot.crosses(kept.filter((i) => divergent.has(i) && !isNaN(one.values[i])).map(point), BLACK);
  const notes = caption(thinning(one.values.length), chainsNote, undefinedNote(one));
  return [plot.svg, legend(fit.divergences ? [...entries, cross(BLACK)] : entries), notes];
}

function density(width, one) {
  const bins = one.density.length;
  if (one.discrete && bins === 1) {
    return [caption(`Constant at ${one.low}.`, undefinedNote(one))];
  }
  const [start, stop] = one.discrete ? [one.low - 0.5, one.low + bins - 0.5] : one.ends;
  const breadth = stop / bins - start / bins;
  const share = 1 - one.outside / (total - one.undefinedDraws);
  const unit = share / sum(one.density) / breadth;
  const points = one.density.map((height, i) => [start + (i + 0.5) * breadth, height * unit]);
  const up = { label: one.discrete ? "probability" : "density", range: [0, TOP * unit] };
  const plot = chart(width, { ...one.axis, range: [start, stop] }, up);
  if (one.discrete) plot.bars(points, 0.8, BLUE);
  else {
    const curve = [[start, points[0][1]], ...points, [stop, points.at(-1)[1]]];
    plot.line([[start, 0], ...curve, [stop, 0]], { fill: SKY, "fill-opacity": 0.25 });
    plot.line(curve, { stroke: BLUE, "stroke-width": 2 });
  }
  const beyond = one.outside && `Far draws beyond the axis: ${count(one.outside)}.`;
  return [plot.svg, caption(`From all ${count(total)} draws.`, beyond, undefinedNote(one))];
}

function ranks(width, one) {
  if (!one.ranks.length) return [caption(NOT_COMPUTED)];
  const chains = fit.shownChains, bins = one.ranks.length / chains;
  const base = (chain) => chains - 1 - chain, unit = 0.85 / TOP;
  const even = (sum(one.ranks) / one.ranks.length) * unit;
  const ticks = upTo(chains).map((chain) => [base(chain) + 0.4, String(chain + 1)]);
  const plot = chart(
    width,
    { label: `rank of ${one.axis.label}`, range: [0, total], whole: true },
    { label: "chain", range: [0, chains], ticks },
  );
  for (const chain of upTo(chains)) {
    const bar = (i) =>
      [((i + 0.5) * total) / bins, base(chain) + one.ranks[chain * bins + i] * unit];
    plot.bars(upTo(bins).map(bar), (0.92 * total) / bins, COLORS[chain], base(chain));
    const level = base(chain) + even;
    plot.line([[0, level], [total, level]], { stroke: BLACK, "stroke-dasharray": "3 4" });
  }
  return [plot.svg, caption("From all draws. Chains that agree stay near the dashes.", chainsNote)];
}

function autocorrelation(width, one) {
  if (!one.lags.length) return [caption(NOT_COMPUTED)];
  const points = one.lags.map((level, lag) => [lag, (2 * level) / TOP - 1]);
  const lags = [-0.5, points.length - 0.5];
  const plot = chart(
    width,
    { label: `lag of ${one.axis.label}`, range: lags, whole: true },
    { label: "autocorrelation", range: [Math.min(-0.2, ...points.map(([, y]) => y)), 1] },
  );
  plot.bars(points, 0.7, BLUE);
  plot.line(lags.map((lag) => [lag, 0]), { stroke: GREY });
  return [plot.svg, caption("From all draws, averaged over the chains.")];
}

function pairs(width, x, y) {
  const shared = Math.min(x.values.length, y.values.length);
  const kept = upTo(shared).filter((i) => !isNaN(x.values[i]) && !isNaN(y.values[i]));
  const point = (i) => [x.values[i], y.values[i]];
  const marked = kept.filter((i) => divergent.has(i));
  const plot = chart(width, x.axis, y.axis);
  plot.dots(kept.filter((i) => !divergent.has(i)).map(point));
  plot.crosses(marked.map(point), RED);
  const found = fit.divergences
    ? `${count(marked.length)} of ${count(fit.divergences)} divergent draws are marked.`
    : fit.divergences === 0 && "No draw diverged.";
  const key = legend(fit.divergences ? [["●", BLUE, "draw"], cross(RED)] : []);
  return [plot.svg, key, caption(found, thinning(shared), undefinedNote(x), undefinedNote(y))];
}

function energy(width) {
  if (!fit.energy) return [caption("This fit has no energies to compare.")];
  const { edges, densities, bfmi } = fit.energy;
  const plot = chart(
    width,
    { label: "energy, centred in each chain", range: [edges[0], edges.at(-1)] },
    { label: "density", range: [0, Math.max(...densities.flat())] },
  );
  const styles = [{ fill: SKY, "fill-opacity": 0.5 }, { stroke: RED, "stroke-width": 2 }];
  densities.forEach((heights, which) => {
    const steps = heights.flatMap((height, i) => [[edges[i], height], [edges[i + 1], height]]);
    plot.line([[edges[0], 0], ...steps, [edges.at(-1), 0]], styles[which]);
  });
  const advice = "Changes much narrower than the energy mean that the tails are poorly explored.";
  const key = legend([["■", SKY, "energy"], ["━", RED, "change from draw to draw"]]);
  return [plot.svg, key, caption(`E-BFMI by chain: ${bfmi.join(", ")}.`, advice)];
}

// The page

function show(draw, ...scalars) {
  const holder = byId(draw.name)?.querySelector("div");
  if (!holder) return;
  const empty = scalars.find((one) => one.undefinedDraws === total);
  holder.replaceChildren(...(empty
    ? [caption(`Every draw of ${empty.axis.label} is NaN or infinite.`)]
    : draw(Math.max(holder.clientWidth, 240), ...scalars)));
  const name = [draw.name, ...scalars.map((one) => one.axis.label)].join(" ");
  if (holder.querySelector("svg")) holder.append(savingButtons(holder, name));
}

// What is charted stands in the address, so that Back, a reload and a link all restore it.
const PICKERS = ["chosen", "across", "up"];

function state() {
  const [worst, partner] = fit.opening;
  const found = { chosen: worst, across: partner, up: worst, logged: 1 };
  for (const [key, text] of new URLSearchParams(location.hash.slice(1))) {
    if (key === "logged" || fit.rows[+text]) found[key] = +text;
  }
  return found;
}

function go(changes) {
  history.pushState(null, "", `#${new URLSearchParams({ ...state(), ...changes })}`);
  showCharts();
}

// A long list has the start of each variable, and a box beside it finds the others.
function fillList(id, current) {
  const found = matching(byId(`find-${id}`)?.value ?? ""), seen = new Map();
  const turn = found.map((row) => {
    const variable = fit.rows[row][0].split("[")[0];
    return seen.set(variable, (seen.get(variable) ?? 0) + 1).get(variable);
  });
  const first = upTo(found.length).sort((a, b) => turn[a] - turn[b]).slice(0, LISTED);
  const rows = [...new Set([current, ...first.map((i) => found[i])])].sort((a, b) => a - b);
  const options = rows.map((row) => new Option(fit.rows[row][0], row));
  if (found.length > LISTED) {
    const more = new Option(`and ${count(found.length - LISTED)} more: type to find one`);
    options.push(Object.assign(more, { disabled: true }));
  }
  byId(id).replaceChildren(...options);
  byId(id).value = current;
}

function showCharts() {
  show(energy);
  if (!fit.rows.length) return;
  const now = state(), one = scalar(now.chosen), pair = [now.across, now.up].map(scalar);
  for (const id of PICKERS) fillList(id, now[id]);
  byId("logged").checked = now.logged;
  byId("logged").disabled = !pair.some((own) => own.logs);
  for (const draw of [trace, density, ranks, autocorrelation]) show(draw, one);
  show(pairs, ...pair.map(logged));
}

if (!fit.hasChains) for (const node of document.querySelectorAll(".of-chains")) node.remove();
document.querySelector("thead tr").append(...fit.columns.map(heading));
for (const id of PICKERS) {
  byId(id).onchange = () => go({ [id]: byId(id).value });
  if (fit.rows.length <= LISTED) continue;
  const finder = element("input", {
    id: `find-${id}`, type: "search", placeholder: "Find", "aria-label": "Find", autocomplete: "off",
  });
  finder.oninput = () => fillList(id, state()[id]);
  finder.onkeydown = ({ key }) => {
    const [row] = matching(finder.value);
    if (key === "Enter" && row !== undefined) go({ [id]: row });
  };
  byId(id).parentNode.after(finder);
}
byId("logged").onchange = () => go({ logged: +byId("logged").checked });
byId("search").oninput = searchTable;
byId("save-table").onclick = saveTable;
let drawnWidth = innerWidth;
// A phone's keyboard or address bar changes only the height, and must not close an open list.
window.onresize = () => drawnWidth !== (drawnWidth = innerWidth) && showCharts();
window.onpopstate = window.onpageshow = showCharts;
sortTable();
searchTable();
showCharts();
