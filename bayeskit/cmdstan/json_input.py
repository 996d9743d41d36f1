"""Data and initial values as the JSON that CmdStan reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
import stanio

from bayeskit.language.keywords import for_stan


def to_json(values: Mapping[str, Any]) -> bytes:
    """Stan's JSON. orjson is much faster, but knows neither NaN, tuples nor complex numbers."""
    members = []
    for written, value in values.items():
        name = for_stan(written)
        if isinstance(value, np.ndarray) and value.size == 0:
            continue  # Stan needs no empty variable, and is fussy about how one is nested
        is_plain = isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "if"
        if is_plain and np.isfinite(value).all():
            option = orjson.OPT_SERIALIZE_NUMPY
            members.append(orjson.dumps({name: np.ascontiguousarray(value)}, option=option)[1:-1])
        else:
            members.append(stanio.dump_stan_json({name: value}).encode()[1:-1])
    return b"{" + b",".join(members) + b"}"
