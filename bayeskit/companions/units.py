"""Group the statements of the likelihood into those that make one observation together."""

from collections.abc import Callable
from typing import NamedTuple

from bayeskit.companions.description import Role
from bayeskit.companions.editing import conditions_of
from bayeskit.companions.outcomes import Carried
from bayeskit.companions.terms import Form, Term, Terms, summed
from bayeskit.language import functions
from bayeskit.language.tree import EMPTY, Node
from bayeskit.language.types import ROW, SCALAR, VECTOR
from bayeskit.language.unparse import code
from bayeskit.rewrites.statements import block, bodies, names_in, set_in, written

_NORMALS = ("multi_normal", "multi_normal_cholesky", "multi_normal_prec")
_MATRIX_VARIATES = ("wishart", "lkj", "multi_gp", "gaussian_dlm")


class Unit(NamedTuple):
    """One term, or all the terms of a `loop`. `variate` is what they observe, if that is known."""

    form: Form
    terms: tuple[Term, ...]
    variate: Node = EMPTY
    carried: Carried | None = None
    loop: Node = EMPTY

    @property
    def first(self) -> Term:
        return self.terms[0]


def find_units(terms: Terms) -> list[Unit]:
    return _Finder(terms).units()


def with_loops(
    statement: Node, units: list[Unit], change: Callable[[Unit, Node], list[Node]]
) -> Node:
    """`change` gives the new body of each loop that is a unit, from its present one."""
    for unit in units:
        if unit.loop and statement.parts[:1] == unit.loop.parts[:1]:
            *head, body = statement.parts
            return statement._replace(parts=(*head, block(change(unit, body))))
    parts = list(statement.parts)
    for place in bodies(statement):
        parts[place] = with_loops(parts[place], units, change)
    return statement._replace(parts=tuple(parts))


