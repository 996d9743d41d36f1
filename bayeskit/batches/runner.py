"""Run many fits through an executor, a few at a time."""

import hashlib
import multiprocessing
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayeskit.data.check import StanData
from bayeskit.data.inits import check_inits
from bayeskit.data.inputs import Data
from bayeskit.errors import (
    BayeskitError,
    DataError,
    ModelError,
    OptionError,
    warn,
)
from bayeskit.fitted import Fit
from bayeskit.limits import usable_cores
from bayeskit.model import Model
from bayeskit.nuts.requests import Request
from bayeskit.option_names import check_options
from bayeskit.posterior.diagnostics import Diagnosis
from bayeskit.processes import Scratch
from bayeskit.progress import Progress
from bayeskit.settings import Inits, Settings, seed_or_random
from bayeskit.workflow.checks import run_request

_QUEUED_ELSEWHERE = 1000


class FitSummary(NamedTuple):
    table: pd.DataFrame
    diagnosis: Diagnosis
    fit: Fit | None


def batch_settings(
    seed: int | None, options: Mapping[str, Any], own_options: Iterable[str]
) -> Settings:
    """`own_options` are the calling function's other keywords, for the message."""
    known = [option.name for option in fields(Settings)]
    check_options(options, known, also=own_options)
    return Settings(seed=seed_or_random(seed), **options)


@cache
def _end_with_parent(_pid: int) -> None:
    """A pool's worker would outlive a killed parent, and its chains with it."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()


def _fit_here(request: Request, keep_fit: bool) -> FitSummary:
    return _outcome(Fit(run_request(request, Progress(False))), keep_fit)


def _fit_elsewhere(batch: Path, request: Request, keep_fit: bool) -> FitSummary:
    """No executor can recall work. So a worker that sees the batch's folder stops when it goes."""
    _end_with_parent(os.getpid())
    is_visible = batch.exists()
    with Scratch() as scratch, scratch.threads(1) as thread:
        future = thread.submit(_fit_here, request, keep_fit)
        while not wait([future], timeout=0.5).done:
            if is_visible and not batch.exists():
                raise InterruptedError("The batch has ended.")
        return future.result()


def _outcome(fit: Fit, keep_fit: bool) -> FitSummary:
    return FitSummary(fit.summary(), fit.diagnose(), fit if keep_fit else None)


@dataclass(frozen=True)
class Runner:
    """Checks, saves and resumes here; only the sampling goes to the executor."""

    model: Model
    settings: Settings
    mapping: Mapping[str, Any] = field(default_factory=dict)
    inits: Inits | None = None
    folder: Path | None = None

    def run(
        self, datasets: Mapping[Any, Any], executor: Any, keep_fits: bool, progress: Progress
    ) -> Iterator[tuple[Any, FitSummary | str]]:
        """Yield each key with its outcome or its error message, as they come."""
        if self.folder:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise DataError(f"Cannot create {self.folder}: {error.strerror}.") from None
        with ExitStack() as stack:
            scratch = stack.enter_context(Scratch())
            chains_at_once = self.settings.parallel_chains
            pool: Executor
            if executor is None:
                self.model.compile(progress=progress.wanted)
                slots = max(usable_cores() // self.settings.threads_per_chain, 1)
                chains_at_once = chains_at_once or slots // max(len(datasets), 1) or 1
                workers = max(slots // chains_at_once, 1)
                pool = stack.enter_context(scratch.threads(workers))
                queued = 2 * workers
            else:
                pool = executor if isinstance(executor, Executor) else _of_dask(executor)
                # What waits inside a process pool can no longer be cancelled.
                queued = getattr(pool, "_max_workers", _QUEUED_ELSEWHERE)
            work = _fit_here if executor is None else partial(_fit_elsewhere, scratch.folder)
            runner = replace(
                self, settings=replace(self.settings, parallel_chains=chains_at_once or 1)
            )
            advance = stack.enter_context(progress.bar("Fitting", len(datasets)))
            for found in runner._stream(
                datasets, lambda *job: pool.submit(work, *job), queued, keep_fits
            ):
                advance(1)
                yield found

    def _stream(
        self,
        datasets: Mapping[Any, Any],
        submit: Callable[[Request, bool], Future[FitSummary]],
        queued: int,
        keep_fits: bool,
    ) -> Iterator[tuple[Any, FitSummary | str]]:
        running: dict[Future[FitSummary], Any] = {}
        has_warned = False

        def warn_once(message: str) -> None:
            nonlocal has_warned
            if not has_warned:
                warn(f"{message} So is any other such file of this batch.")
            has_warned = True

        def finished(*, block: bool) -> Iterator[tuple[Any, FitSummary | str]]:
            for future in wait(running, None if block else 0, FIRST_COMPLETED).done:
                key = running.pop(future)
                yield key, self._collect(key, future, keep_fits)

        try:
            for key, data in datasets.items():
                try:
                    request = self._request(key, data)
                    saved = self.folder and request.saved_in(_path(self.folder, key), warn_once)
                    if saved:
                        yield key, _outcome(Fit(saved), keep_fits)
                    else:
                        running[submit(request, keep_fits or bool(self.folder))] = key
                except (DataError, RuntimeError) as error:  # a broken executor raises the latter
                    yield key, str(error)
                yield from finished(block=len(running) >= queued)
            while running:
                yield from finished(block=True)
        finally:
            for future in running:
                future.cancel()

    def _request(self, key: Any, data: Any) -> Request:
        is_checked = isinstance(data, StanData)
        checked = data if is_checked else self.model._map(Data(data, **self.mapping))
        settings = replace(self.settings, seed=_mix(self.settings.seed, key))
        starts = check_inits(self.inits, settings.chains, self.model.program, checked)
        return Request(self.model.program, checked, settings, starts)

    def _collect(self, key: Any, future: Future[FitSummary], keep_fits: bool) -> FitSummary | str:
        try:
            outcome = future.result()
        except (ModelError, OptionError):  # the same for every data set
            raise
        except Exception as error:  # a worker can fail in any way
            return str(error) if isinstance(error, BayeskitError) else repr(error)
        if self.folder and outcome.fit:
            try:
                outcome.fit.save(_path(self.folder, key))
            except DataError as error:  # raising would lose the whole batch
                warn(f"{error} That fit is not saved.")
        return outcome if keep_fits else outcome._replace(fit=None)


def seed_saved_in(folder: Path, keys: Iterable[Any]) -> int | None:
    """The seed of the batch that is to be resumed there."""
    from bayeskit.posterior import storage

    for key in keys:
        with suppress(DataError):
            return _mix(storage.load(_path(folder, key)).settings.seed, key)
    return None


def _mix(seed: int, key: Any) -> int:
    """A fit's seed from its batch's, and back again."""
    return seed ^ (int(_digest(key), 16) >> 9)


def _path(folder: Path, key: Any) -> Path:
    readable = re.sub(r"[^A-Za-z0-9]+", "-", _spelling(key)).strip("-")[:60]
    return folder / f"{readable}_{_digest(key)}.nc"


def _digest(key: Any) -> str:
    return hashlib.sha256(_spelling(key).encode()).hexdigest()[:10]


def _spelling(key: Any) -> str:
    """The same for NumPy's numbers and strings as for Python's."""
    parts = key if isinstance(key, tuple) else (key,)
    return " ".join(repr(part.item() if isinstance(part, np.generic) else part) for part in parts)


def _of_dask(client: Any) -> Executor:
    if not hasattr(client, "get_executor"):
        raise OptionError("executor must be a concurrent.futures executor or a Dask client.")
    executor: Executor = client.get_executor(pure=False)
    return executor
