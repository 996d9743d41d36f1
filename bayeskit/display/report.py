"""One interactive HTML page on a fit, which needs nothing but a browser."""

import json
import re
from base64 import b64encode
from dataclasses import asdict
from html import escape
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.atomic import replacing
from bayeskit.display import layouts, report_sketches
from bayeskit.display.scales import is_scale
from bayeskit.errors import DataError, listing
from bayeskit.posterior.diagnostics import GRAVE_RHAT, Diagnosis
from bayeskit.posterior.limits import find_misses
from bayeskit.posterior.result import NUTS, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SCALARS = 6_000
_DETAILED_SCALARS = 100  # these are not thinned to make room for the others
_DETAILED_DRAWS = 8_000
_DRAW_BYTES = 1_300_000  # shared by the other scalars
_HTML_START = re.compile(rb"(\xef\xbb\xbf)?\s*(<[!?][^>]*>\s*)*<(!doctype\s+)?html\b", re.I)


def write_report(
    result: Result, diagnosis: Diagnosis, path: Path, check: "Figure | str" = ""
) -> None:
    """Write the page atomically, over nothing but an empty file or another HTML page.

    `check` is the predictive check, or why there is none. Nothing else on the page shows the data.
    """
    with replacing(path) as draft:
        if path.exists() and not _is_replaceable(path):
            raise DataError(f"{path} exists and is not an HTML page. Choose another name.")
        page = _page(result, diagnosis, check)
        draft.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    return not start or bool(_HTML_START.match(start))


def _page(result: Result, diagnosis: Diagnosis, check: "Figure | str") -> str:
    record = result.record
    chains, draws = result.draws.shape
    priority = _priority(result)
    run = f"{layouts.count_chains(chains)} of {draws:,} draws ({record.algorithm})"
    if record.is_approximate:
        run = f"APPROXIMATE: {chains * draws:,} draws from the {record.algorithm} approximation"
    contents = json.dumps(_contents(result, priority), separators=(",", ":"), allow_nan=False)
    return Template(_asset("report.html")).substitute(
        style=_asset("report.css"),
        script="".join(_asset(f"report{own}.js") for own in ("_charts", "_saving", "")),
        check=_check(check),
        contents=contents.replace("<", r"\u003c"),  # so that no label can end the script element
        title=escape(record.model),
        run=escape(f"{run}, {record.date}."),
        status="passed" if diagnosis.ok else "failed",
        verdict="Checks passed" if diagnosis.ok else "Do not rely on these draws yet",
        findings=_items(list(diagnosis.problems.values()) or [diagnosis.passed]),
        left_out=escape(_left_out(result.statistics.index[priority >= MAX_SCALARS])),
        code=escape(record.code or "This fit was loaded without its code."),
        priors=_items(record.priors or ["Not recorded apart from the code."]),
        notes=_items(result.notes or ["None."]),
        settings=_settings(result),
    )


def _check(check: "Figure | str") -> str:
    if isinstance(check, str):
        return check and f'<h2>Predictive check</h2><p class="refusal">None. {escape(check)}</p>'
    from matplotlib import pyplot

    images = {}
    for suffix, kind in (("png", "png"), ("svg", "svg+xml")):
        check.savefig(image := BytesIO(), format=suffix, dpi=150)
        images[suffix] = f"data:image/{kind};base64,{b64encode(image.getvalue()).decode()}"
    pyplot.close(check)
    links = (
        f'<a download="predictive.{suffix}" href="{images[suffix]}">Save as {suffix.upper()}</a>'
        for suffix in ("svg", "png")
    )
    return f"""<h2>Predictive check</h2>
<img src="{images["png"]}" alt="The observed outcome, over data sets drawn from the fit">
<p class="note">If the model describes the data, they look like its replicates.</p>
<p class="controls saving">{" ".join(links)}</p>"""


def _asset(name: str) -> str:
    return files("bayeskit.display").joinpath(name).read_text(encoding="utf-8")


def _items(sentences: list[str]) -> str:
    return "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)


def _settings(result: Result) -> str:
    record, settings = result.record, asdict(result.settings)
    shown = {"seed": settings["seed"]} if record.is_approximate else settings
    shown |= {
        "algorithm": record.algorithm,
        "seconds": record.seconds and f"{record.seconds:,.2f}",
        "model version": record.model_version,
        "code hash": record.code_hash or None,
        **record.versions,
    }
    return "".join(
        f"<dt>{escape(name)}</dt><dd>{escape(str(value))}</dd>"
        for name, value in shown.items()
        if value is not None
    )


def _priority(result: Result) -> NDArray[np.intp]:
    """Each scalar's place in the queue for room: the worst mixed, then each variable's start."""
    table = result.statistics.reset_index(drop=True)
    place = np.concatenate([np.arange(result.draws.size(name)) for name in result.reported])
    if not result.record.is_approximate:
        place[table["Rhat"].dropna().nlargest(20).index] = 0
        place[table[["n_eff", "tail_eff"]].min(axis=1).dropna().nsmallest(20).index] = 0
    return np.argsort(np.argsort(place, stable=True))


