"""What each statement of the log density is, and which parameters none of them touches."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from bayeskit.language import functions
from bayeskit.language.flow import Flow, Step, operands
from bayeskit.language.tree import Node

_POSTERIOR_BLOCKS = ("parameters", "transformed parameters", "model")


class Role(NamedTuple):
    """`subjects` are the data that a likelihood scores, or else the parameters."""

    kind: Literal["prior", "likelihood", "jacobian", "other"]
    subjects: list[str]


class Roles:
    def __init__(self, flow: Flow, sizes: set[str]) -> None:
        self._flow = flow
        self._parameters = flow.declared_in("parameters")
        self._data = flow.declared_in("data") - sizes
        self._outcomes = {name: [name] for name in self._data}

    def of_steps(self) -> Iterator[tuple[Step, Role]]:
        for step in self._flow.steps:
            if step.kind in ("density", "jacobian"):
                yield step, self.of(step)

    def of(self, step: Step) -> Role:
        variates = [variate for _, variate in self.densities(step.value)]
        if not variates or step.kind == "jacobian":
            return self._of_plain_term(step)
        outcomes = [name for variate in variates for name in self.outcomes(variate)]
        parameters = [name for variate in variates for name in self._parameters_in(variate)]
        # A single number beside a parameter, as in (mu - m) / s, is a setting of its prior.
        if any(map(self._is_container, outcomes)) or (outcomes and not parameters):
            return Role("likelihood", list(dict.fromkeys(outcomes)))
        return Role("prior" if parameters else "other", list(dict.fromkeys(parameters)))

    def _of_plain_term(self, step: Step) -> Role:
        """A term that calls no density: a Jacobian, or a density that is written out."""
        parameters = self._parameters_in(step.value)
        names = [node.text for node in self._flow.behind(step.value) if node.text in self._data]
        if step.kind == "density" and any(map(self._is_container, names)) and parameters:
            return Role("likelihood", self.outcomes(step.value))
        transformed = {
            name
            for other in self._flow.steps
            if other.kind == "density"
            for _, variate in self.densities(other.value)
            if not self._is_parameter(variate)
            for name in self._parameters_in(variate)
        }
        is_jacobian = step.kind == "jacobian" or bool(transformed.intersection(parameters))
        return Role("jacobian" if is_jacobian else "other", parameters)

    def densities(self, node: Node) -> list[tuple[Node, Node]]:
        """Each call of a density that goes into an expression, with its first argument."""
        found = []
        for call in self._flow.behind(node):
            arguments = call.parts[1:] if call.kind == "own_call" else call.parts
            if call.kind in ("call", "own_call") and functions.is_density(call.text) and arguments:
                found.append((call, arguments[0]))
        return found

    def outcomes(self, variate: Node) -> list[str]:
        """The data that a density's first argument stands for: y in (y - a - b * x) / s."""
        if variate.kind == "name":
            return self._outcomes_of_variable(variate.text)
        found = [(part, self.outcomes(part)) for part in operands(variate)]
        if variate.kind in ("array", "row", "tuple", "choice") or variate.text.startswith(
            "append_"
        ):
            return list(dict.fromkeys(name for _, names in found for name in names))

        # Of the terms of a residual, the observed one is a container and holds no parameter.
        def rank(term: tuple[Node, list[str]]) -> tuple[bool, bool]:
            part, names = term
            return not self._is_container(names[0]), bool(self._parameters_in(part))

        terms = [term for term in found if term[1]]
        return min(terms, key=rank)[1] if terms else []

    def _outcomes_of_variable(self, name: str) -> list[str]:
        if name not in self._outcomes:
            self._outcomes[name] = []  # while it is worked out, in case it rests on itself
            found = [self.outcomes(step.value) for step in self._flow.definitions.get(name, [])]
            self._outcomes[name] = list(dict.fromkeys(own for names in found for own in names))
        return self._outcomes[name]

    def _parameters_in(self, node: Node) -> list[str]:
        names = (own.text for own in self._flow.behind(node) if own.kind == "name")
        return list(dict.fromkeys(name for name in names if name in self._parameters))

    def _is_parameter(self, node: Node) -> bool:
        while node.kind == "index" or node.text in functions.CONVERSIONS:
            node = node.parts[0]
        return node.text in self._parameters

    def _is_container(self, name: str) -> bool:
        return bool(self._flow.variables[name].sizes)


def modelled_data(flow: Flow) -> set[str]:
    """The data that stand as the first argument of a density."""
    roles = Roles(flow, set())
    terms = (step.value for step in flow.steps if step.kind == "density")
    variates = (variate for term in terms for _, variate in roles.densities(term))
    return {name for variate in variates for name in roles.outcomes(variate)}


def unused_parameters(flow: Flow) -> set[str]:
    """Those that can neither change the log density nor cause a draw to be rejected."""
    telling = []
    for step in flow.steps:
        if step.block not in _POSTERIOR_BLOCKS or step.kind == "print":
            continue
        if step.kind != "assign":
            telling += [step.value, *step.conditions, *(Node("name", own) for own in step.loops)]
        for node in (*step.value.walk(), *step.target.walk()):
            if node.kind == "index" or (node.kind == "call" and node.text not in functions.TOTAL):
                telling += node.parts[1:] if node.kind == "index" else node.parts
                telling += step.conditions
    return flow.declared_in("parameters") - flow.rests_on(*telling)


def posterior_inputs(flow: Flow) -> set[str]:
    """Every variable that the parameters, the transformed parameters or the model name."""
    nodes = []
    for step in flow.steps:
        if step.block in _POSTERIOR_BLOCKS:
            nodes += [*step.value.find("name"), *step.target.find("name")]
    for variable in flow.variables.values():
        if variable.block in _POSTERIOR_BLOCKS:
            nodes += variable.sizes or ()
    return flow.rests_on(*nodes)


def random_variables(flow: Flow, block: str) -> set[str]:
    """The variables of a block that rest on a random number drawn in it."""
    drawn = {
        name
        for name, steps in flow.definitions.items()
        for step in steps
        if step.block == block
        for node in (*step.value.find("call"), *step.target.find("call"))
        if node.text.endswith("_rng")
    }
    names = flow.declared_in(block) if drawn else ()
    return {name for name in names if drawn & flow.rests_on(Node("name", name))}
