"""Stan code that draws the entries of a parameter that are NaN, from that parameter's prior."""

from graphlib import CycleError, TopologicalSorter

from bayeskit.companions.description import Fault, Role
from bayeskit.companions.entries import Density, Entries
from bayeskit.companions.families import Generator
from bayeskit.companions.scoring import by_row, vector_draws
from bayeskit.companions.terms import Term, Terms
from bayeskit.language import functions
from bayeskit.language.flow import assigned
from bayeskit.language.tree import Node
from bayeskit.language.types import ARRAY, FROM_VECTOR, MATRIX, ROW, SCALAR
from bayeskit.language.unparse import code, operand, text_of
from bayeskit.rewrites.statements import in_place_of, mapped, names_in

_FREE_TYPES = ("real", "vector", "row_vector", "matrix")


class NewEffects:
    """`text` draws for each parameter that has one of `sizes`, except those in `not_drawn`."""

    def __init__(self, terms: Terms, sizes: set[str]) -> None:
        self._terms, self._draft, self._types = terms, terms.draft, terms.draft.types
        self.functions: set[str] = set()
        self.not_drawn: dict[str, Fault] = {}
        codes: dict[str, str] = {}
        needs: dict[str, set[str]] = {}
        for declaration in self._draft.blocks["parameters"]:
            name = declaration.parts[1].parts[0].text
            if not names_in(*self._types.sizes(name)) & sizes:
                continue
            priors = self._priors_of(name)
            drawn = [self._drawing(name, term) for term in priors]
            if drawn and all(drawn):
                codes[name] = " ".join(drawn)
                needs[name] = terms.sources.rests_on(*(term.value for term in priors)) - {name}
            else:
                self.not_drawn[name] = Fault(
                    priors[drawn.index("")].statement.start if drawn else declaration.start,
                    f"Nothing says how to draw a new entry of {name}. Give each entry a prior of "
                    f"its own from one of Stan's distributions, as in {name} ~ normal(mu, tau).",
                )
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError:
            order = list(codes)
        self.text = " ".join(codes[name] for name in order if name in codes)

    def _priors_of(self, name: str) -> list[Term]:
        def subject(term: Term) -> Node:
            return term.density.variate if term.density else term.value

        priors = self._terms.of(Role.PRIOR, Role.POPULATION)
        found = [own for own in priors if name in self._terms.sources.names_behind(subject(own))]
        constraints = (own for own in priors if own.density and not names_in(own.density.variate))
        return found + [own for own in constraints if name in names_in(own.value)]

    def _drawing(self, name: str, term: Term) -> str:
        density = term.density
        if not density or density.tail or density.is_own or term.weight:
            return ""
        is_flattened = density.variate.text in ("to_vector", "to_row_vector", "to_array_1d")
        place = density.variate.parts[0] if is_flattened else density.variate
        kind = self._types.kinds[name]
        element = kind.parts[-1] if kind.kind == "array_type" else kind
        is_free = element.text in _FREE_TYPES or (element.text, density.family) == (
            "simplex",
            "dirichlet",
        )
        if assigned(place) != [name] or not is_free:
            return ""
        limits = {own.text: own.parts[0] for own in kind.find("limit")}
        bounds = [limits.get("lower"), limits.get("upper")]
        if density.family in functions.MULTIVARIATE:
            text = "" if any(bounds) or is_flattened else self._vectors(density)
        else:
            text = self._entries(density, place, bounds)
        if not text:
            return ""
        new = self._draft.parsed(text, term.statement.start)
        others = {own.statement for own in self._terms.all} - {term.statement}
        statements = mapped(self._draft.sampled, lambda own: [] if own in others else [own])
        return f"{{ {text_of(in_place_of(term.statement, new, statements))} }}"

    def _entries(self, density: Density, place: Node, bounds: list[Node | None]) -> str:
        entries, kind = Entries(density, self._types), self._types.of(place)
        if any(own and self._types.of(own) != SCALAR for own in bounds):
            return ""
        # A bound with no T[] truncates the prior all the same.
        limits = []
        for bound, limit, tighter in zip(bounds, entries.limits, ("fmax", "fmin"), strict=True):
            both = f"{tighter}({code(bound)}, {limit})" if bound and limit else ""
            limits.append(both or limit or (operand(bound) if bound else ""))
        generator = Generator(entries.family, entries.arguments, limits)
        if kind == MATRIX:
            back = f"to_matrix(bkc_y, rows({code(place)}), cols({code(place)}))"
        elif kind == SCALAR:
            back = "bkc_y"
        elif kind in FROM_VECTOR:
            back = f"{FROM_VECTOR[kind]}(bkc_y)"
        else:
            return ""
        self.functions.add(generator.function)
        return (
            generator.draw
            and f"""{{ int bkc_n = {entries.count}; {entries.opening}
            for (bkc_i in 1 : bkc_n)
              if (is_nan({entries.variate})) {entries.variate} = {generator.draw};
            {code(place)} = {back}; }}"""
        )

    def _vectors(self, density: Density) -> str:
        loop, row, arguments = by_row(density, self._types)
        variate, kind = code(density.variate) + row, self._types.of(density.variate)
        draw, _ = vector_draws(density.family, arguments, variate)
        if not draw or not kind or kind == ARRAY:
            return ""
        turn = "'" if kind.element == ROW.element else ""
        return f"{loop} if (is_nan({variate}[1])) {variate} = {draw}{turn};"
