"""Split the log density into priors and observations.

The terms add up to the log density under any split, so no check by numbers can vouch for this one.
What could be either is marked as unclear, and the steps that depend on it are refused.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from bayeskit.companions.description import FITTED, Role
from bayeskit.companions.editing import Sources, conditions_of, increment, sum_of, summands
from bayeskit.companions.entries import Density, without_glm
from bayeskit.companions.inlining import Inliner
from bayeskit.companions.outcomes import Carried, Outcomes
from bayeskit.language import functions
from bayeskit.language.tree import EMPTY, Node
from bayeskit.language.types import SCALAR
from bayeskit.language.unparse import code, operand
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import adds_to_density, factors_of, leaves, mapped, names_in

_ALL = functions.DISCRETE | functions.CONTINUOUS


class Form(Enum):
    """How a statement of the likelihood falls into observations."""

    ENTRIES = auto()  # one for each entry of a univariate density
    ROWS = auto()  # one for each vector of a multivariate density
    CONDITIONALS = auto()  # one multivariate normal for all: each entry given the others
    VECTOR = auto()  # a density that is written out, with an entry for each observation
    LOOP = auto()  # all such statements in one pass of a loop are one observation
    JOINT = auto()


class Term(NamedTuple):
    """A statement that adds `weight * value`, inside the loops and branches `around` it.

    It has a `density` if the value is one call of one.
    """

    statement: Node
    around: tuple[Node, ...]
    value: Node
    weight: Node
    density: Density | None
    role: Role = Role.UNCLEAR
    carried: Carried | None = None

    @property
    def loops(self) -> list[Node]:
        return [own for own in self.around if own.kind == "for"]

    @property
    def weight_text(self) -> str:
        return operand(self.weight) if self.weight else "1"

    @property
    def context(self) -> list[Node]:
        """The expressions that decide whether it runs, and how often."""
        return [*conditions_of(self.around), *(loop.parts[0] for loop in self.loops)]


class Terms:
    def __init__(self, draft: Draft, inliner: Inliner, fitted_copy: list[Node]) -> None:
        self.draft, self.inliner = draft, inliner
        self.sources = Sources([*fitted_copy, *draft.blocks["transformed data"], *draft.sampled])
        self.outcomes = Outcomes(draft, self.sources)
        self.parameters = draft.declared("parameters")
        for name in ("transformed parameters", "model"):
            draft.blocks[name] = mapped(draft.blocks[name], self._apart)
        found = [self._by_its_densities(term) for term in self._read()]
        self.scored = {own.carried.outcome for own in found if own and own.carried}
        self._certain = list(filter(None, found))
        pairs = zip(found, self._read(), strict=True)
        self.all = [self._settled(own or self._by_its_place(term)) for own, term in pairs]

    def of(self, *roles: Role) -> list[Term]:
        return [term for term in self.all if term.role in roles]

    def densities(self, node: Node) -> list[Density]:
        """Each call of a density that goes into an expression."""
        return [own for call in self.sources.behind(node) if (own := self.as_density(call))]

    def as_density(self, call: Node) -> Density | None:
        family, suffix = functions.family(call.text)
        if call.kind != "call" or suffix in ("", "rng", "cdf") or not call.parts:
            return None
        is_own = bool(self.inliner.own_density(family)) or family not in _ALL
        density = Density(family, suffix, call.parts[0], call.parts[1:], is_own)
        return density if is_own else without_glm(density)

    def inputs_of(self, *nodes: Node) -> set[str]:
        """The variables that expressions rest on, with the fitted data under their own names."""
        return {name.removeprefix(FITTED) for name in self.sources.rests_on(*nodes)}

    def containers_behind(self, node: Node) -> set[str]:
        """The data with rows whose values go into an expression."""
        names = {name.removeprefix(FITTED) for name in self.sources.names_behind(node)}
        return set(filter(self.outcomes.is_container, names & self.draft.fixed))

    def observes(self, density: Density) -> bool:
        variate = density.variate
        if self.outcomes.has_parameters(variate):
            return bool(self.outcomes.carried_by(variate))
        return bool(self.sources.names_behind(variate) & self.draft.fixed)

    # Reading

    def _apart(self, statement: Node) -> list[Node]:
        """One density to a statement, unless something else is added to an observation's."""
        if statement.kind != "increment" or statement.text != "target":
            return [statement]
        parts = summands(statement.parts[0])
        if len(parts) == 1 or any(self.draft.types.of(own) != SCALAR for _, own in parts):
            return [statement]
        densities = [self.as_density(self._weighted(own)[1]) for _, own in parts]
        is_apart = [
            not self.outcomes.has_parameters(part) or bool(own and not is_negative)
            for (is_negative, part), own in zip(parts, densities, strict=True)
        ]
        if not all(is_apart):
            is_apart = [bool(own and self._is_of_parameters(own)) for own in densities]
        rest = [part for part, own in zip(parts, is_apart, strict=True) if not own]
        groups = [[part] for part, own in zip(parts, is_apart, strict=True) if own]
        return [increment(sum_of(own), statement) for own in [*groups, rest] if own]

    def _weighted(self, value: Node) -> tuple[Node, Node]:
        """The data that multiply an expression with densities in it, and that expression."""
        factors = factors_of(value, lambda own: not self.outcomes.has_parameters(own))
        moving = [own for _, own in factors if self.outcomes.has_parameters(own)]
        if len(factors) == 1 or len(moving) > 1 or not moving or not self.densities(moving[0]):
            return EMPTY, value
        signs = " ".join("/" if divides else "*" for divides, own in factors if own != moving[0])
        others = (own for _, own in factors if own != moving[0])
        weight = Node("operation", signs, (Node("real", "1.0"), *others))
        is_scalar = self.draft.types.of(weight) == SCALAR and (True, moving[0]) not in factors
        return (weight, moving[0]) if is_scalar else (EMPTY, value)

    def _read(self) -> Iterator[Term]:
        for outermost in self.draft.sampled:
            for statement, around in leaves(outermost):
                if statement.kind == "tilde":
                    variate, call, truncation = statement.parts
                    suffix = "lpmf" if call.text in functions.DISCRETE else "lpdf"
                    name = self.inliner.own_density(call.text) or f"{call.text}_{suffix}"
                    value = call._replace(text=name, parts=(variate, *call.parts))
                    density = self.as_density(value)
                    if density and truncation:
                        density = density._replace(limits=truncation.parts)
                    yield Term(statement, around, value, EMPTY, density)
                elif statement.kind == "increment" and statement.text == "target":
                    weight, value = self._weighted(statement.parts[0])
                    yield Term(statement, around, value, weight, self.as_density(value))

    def hidden(self) -> list[Node]:
        """The statements that add terms through a function that could not be written out."""
        found = (own for outermost in self.draft.sampled for own, _ in leaves(outermost))
        return [own for own in found if adds_to_density(own)]

    # Roles

    def _is_of_parameters(self, density: Density) -> bool:
        """Not so for (y - mu) / sigma, nor for normal_lcdf(a + b * x[n] | 0, 1)."""
        variate = density.variate
        if not self.outcomes.has_parameters(variate) or self.outcomes.carried_by(variate):
            return False
        if density.tail:
            return not self.containers_behind(variate)
        inside = map(self.outcomes.carried_by, self.sources.behind(variate))
        return not any(own and own.is_shifted and self._is_outcome(own) for own in inside)

    def _is_outcome(self, carried: Carried) -> bool:
        return not self._has_sizes_of_parameters(carried.outcome)

    def _by_its_densities(self, term: Term) -> Term | None:
        if not self.outcomes.has_parameters(term.value, *term.context):
            return term._replace(role=Role.CONSTANT)
        densities = self.densities(term.value)
        observed = [own for own in densities if self.observes(own) and not own.tail]
        priors = [own for own in densities if self._is_of_parameters(own)]
        if observed and priors:
            return term
        if observed:
            carried = self.outcomes.carried_by(observed[0].variate)
            return term._replace(role=Role.LIKELIHOOD, carried=carried)
        if priors and term.statement.start not in self.inliner.observing:
            arguments = (argument for own in priors for argument in own.arguments)
            is_lower = self.outcomes.has_parameters(*arguments)
            return term._replace(role=Role.POPULATION if is_lower else Role.PRIOR)
        return None

    def _by_its_place(self, term: Term) -> Term:
        """For a tail, a density of a constant, or a term that is written out."""
        densities = self.densities(term.value)
        if any(self._normalises_prior(own) for own in densities):
            return term._replace(role=Role.POPULATION)
        is_likelihood = self._is_likelihood(term, densities)
        if is_likelihood is None:
            return term
        if is_likelihood:
            return term._replace(role=Role.LIKELIHOOD)
        return term._replace(role=Role.POPULATION if densities else Role.PRIOR)

    def _is_likelihood(self, term: Term, densities: list[Density]) -> bool | None:
        inputs = self.inputs_of(term.value, *term.context, term.weight)
        observed = [own for own in self._certain if own.role == Role.LIKELIHOOD]
        if term.statement.start in self.inliner.observing or inputs & self.scored:
            return True
        is_conditioned = any(map(self._rests_on_rows, conditions_of(term.around)))
        counters = {loop.parts[0].text for loop in term.loops}
        if any(counters & {loop.parts[0].text for loop in own.loops} for own in observed):
            return bool(densities) or is_conditioned or not self._picks_parameter(term, counters)
        if densities:
            return self._observes_constant(term, densities, observed)
        values = self.containers_behind(term.value)
        is_structure = all(map(self._has_sizes_of_parameters, values))
        if self._rests_on_rows(term.value) and not is_conditioned:
            if observed and is_structure:  # as the neighbours of a spatial prior are
                return False
            is_vector = self.draft.types.of(summed(term.value)) not in (None, SCALAR)
            return True if term.loops or (is_vector and not observed) else None
        counts = inputs & self.draft.fixed - self._sizes_of_parameters()
        has_counts = any(self.draft.types.bases.is_integer(Node("name", own)) for own in counts)
        if is_conditioned or (has_counts and term.loops):
            return True
        return None if has_counts and counts & names_in(term.value) else False

    def _observes_constant(
        self, term: Term, densities: list[Density], observed: list[Term]
    ) -> bool | None:
        first = densities[0]
        if term.density and first.tail:
            is_alike = any(own.density and own.density.family == first.family for own in observed)
            if is_alike or self.containers_behind(first.variate):
                return True
        if any(own.tail and self.containers_behind(own.variate) for own in densities):
            return True
        if term.loops and first.is_discrete:  # as in 1 ~ bernoulli(p[n])
            return True
        is_zero = first.variate.kind in ("int", "real") and float(first.variate.text) == 0
        is_constraint = is_zero and not first.is_discrete and not first.tail
        return False if is_constraint and not self.containers_behind(term.value) else None

    def _settled(self, term: Term) -> Term:
        """A standard normal that is later scaled is the population of its effects."""
        if term.role != Role.PRIOR or not term.density:
            return term
        names = self.sources.names_behind(term.density.variate) & self.parameters
        numbers = [code(own) for own in term.density.arguments[-2:]]
        is_standard = term.density.family == "std_normal" or numbers == ["0", "1"]
        if is_standard and any(self._is_scaled(name) for name in names):
            return term._replace(role=Role.POPULATION)
        return term

    def _is_scaled(self, name: str) -> bool:
        """Whether a product, or a function of the user's, takes it with other parameters."""
        nodes = (own for statement in self.draft.sampled for own in statement.walk())
        for node in nodes if self.outcomes.is_container(name) else ():
            is_own = node.kind == "call" and node.text in self.draft.types.own_functions
            factors = (
                node.parts if is_own else [own for _, own in factors_of(node, lambda _: False)]
            )
            others = [own for own in factors if name not in names_in(own)]
            is_bare = any(own.kind != "operation" for own in factors if own not in others)
            if is_bare and self.outcomes.has_parameters(*others):
                return True
        return False

    def _normalises_prior(self, tail: Density) -> bool:
        priors = (own.density for own in self._certain if own.role != Role.LIKELIHOOD)
        return bool(tail.tail) and any(own and _spelling(own) == _spelling(tail) for own in priors)

    def _picks_parameter(self, term: Term, counters: set[str]) -> bool:
        return any(
            self.outcomes.has_parameters(own.parts[0]) and names_in(*own.parts[1:]) & counters
            for own in term.value.find("index")
        )

    def _rests_on_rows(self, node: Node) -> bool:
        return any(map(self.outcomes.is_container, self.inputs_of(node) & self.draft.fixed))

    def _sizes_of_parameters(self) -> set[str]:
        sizes = (size for name in self.parameters for size in self.draft.types.sizes(name))
        return self.sources.rests_on(*sizes)

    def _has_sizes_of_parameters(self, name: str) -> bool:
        sizes = self.draft.types.sizes(name)
        return names_in(*sizes) <= self._sizes_of_parameters()


def summed(value: Node) -> Node:
    return value.parts[0] if value.kind == "call" and value.text == "sum" else value


def _spelling(density: Density) -> Sequence[str]:
    return [density.family, *map(code, density.arguments)]
