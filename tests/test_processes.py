"""Signals, leaks and global state, with real processes."""

import gc
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil
import pytest
from support import python

import bayeskit as bk

LONG = "thin=10**6, pilot=False"
JOBS = {
    "chains": (f"bk.fit('rate', {{'k': 1, 'n': 2}}, {LONG}, parallel_chains=2)", "model"),
    "batch": (f"bk.fit_many('rate', [{{'k': 1, 'n': 2}}] * 9, {LONG})", "model"),
    "pool": (
        f"bk.fit_many('rate', [{{'k': 1, 'n': 2}}] * 9, {LONG}, executor=ProcessPoolExecutor(2))",
        "model",
    ),
    "threads": (
        f"bk.fit_many('rate', [{{'k': 1, 'n': 2}}] * 9, {LONG}, executor=ThreadPoolExecutor(2))",
        "model",
    ),
    "compiler": (
        f"bk.Model(code='model {{ target += {secrets.randbelow(10**9)}; }}').compile()",
        "-c",
    ),
}


def eventually(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (found := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("job", JOBS)
def test_nothing_outlives_a_signal_to_python_alone(tmp_path, job, number):
    bk.Model("rate").compile()
    call, marker = JOBS[job]
    # As a notebook does, live on after the interrupt.
    code = (
        "from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor\n"
        "import signal, time, bayeskit as bk\nsignal.signal(2, signal.default_int_handler)\n"
        f"try: {call}\nexcept KeyboardInterrupt: time.sleep(60)"
    )
    parent = psutil.Popen(
        [sys.executable, "-c", code],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.DEVNULL,
    )

    def working():
        with suppress(psutil.Error):
            children = parent.children(recursive=True)
            commands = [c.cmdline() for c in children]
            is_busy = any(marker in (c[0].rpartition("/")[2], *c[3:]) for c in commands if c)
            return children if is_busy else None

    try:
        children = eventually(working, 120)
        assert children
        workers = set()
        if (job, number) == ("pool", signal.SIGINT):  # the user's workers are theirs to end
            workers = {child for child in children if "python" in child.name()}
        children = set(children) - workers
        parent.send_signal(number)
        assert eventually(lambda: not any(map(is_running, children)), 5)
        assert eventually(lambda: not list(tmp_path.glob("bayeskit-*")), 5)
        if number == signal.SIGINT:
            # Queued chains never start.
            assert eventually(lambda: set(parent.children(recursive=True)) <= workers, 5)
    finally:
        parent.kill()
        parent.wait()


def test_fitting_changes_no_global_state():
    run = python(
        """
import logging, os, random, signal, warnings, matplotlib, numpy as np, bayeskit as bk, threadpoolctl
import lark  # whose import gives its own logger a handler
def state():
    handlers = [(n, l.handlers, l.level) for n, l in logging.root.manager.loggerDict.items()
                if getattr(l, "handlers", None) and not isinstance(l.handlers[0], logging.NullHandler)]
    return repr((os.getcwd(), dict(os.environ), logging.root.handlers, logging.root.level, handlers,
                 dict.items(matplotlib.rcParams), np.random.get_state()[1].tolist(), np.geterr(),
                 np.get_printoptions(), random.getstate(), signal.getsignal(2), signal.getsignal(15),
                 {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}))
before = state()
str(bk.fit("regression", bk.example_data("regression")))
assert state() == before
"""
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning")
@pytest.mark.slow
def test_a_thousand_fits_leave_memory_files_and_disk_as_they_were(tmp_path, monkeypatch, recwarn):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    me = psutil.Process()

    def after(count):
        for _ in range(count):
            bk.fit("rate", {"k": 1, "n": 2}, chains=2, draws=50, warmup=50, progress=False)
            recwarn.clear()
        gc.collect()
        return me.memory_info().rss, (
            me.num_fds(),
            len(me.children()),
            list(tmp_path.glob("bayeskit*")),
        )

    memory, others = after(100)
    later_memory, later_others = after(900)
    assert later_others == others
    assert later_memory - memory < 15e6
