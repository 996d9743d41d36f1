"""Initial values: one checked dict for each chain."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from bayeskit.data.check import StanData, check_value
from bayeskit.data.label_values import in_label_order
from bayeskit.errors import DataError, OptionError, listing, suggestion
from bayeskit.language.program import Program
from bayeskit.settings import Inits


def check_inits(
    inits: Inits | None, chains: int, program: Program, data: StanData
) -> list[dict[str, Any]]:
    """A function is called once for each chain, with its number if it takes an argument."""
    per_chain: Any = inits
    if inits is None or isinstance(inits, Mapping):
        per_chain = [inits or {}] * chains
    elif callable(inits):
        numbered = bool(inspect.signature(inits).parameters)
        per_chain = [inits(chain) if numbered else inits() for chain in range(1, chains + 1)]
    if not isinstance(per_chain, Sequence) or not all(isinstance(d, Mapping) for d in per_chain):
        raise OptionError(
            "inits must be a dict, a list of dicts or a function that returns a dict."
        )
    if len(per_chain) != chains:
        raise OptionError(f"inits has {len(per_chain)} entries, but there are {chains} chains.")
    return [_check_chain(given, chain, program, data) for chain, given in enumerate(per_chain, 1)]


def _check_chain(
    given: Mapping[str, Any], chain: int, program: Program, data: StanData
) -> dict[str, Any]:
    checked = {}
    for name, value in given.items():
        try:
            if name not in program.parameters:  # CmdStan would ignore it in silence
                raise DataError(
                    f"{name} is not in the parameters block, which has "
                    f"{listing(program.parameters) or 'nothing'}."
                    + suggestion(name, program.parameters)
                )
            variable = program.parameters[name]
            value = in_label_order(value, variable, data.labels)
            checked[name] = check_value(value, variable, data.values, set())
        except DataError as error:
            raise DataError(f"In the inits of chain {chain}: {error}") from None
    return checked
