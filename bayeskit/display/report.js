// The report's table and charts, from what report.py and report_sketches.py embed.

const byId = (id) => document.getElementById(id);
const fit = JSON.parse(byId("contents").textContent);
const total = fit.chains * fit.draws;
const divergent = new Set(fit.divergent);
const TOP = 254, PAGE = 25;

const count = (number) => number.toLocaleString("en");
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const upTo = (length) => Array.from({ length }, (_, i) => i);
const bytes = (text) => Array.from(atob(text), (character) => character.charCodeAt(0));
const caption = (...sentences) => element("figcaption", {}, sentences.filter(Boolean).join(" "));

function scalar(row) {
  const [undefinedDraws, low, step, draws, discrete, density, start, stop, outside, ranks, lags] =
    fit.sketches[row];
  const value = (level) => 2 * (low / 2 + (step / 2) * level);
  const values = bytes(draws).map((level) => (level > TOP ? NaN : value(level)));
  const high = Math.max(low, ...values.filter(Number.isFinite));
  return {
    axis: { label: fit.rows[row][0], range: [low, high], whole: discrete },
    values, undefinedDraws, low, discrete, outside, ends: [value(start), value(stop)],
    density: bytes(density), ranks: bytes(ranks), lags: bytes(lags),
  };
}

// The summary

const view = { column: 0, sign: 0, page: 0 };
const failing = fit.columns.map((name) => new Set(fit.failing[name]));
const alphabet = new Intl.Collator("en", { numeric: true });

function compare(a, b) {
  if (!view.column) return view.sign * alphabet.compare(fit.rows[a][0], fit.rows[b][0]);
  const ranks = fit.ranks[view.column - 1];
  return !ranks[a] - !ranks[b] || view.sign * (ranks[a] - ranks[b]); // NaN is last either way
}

function button(words, onclick) {
  return Object.assign(element("button", {}, words), { onclick });
}

function tableRow(row) {
  const [name, ...cells] = fit.rows[row];
  const choose = button(name, () => {
    byId("chosen").value = row;
    showParameter();
    byId("parameter").scrollIntoView();
    byId("chosen").focus();
  });
  const cell = (text, i) =>
    element("td", failing[i + 1].has(row) ? { class: "failing" } : {}, text);
  return element("tr", {}, element("th", { scope: "row", title: name }, choose), ...cells.map(cell));
}

function showTable(page) {
  const wanted = byId("search").value.trim().toLowerCase();
  const found = upTo(fit.rows.length).filter((i) => fit.rows[i][0].toLowerCase().includes(wanted));
  const first = (view.page = page) * PAGE;
  const shown = found.sort(compare).slice(first, first + PAGE);
  document.querySelector("tbody").replaceChildren(...shown.map(tableRow));
  byId("previous").disabled = !page;
  byId("next").disabled = first + PAGE >= found.length;
  byId("count").textContent = found.length
    ? `${count(first + 1)} to ${count(first + shown.length)} of ${count(found.length)}`
    : "No name matches.";
}

function heading(name, column) {
  const cell = element("th", { scope: "col" }, button(name, () => {
    view.sign = view.column === column && view.sign === 1 ? -1 : 1;
    view.column = column;
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", view.sign === 1 ? "ascending" : "descending");
    showTable(0);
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
    { label: "rank among all draws", range: [0, total], whole: true },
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
    { label: "lag", range: lags, whole: true },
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
  const empty = scalars.find((one) => one.undefinedDraws === total);
  holder?.replaceChildren(...(empty
    ? [caption(`Every draw of ${empty.axis.label} is NaN or infinite.`)]
    : draw(Math.max(holder.clientWidth, 240), ...scalars)));
}

function showParameter() {
  const one = scalar(byId("chosen").value);
  for (const draw of [trace, density, ranks, autocorrelation]) show(draw, one);
}

function showPairs() {
  show(pairs, scalar(byId("across").value), scalar(byId("up").value));
}

function showCharts() {
  if (fit.rows.length) {
    showParameter();
    showPairs();
  }
  show(energy);
}

if (!fit.hasChains) for (const node of document.querySelectorAll(".of-chains")) node.remove();
document.querySelector("thead tr").append(...fit.columns.map(heading));
for (const id of ["chosen", "across", "up"]) {
  byId(id).append(...fit.rows.map(([name], row) => new Option(name, row)));
  byId(id).onchange = id === "chosen" ? showParameter : showPairs;
}
byId("up").value = Math.min(1, fit.rows.length - 1);
byId("search").oninput = () => showTable(0);
byId("previous").onclick = () => showTable(view.page - 1);
byId("next").onclick = () => showTable(view.page + 1);
window.onresize = showCharts;
showTable(0);
showCharts();