class _Finder:
    def __init__(self, terms: Terms) -> None:
        self._terms, self._types, self._outcomes = terms, terms.draft.types, terms.outcomes
        self._observed = terms.of(Role.LIKELIHOOD)

    def units(self) -> list[Unit]:
        alone = {term: self._alone(term) for term in self._observed}
        loops = [self._loop_of(term) for term, unit in alone.items() if not unit]
        units: dict[Node, Unit] = {}
        for term, unit in alone.items():
            loop = next((own for own in term.loops if own in loops), None)
            if loop is None:
                units[term.statement] = unit or Unit(Form.JOINT, (term,), carried=term.carried)
            elif loop not in units:
                units[loop] = self._of_loop(loop)
        return list(units.values())

    def _alone(self, term: Term) -> Unit | None:
        """None if it is only part of an observation, or of several."""
        density = term.density
        if self._outcomes.has_parameters(*conditions_of(term.around)):
            return None
        if not density:
            return self._written_out(term)
        if density.tail and (sibling := self._sibling(term)):
            return Unit(Form.ENTRIES, (term,), density.variate, sibling.carried)
        if not self._terms.observes(density) and (term.loops or not density.tail):
            return None
        carried, kind = self._outcomes.carried_by(density.variate), self._types.of(density.variate)
        if density.tail and carried and not self._outcomes.is_container(carried.outcome):
            carried = None  # one limit for many observations
        if not carried and self._terms.inputs_of(density.variate) & self._terms.scored:
            return None  # as in (y[n] == 0) ~ bernoulli(p)
        unit = Unit(Form.ENTRIES, (term,), density.variate, carried)
        if density.is_own:
            return unit if kind == SCALAR else None
        if density.family not in functions.MULTIVARIATE:
            return unit
        if not kind or any(word in density.family for word in _MATRIX_VARIATES):
            return None
        if kind.rank == 2 or term.loops:
            return unit._replace(form=Form.ROWS)
        return unit._replace(form=Form.CONDITIONALS) if density.family in _NORMALS else None

    def _written_out(self, term: Term) -> Unit | None:
        value = summed(term.value)
        is_vector = self._types.of(value) in (VECTOR, ROW) or self._types.of(value) == (1, "scalar")
        has_rest = any(not own.density for own in self._terms.of(Role.PRIOR))
        if term.loops or not is_vector or has_rest or self._terms.densities(value):
            return None
        names = (own for own in self._terms.sources.behind(value) if own.kind == "name")
        for name in names:
            kind = self._types.of(name)
            if name.text in self._terms.draft.fixed and kind and kind.rank == 1:
                return Unit(Form.VECTOR, (term,), name, self._outcomes.carried_by(name))
        return None

    def _sibling(self, tail: Term) -> Term | None:
        """The density that the same pass of a loop gives an observation that is not censored."""
        for term in self._observed:
            is_beside = bool(tail.loops) and term.loops[-1:] == tail.loops[-1:]
            if is_beside and term.density and term.carried and not term.density.tail:
                is_single = self._types.of(term.density.variate) == SCALAR
                if is_single and not names_in(term.carried.cells) & written(tail.loops[-1]):
                    return term
        return None

    def _loop_of(self, term: Term) -> Node | None:
        anchored = (loop for loop in reversed(term.loops) if self._anchor(loop, term))
        loop = next(anchored, term.loops[0] if term.loops else None)
        if loop is None or any(own.text == "break" for own in loop.find("jump")):
            return None
        return None if self._is_filtered(term, loop) else loop

    def _is_filtered(self, term: Term, loop: Node) -> bool:
        """As in a forward algorithm, where each pass takes up the probabilities of the last."""
        sources = self._terms.sources
        declared = {own.parts[0].text for own in loop.find("variable")}
        for name in sources.names_behind(term.value) & written(loop) - declared:
            values = [value for *_, value in sources.assignments[name]]
            is_carried = any(name in sources.names_behind(value) for value in values)
            if is_carried and self._terms.densities(Node("name", name)):
                return True
        return False

    def _anchor(self, loop: Node, term: Term) -> Node:
        """The entry or the row of an outcome that each pass of the loop is about."""
        inside = [own for own in self._observed if loop in own.loops]
        variates = [
            density.variate
            for own in (term, *inside)
            for density in self._terms.densities(own.value)
            if self._terms.observes(density) and not density.tail
        ]
        if not variates and not self._terms.scored:
            nodes = (*conditions_of(term.around), *self._terms.sources.behind(term.value))
            picked = [own for node in nodes for own in node.find("index")]
            variates = sorted(picked, key=lambda own: not self._types.bases.is_integer(own))
        counter, unknown = loop.parts[0].text, set_in(loop) - {loop.parts[0].text}
        for variate in map(self._without_alias, variates):
            while variate.kind == "index" and names_in(variate) & unknown:
                container, *indices = variate.parts
                variate = variate._replace(parts=(container, *indices[:-1]))
                variate = variate if indices[1:] else container
            carried = self._outcomes.carried_by(variate)
            is_usable = counter in names_in(variate) and not names_in(variate) & unknown
            if is_usable and carried and not carried.is_partial and self._types.of(variate):
                return variate
        return self._row_of_outcome(loop, term)

    def _without_alias(self, variate: Node) -> Node:
        settings = self._terms.sources.assignments[variate.text] if variate.kind == "name" else []
        return settings[0][2] if len(settings) == 1 else variate

    def _row_of_outcome(self, loop: Node, term: Term) -> Node:
        for name in sorted(self._terms.sources.rests_on(term.value) & self._terms.scored):
            sizes = self._types.sizes(name)
            if sizes and code(loop.parts[1]) == f"1 : {code(sizes[0])}":
                return Node("index", "", (Node("name", name), loop.parts[0]))
        return EMPTY

    def _of_loop(self, loop: Node) -> Unit:
        inside = [own for own in self._observed if loop in own.loops]
        loose = next(own for own in inside if not self._alone(own))
        variate = self._anchor(loop, loose)
        carried = self._outcomes.carried_by(variate) if variate else None
        constants = [own for own in self._terms.of(Role.CONSTANT) if loop in own.loops]
        if carried and carried.is_transformed:  # the user's Jacobian would count twice
            constants = []
        return Unit(Form.LOOP, (*inside, *constants), variate, carried, loop)
