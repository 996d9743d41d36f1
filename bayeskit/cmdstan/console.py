"""What a CmdStan process says: its progress, the program's own prints, and why it failed."""

import re
import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from bayeskit.errors import BayeskitError, DataError, SamplingError, ToolchainError
from bayeskit.language.source import Source
from bayeskit.processes import Finished

_ITERATION = re.compile(r"(?:Chain \[\d+\] )?Iteration: *(\d+) /")
_CHATTER = re.compile(
    r"\s*$|\s*\w+ = .*\(Default\)$|\s{2,}|(method|id|init) = |(data|random|output)$|Chain \[|"
    r"Gradient evaluation|1000 transitions|Adjust your|Iteration:| Elapsed Time|Informational|"
    r"Exception|[Bb]ut if this|If this warning|Rejecting initial|WARNING"
)
_REJECTION = "Rejecting initial value:"
_MAX_REASON = 1500  # characters; a reason can quote a whole vector
_SIGNALS = {
    "SIGKILL": " The system does that when memory runs out.",
    "SIGSEGV": " Stan crashes like that on endless recursion, or an empty vector in an _rng call.",
}


class StartError(SamplingError):
    """No starting point was valid. `reasons` are Stan's own, for the latest that it tried."""

    def __init__(self, message: str, chain: int = 1, reasons: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.chain, self.reasons = chain, reasons


class Console:
    """Follows one process, which first initialises all its `chains` and then runs them in turn."""

    def __init__(
        self,
        source: Source,
        chains: list[int],
        outputs: list[Path],
        advance: Callable[[int, Path], None] | None,
        echo: Callable[[str], None] | None,
    ) -> None:
        self._source, self._chains, self._advance, self._echo = source, chains, advance, echo
        self._outputs = outputs
        self._initialised = self._finished = self._iteration = 0
        # CmdStan's complaint and its reason. It would go on to the next chain, and report success.
        self.lost_chain: list[str] = []

    def follow(self, line: str) -> None:
        if self.lost_chain or line.startswith("Exception initializing step size"):
            self.lost_chain = [*self.lost_chain, line][:2]
        elif line.startswith("Gradient evaluation took"):
            self._initialised += 1
        elif line.startswith(" Elapsed Time"):
            self._finished, self._iteration = self._finished + 1, 0
        elif self._advance and (found := _ITERATION.match(line)):
            self._advance(int(found[1]) - self._iteration, self._outputs[self._finished])
            self._iteration = int(found[1])
        elif self._echo and not self._finished and not _CHATTER.match(line):
            self._echo(line.rstrip())

    def failure(self, finished: Finished) -> BayeskitError:
        output = self._outputs[0]
        status, text = finished.status, "".join(self.lost_chain) or finished.output
        is_initialising = 0 < self._initialised < len(self._chains)
        done = self._initialised if is_initialising else self._finished
        chain = self._chains[min(done, len(self._chains) - 1)]
        if status < 0:
            name = signal.Signals(-status).name
            return SamplingError(f"Chain {chain} was ended by {name}.{_SIGNALS.get(name, '')}")
        if status == 127:
            return ToolchainError(f"The compiled model cannot start: {text.strip()}")
        if "iostream error" in text:
            folder = output.parents[1]
            return SamplingError(
                f"Chain {chain} could not write to {folder}. Free some space there, or set TMPDIR."
            )
        if "Initialization" in text and _REJECTION in text:
            reasons = [own.partition("Initialization")[0] for own in text.split(_REJECTION)[1:]]
            message = self._explained(f"Chain {chain} found no valid starting point", reasons[-1])
            return StartError(message, chain, reasons)
        lines = text.strip().splitlines()
        blamed = [n for n, line in enumerate(lines) if line.startswith("Exception")]
        ending = dict.fromkeys(lines[blamed[-1] :] if blamed else lines[-3:])
        reason = "\n".join(t for t in ending if t.startswith("Exc") or not _CHATTER.match(t))
        if output.exists():
            return SamplingError(self._explained(f"Chain {chain} failed", reason))
        return DataError(self._explained("Stan refused the data", reason))

    def _explained(self, what: str, reason: str) -> str:
        """Stan's reason, in the user's own files and lines."""
        place = self._source.locate(reason)
        reason = " ".join(self._source.relocate(reason).replace("Exception: ", "").split())
        message = f"{what}: {reason[:_MAX_REASON]}"
        return f"{message}\n{self._source.excerpt(place)}" if place else message
