"""Which data a program's `log_lik` scores."""

from typing import NamedTuple

from bayeskit.language import functions
from bayeskit.language.flow import Flow
from bayeskit.language.program import Program
from bayeskit.language.roles import Roles
from bayeskit.language.tree import Node

LOG_LIK = Node("name", "log_lik")


class Scoring(NamedTuple):
    """The names of the scored data, and of the `densities` that score them.

    `censoring` choose between a density and a tail probability. `picked_by` gives, for an outcome
    that is scored as `y[kept[i]]`, the index that picks its entries.
    """

    outcomes: list[str]
    trials: list[str]
    censoring: list[str]
    picked_by: dict[str, str]
    densities: set[str]


def scoring(program: Program) -> Scoring:
    """Go by the densities in `log_lik` or, if it calls none, by those of the likelihood."""
    flow, roles = program.flow, Roles(program.flow, program.sizes)
    densities = roles.densities(LOG_LIK)
    named = {name for _, variate in densities for name in roles.outcomes(variate)}
    if not named:
        likelihoods = [own for own in roles.of_steps() if own[1].kind == "likelihood"]
        named = {name for _, role in likelihoods for name in role.subjects}
        densities += [found for step, _ in likelihoods for found in roles.densities(step.value)]
    trials = {
        name
        for call, _ in densities
        if call.kind == "call" and call.text.startswith(("binomial", "beta_binomial"))
        for argument in call.parts[1:2]
        for name in _data_behind(argument, program)
    }
    has_tails = any(functions.family(call.text)[1] in ("lcdf", "lccdf") for call, _ in densities)
    censoring = flow.rests_on(*_conditions(flow)) if has_tails else set()
    picked_by = {
        variate.parts[0].text: index
        for _, variate in densities
        if variate.kind == "index" and len(variate.parts) == 2 and variate.parts[0].text in named
        for index in _data_behind(variate.parts[1], program)
        if _is_plain(variate.parts[1], index) and len(program.data[index].sizes) == 1
    }
    outcomes = [name for name in program.data if name in named]
    return Scoring(
        outcomes or program.replicated,
        [name for name in program.data if name in trials],
        [name for name, own in program.data.items() if name in censoring and own.sizes],
        picked_by,
        {call.text for call, _ in densities},
    )


def _data_behind(node: Node, program: Program) -> set[str]:
    names = {own.text for own in program.flow.behind(node) if own.kind == "name"}
    return names & program.data.keys() - (program.sizes if node.kind != "name" else set())


def _is_plain(index: Node, name: str) -> bool:
    return (index.parts[0] if index.kind == "index" else index).text == name


def _conditions(flow: Flow) -> list[Node]:
    """Those of each branch on the way to `log_lik`."""
    conditions = []
    for node in flow.behind(LOG_LIK):
        if node.kind == "choice":
            conditions.append(node.parts[0])
        elif node.kind == "name":
            conditions += [
                own for step in flow.definitions.get(node.text, []) for own in step.conditions
            ]
    return conditions
