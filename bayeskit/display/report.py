"""One interactive HTML page on a fit, which needs nothing but a browser."""

import json
import re
from dataclasses import asdict
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.atomic import replacing
from bayeskit.display import layouts, report_sketches
from bayeskit.errors import DataError, listing
from bayeskit.posterior.diagnostics import Diagnosis
from bayeskit.posterior.limits import find_misses
from bayeskit.posterior.result import NUTS, Result

MAX_SCALARS = 6_000
_DETAILED_SCALARS = 100  # these are not thinned to make room for the others
_DETAILED_DRAWS = 8_000
_DRAW_BYTES = 1_300_000  # shared by the other scalars
_HTML_START = re.compile(rb"(\xef\xbb\xbf)?\s*(<[!?][^>]*>\s*)*<(!doctype\s+)?html\b", re.I)


def write_report(result: Result, diagnosis: Diagnosis, path: Path) -> None:
    """Write the page atomically. It holds labels and summaries of the draws, but not the data.

    Parameters
    ----------
    result, diagnosis
        The fit and the verdict on it.
    path
        A new file, an empty one, or an HTML page to replace.

    Raises
    ------
    DataError
        If something else is at `path`, or it cannot be written.
    """
    with replacing(path) as draft:
        if path.exists() and not _is_replaceable(path):
            raise DataError(f"{path} exists and is not an HTML page. Choose another name.")
        draft.write_text(_page(result, diagnosis), encoding="utf-8", errors="xmlcharrefreplace")


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    return not start or bool(_HTML_START.match(start))


def _page(result: Result, diagnosis: Diagnosis) -> str:
    record = result.record
    chains, draws = result.draws.shape
    priority = _priority(result)
    run = f"{layouts.count_chains(chains)} of {draws:,} draws ({record.algorithm})"
    if record.is_approximate:
        run = f"APPROXIMATE: {chains * draws:,} draws from the {record.algorithm} approximation"
    contents = json.dumps(_contents(result, priority), separators=(",", ":"), allow_nan=False)
    return Template(_asset("report.html")).substitute(
        style=_asset("report.css"),
        script=_asset("report_charts.js") + _asset("report.js"),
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
        "It has the start of each variable and the scalars that mixed worst. The verdict covers "
        "them all, as does summary()."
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
    sketches = []
    start = 0
    for names, values in result.draws.batches(result.reported):
        places = priority[start : start + len(names)]
        start += len(names)
        for column in np.flatnonzero(places < MAX_SCALARS):
            kept = order if places[column] < _DETAILED_SCALARS else order[:thinned]
            sketches.append(report_sketches.sketch(values[..., column], kept))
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
        **_summary(table),
    }


def _summary(table: pd.DataFrame) -> dict[str, Any]:
    """The printed cells, and each column's unrounded order (0 for NaN)."""
    header, *rows = layouts.rows(table, 2)
    return {
        "columns": ["parameter", *header[1:]],
        "rows": rows,
        "ranks": table.rank(method="dense").fillna(0).to_numpy(int).T.tolist(),
    }
