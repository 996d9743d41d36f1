"""Initial values: one checked dict for each chain."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bayeskit.data.check import StanData, check_value
from bayeskit.data.keys import in_label_order
from bayeskit.errors import DataError, OptionError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import Program
from bayeskit.settings import Inits

_CHAIN_ARGUMENTS = ("chain", "chain_id")  # RStan's manual writes function(chain_id = 1)


def check_inits(
    inits: Inits | None, chains: int, program: Program, data: StanData
) -> list[dict[str, Any]]:
    per_chain: Any = inits
    if inits is None or isinstance(inits, Mapping):
        per_chain = [inits or {}] * chains
    elif callable(inits):
        per_chain = [_call(inits, chain) for chain in range(1, chains + 1)]
    if not isinstance(per_chain, Sequence) or not all(isinstance(d, Mapping) for d in per_chain):
        raise OptionError(
            "inits must be a dict, a list of dicts or a function that returns a dict."
        )
    if len(per_chain) != chains:
        raise OptionError(f"inits has {len(per_chain)} entries, but there are {chains} chains.")
    return [_check_chain(given, chain, program, data) for chain, given in enumerate(per_chain, 1)]


def _call(function: Callable[..., Any], chain: int) -> Any:
    """Pass the chain's number to the one argument that needs a value, or that is named for it."""
    arguments = inspect.signature(function).parameters
    wanted = [
        argument
        for argument in arguments.values()
        if argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        and (argument.default is argument.empty or argument.name in _CHAIN_ARGUMENTS)
    ]
    if not wanted:
        return function()
    if len(wanted) > 1:
        raise OptionError(
            f"The inits function asks for {listing(argument.name for argument in wanted)}, but "
            "gets only the chain's number. Give the other arguments defaults."
        )
    [argument] = wanted
    if argument.kind is not argument.KEYWORD_ONLY and argument.name == next(iter(arguments)):
        return function(chain)
    return function(**{argument.name: chain})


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
    # CmdStan reads past the end of the random values that it fills in for such a variable.
    for name, variable in program.parameters.items():
        if given and name not in given and has_complex_in_array_of_tuples(variable):
            raise DataError(
                f"The inits of chain {chain} leave out {name}. Give it too, or give no inits: "
                "CmdStan cannot fill in an array of tuples that has complex members."
            )
    return checked


def has_complex_in_array_of_tuples(variable: Declaration, *, in_array: bool = False) -> bool:
    if variable.base != "tuple":
        return in_array and variable.base == "complex"
    in_array = in_array or bool(variable.sizes)
    return any(has_complex_in_array_of_tuples(own, in_array=in_array) for own in variable.members)
