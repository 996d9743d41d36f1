"""Child processes that cannot outlive us, and the scratch folder that they work in."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple, Self, TypeVar
from weakref import WeakSet

from bayeskit.errors import ToolchainError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Leads the process group. Its input closes when Python ends, even by SIGKILL; it then stops the
# group and removes the folder. cmdstanpy's own launcher gives no handle to do either.
_WATCHDOG = 'read _; trap "" TERM; kill -TERM 0; sleep 1; rm -rf -- "$1"'
_KEPT_LINES = 400
_parent: ContextVar["Scratch"] = ContextVar("parent")  # the Scratch that started this thread


class Finished(NamedTuple):
    """A process's exit status and the end of its output."""

    status: int
    output: str


def refuse_windows() -> None:
    """Process groups, the shell and file locks are used as POSIX has them."""
    if sys.platform == "win32":
        raise ToolchainError(
            "bayeskit cannot run Stan on native Windows. Run `wsl --install`, and use bayeskit "
            "inside WSL, the Windows Subsystem for Linux. Saved fits load without it."
        )


class Scratch:
    """A scratch folder and a process group, both gone when the `with` block ends."""

    def __init__(self, parent: Path | None = None) -> None:
        refuse_windows()
        self.folder = Path(tempfile.mkdtemp(prefix="bayeskit-", dir=parent))
        self._lock = threading.Lock()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._stopping = False
        self._nested: WeakSet[Scratch] = WeakSet()
        self._outer = _parent.get(None)
        if self._outer:
            with self._outer._lock:
                self._outer._nested.add(self)
        self._process_group()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _process_group(self) -> int:
        if not self._watchdog:
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, "bayeskit-watchdog", self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath},
                process_group=0,
            )
        return self._watchdog.pid

    def _stop(self) -> None:
        """Kill all that runs, and start nothing more."""
        with self._lock:
            self._stopping = True
            for scratch in self._nested:
                scratch._stop()
            if self._watchdog:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._watchdog.pid, signal.SIGKILL)
                self._watchdog.communicate()
                self._watchdog = None

    def run(
        self,
        command: Sequence[str | Path],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdin: Path | None = None,
        on_line: Callable[[str], None] | None = None,
    ) -> Finished:
        """Run a command, with no shell, in the scratch folder unless `cwd` is given."""
        with self._lock, (stdin or Path(os.devnull)).open("rb") as source:
            if self._stopping or (self._outer and self._outer._stopping):
                raise InterruptedError
            process = subprocess.Popen(
                command,
                cwd=cwd or self.folder,
                env={**(env or os.environ), "TMPDIR": str(self.folder)},
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                process_group=self._process_group(),
            )
        lines: deque[str] = deque(maxlen=_KEPT_LINES)
        with process:
            try:
                for line in process.stdout or ():
                    lines.append(line)
                    if on_line:
                        on_line(line)
            except BaseException:
                self._stop()
                raise
        return Finished(process.returncode, "".join(lines))

    @contextmanager
    def threads(self, count: int) -> Iterator[ThreadPoolExecutor]:
        """If the block fails or is interrupted, all processes stop, the threads' own included."""
        pool = ThreadPoolExecutor(count, initializer=_parent.set, initargs=(self,))
        try:
            yield pool
        except BaseException:
            self._stop()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
            self._stopping = False  # the caller may recover and run something else

    def each(
        self, work: Callable[[Item], Answer], items: Iterable[Item], at_once: int
    ) -> list[Answer]:
        """Work through the items in threads, up to the first failure."""
        if at_once == 1:
            try:
                return [work(item) for item in items]
            finally:
                self._stopping = False  # as after `threads`
        with self.threads(at_once) as pool:
            futures = [pool.submit(work, item) for item in items]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
            return [future.result() for future in futures]