def _left_out(names: "pd.Index[str]") -> str:
    if names.empty:
        return ""
    variables = dict.fromkeys(name.partition("[")[0] for name in names)
    return (
        f"To keep this page small, {len(names):,} scalars of {listing(variables)} are left out. "
        "It has the start of each variable and the scalars that mixed worst. The verdict and the "
        "saved table cover them all."
    )


def _contents(result: Result, priority: NDArray[np.intp]) -> dict[str, Any]:
    """What the script reads."""
    chains, draws = result.draws.shape
    has_chains = not result.record.is_approximate
    table = result.statistics[priority < MAX_SCALARS]
    failing = {}
    if has_chains:
        for name, fails in find_misses(result).failing.items():
            failing[name] = np.flatnonzero(fails[priority < MAX_SCALARS]).tolist()
    else:
        table = table.drop(columns=["se_mean", "n_eff", "Rhat", "tail_eff"])
    detailed = min(chains * draws, _DETAILED_DRAWS)
    thinned = min(detailed, _DRAW_BYTES // max(len(table), 1))
    divergent = result.sampler.get("divergent__", np.zeros((chains, draws))).astype(bool)
    order = report_sketches.draw_order(divergent, thinned // 2)[:detailed]
    sketches, suspicion = [], []
    start = 0
    for names, values in result.draws.batches(result.reported):
        places = priority[start : start + len(names)]
        start += len(names)
        for column in np.flatnonzero(places < MAX_SCALARS):
            kept = order if places[column] < _DETAILED_SCALARS else order[:thinned]
            own = values[..., column]
            is_logged = places[column] < _DETAILED_SCALARS and is_scale(result, names[column], own)
            sketches.append(report_sketches.sketch(own, kept, is_logged=is_logged))
            suspicion.append(_tie_to_divergences(own, divergent))
    is_nuts = result.record.algorithm == NUTS
    return {
        "chains": chains,
        "shownChains": min(chains, report_sketches.MAX_CHAINS),
        "draws": draws,
        "hasChains": has_chains,
        "order": order.tolist(),
        "divergent": np.flatnonzero(divergent.ravel()[order]).tolist(),
        "divergences": int(divergent.sum()) if is_nuts else None,
        "energy": report_sketches.energy(result.sampler["energy__"]) if is_nuts else None,
        "sketches": sketches,
        "failing": failing,
        "opening": _opening(table, failing, suspicion, [bool(own.logs) for own in sketches]),
        "columns": ["parameter", *table],
        "rows": _printed(table),
        "places": np.flatnonzero(priority < MAX_SCALARS).tolist(),
        "leftOut": result.statistics.index[priority >= MAX_SCALARS].tolist(),
        "figures": b64encode(result.statistics[table.columns].to_numpy("<f8").tobytes()).decode(),
    }


def _tie_to_divergences(draws: NDArray[Any], divergent: NDArray[np.bool_]) -> float:
    """How far the divergent draws lie to one side of the others, from 0 to a half."""
    if not divergent.any() or not np.ptp(draws) > 0:
        return 0
    return abs(float(np.mean(draws < np.median(draws[divergent]))) - 0.5)


def _opening(
    table: pd.DataFrame,
    failing: dict[str, list[int]],
    suspicion: list[float],
    are_scales: list[bool],
) -> list[int]:
    """The rows to chart first: what is most wrong, and another to pair it with."""
    count = len(table)
    badness = np.zeros(count)
    if any(suspicion):  # a funnel's neck is at a small scale
        badness = np.array(suspicion) + 0.2 * np.array(are_scales)
    for column, rows in failing.items():
        figures = table[column].to_numpy()[rows]
        is_grave = (column == "Rhat") & (figures > GRAVE_RHAT)
        excess = 1 - 1 / figures if column == "Rhat" else 1 / (figures + 2)
        badness[rows] = np.maximum(badness[rows], np.where(is_grave, 1, 0) + excess)
    badness[table.index == "lp__"] = -1
    worst = np.argsort(-badness, stable=True)[:2].tolist()
    entries = [row for row in np.flatnonzero(table.index.str.endswith("]")) if row not in worst[:1]]
    if any(suspicion) and entries:
        worst[1] = int(entries[0])
    return [*worst, *worst][:2]


def _printed(table: pd.DataFrame) -> list[list[str]]:
    """The printed cells, but with two digits of each standard error, however small it is."""
    _, *rows = layouts.rows(table, 2)
    for row, error in zip(rows, table.get("se_mean", ()), strict=False):
        row[2] = f"{error:#.2g}" if 0 < error < 0.1 else row[2]
    return rows
