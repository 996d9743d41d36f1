"""Whether a rewritten program computes what the user's does, at the same points."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.errors import SamplingError
from bayeskit.tuning.coordinates import Array

# Rounding differs by far less, and a wrong term by far more.
_RELATIVE = 1e-6
_ROUNDING = 1e-11  # of a sum as large as the log density


class DisagreementError(SamplingError):
    def __init__(self, what: str) -> None:
        super().__init__(f"it differs from the program as written in {what}")


def constant_between(written: Array, rewritten: Array) -> float:
    """The constant by which two log densities differ, as `~` and the rewrites drop some."""
    gaps = written - rewritten
    tolerance = _RELATIVE + _ROUNDING * max(np.abs(written).max(), np.abs(rewritten).max())
    if not np.ptp(gaps) <= tolerance:
        raise DisagreementError("the log density")
    return float(gaps.mean())


def check_values(what: str, written: NDArray[Any], rewritten: NDArray[Any]) -> None:
    """Small entries are judged by the typical one, as they may be what a difference has left."""
    finite = np.abs(written[np.isfinite(written)])
    margin = _RELATIVE * (np.median(finite) if finite.size else 0)
    is_same = written.shape == rewritten.shape and np.allclose(
        rewritten,
        written,
        rtol=_RELATIVE,
        atol=margin + _ROUNDING * finite.max(initial=1),
        equal_nan=True,
    )
    if not is_same:
        raise DisagreementError(what)


def check_outputs(
    written: Mapping[str, NDArray[Any]], rewritten: Mapping[str, NDArray[Any]], random: set[str]
) -> None:
    for name, values in written.items():
        if name not in rewritten:
            raise DisagreementError(name)
        if not name.endswith("__") and name.partition(".")[0] not in random:
            check_values(name, values, rewritten[name])
