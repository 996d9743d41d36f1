"""A fit that has passed its checks and is ready to run, here or on another machine."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bayeskit.cmdstan.json_input import to_json
from bayeskit.cmdstan.session import Start
from bayeskit.data.check import StanData
from bayeskit.language.program import Program
from bayeskit.nuts.inference import run_nuts
from bayeskit.posterior.result import O1_FAULT, Result
from bayeskit.progress import Progress
from bayeskit.settings import Settings


@dataclass(frozen=True)
class Request:
    program: Program
    data: StanData
    settings: Settings
    starts: Sequence[Start]

    @cached_property
    def digest(self) -> str:
        """A hash of all that shapes the draws, but for the seed."""
        # Defaults are left out, so that a release with a new option reuses the fits of this one.
        defaults = asdict(Settings())
        options = asdict(self.settings).items() - defaults.items()
        chosen = sorted(pair for pair in options if pair[0] not in ("seed", "parallel_chains"))
        labels = sorted(self.data.labels.items())
        digest = hashlib.sha256(repr((self.program.source.digest, chosen, labels)).encode())
        for values in (self.data.values, *self.starts):
            for name, value in sorted(values.items()):
                is_array = isinstance(value, np.ndarray)
                digest.update(f"{name} {value.shape if is_array else ''}".encode())
                digest.update(value.tobytes() if is_array else to_json({name: value}))
            digest.update(b";")
        return digest.hexdigest()

    def run(self, progress: Progress) -> Result:
        return run_nuts(self.program, self.data, self.settings, self.starts, progress, self.digest)

    def saved_in(
        self, path: Path, warn: Callable[[str], object], *, any_seed: bool = False
    ) -> Result | None:
        """The fit in `path` if it answers this request. Raises if the file may not be replaced.

        `warn` hears of a fit that is refitted through no change of the user's.
        """
        from bayeskit.posterior import storage

        storage.check_replaceable(path)
        if not storage.holds_something(path):
            return None
        saved = storage.load(path)
        if saved.record.stanc_o1:
            copy = storage.keep_copy(path)
            warn(f"{path} is refitted, since {O1_FAULT}. The old file is kept as {copy.name}.")
            return None
        same_seed = any_seed or saved.settings.seed == self.settings.seed
        if not same_seed or saved.record.request != self.digest:
            return None
        return replace(
            saved, program=self.program, data=replace(saved.data, columns=self.data.columns)
        )
