"""A program's log density, taken apart for the companions."""

from bayeskit.companions.description import PREFIX, Fault, Role, UnreadableError
from bayeskit.companions.entries import Density
from bayeskit.companions.freezing import freeze
from bayeskit.companions.inlining import Inliner
from bayeskit.companions.terms import Terms
from bayeskit.companions.units import find_units
from bayeskit.language.program import Program
from bayeskit.language.tree import Node
from bayeskit.language.unparse import code
from bayeskit.rewrites.draft import Draft

_BOUNDS = ("lower", "upper")
_UNCLEAR = (
    "This could be part of the prior or of the likelihood. Write an observation as "
    "y ~ normal(mu, sigma), with the data alone on the left and any truncation as T[lower, upper]; "
    "or set log_lik, y_rep and the like yourself."
)
_IMPUTED = (
    "These look like censored observations that were made parameters, so their bound is data and "
    "no part of the prior. Add the probability of their tail instead, as in "
    "target += {}_lccdf(limit | ...)."
)


class Reading:
    """If `is_frozen`, summaries of the data are those of `fitted_copy`."""

    def __init__(self, program: Program, *, is_frozen: bool) -> None:
        _refuse_foreign(program)
        self.draft = Draft(program)
        inliner = Inliner(self.draft, program.source.tokens)
        inliner.run()
        outcomes = program.facts.outcomes
        self.row_sizes = {
            name
            for outcome in outcomes
            for size in program.data[outcome].sizes
            for name in size.names
        }
        self.fitted_copy = freeze(self.draft, self.row_sizes, outcomes) if is_frozen else []
        self.terms = Terms(self.draft, inliner, self.fitted_copy)
        for statement in self.terms.hidden():
            reason = (
                "This function adds terms, and returns from within a loop or is called within an "
                "expression. Call it in a statement of its own."
            )
            raise UnreadableError(Fault(statement.start, reason))
        self.units = find_units(self.terms)

    def unclear(self) -> Fault | None:
        unclear = self.terms.of(Role.UNCLEAR)
        return Fault(unclear[0].statement.start, _UNCLEAR) if unclear else None

    def imputed(self) -> Fault | None:
        """Censored values that are parameters: their bound was observed, but looks like a prior."""
        terms = self.terms

        def shared(density: Density) -> set[tuple[str, int, str]]:
            arguments = enumerate(density.arguments)
            moving = ((n, own) for n, own in arguments if terms.outcomes.has_parameters(own))
            return {(density.family, place, code(own)) for place, own in moving}

        observed = [own.density for own in terms.of(Role.LIKELIHOOD) if own.density]
        alike = set().union(*map(shared, observed))
        for term in terms.of(Role.POPULATION):
            if term.density and shared(term.density) & alike:
                names = terms.sources.names_behind(term.density.variate) & terms.parameters
                kinds = (self.draft.types.kinds[name] for name in names)
                limits = {(own.text, code(own.parts[0])) for k in kinds for own in k.find("limit")}
                if len(limits) == 1 and limits != {("lower", "0")} and min(limits)[0] in _BOUNDS:
                    return Fault(term.statement.start, _IMPUTED.format(term.density.family))
        return None

    def leak(self) -> Fault | None:
        """The first bound or prior that rests on an outcome."""
        places: list[tuple[Node, list[Node]]] = []
        for name in ("parameters", "transformed parameters"):
            for own in self.draft.blocks[name]:
                limits = own.find("limit") if own.kind == "declaration" else ()
                places.append((own, [o.parts[0] for o in limits if o.text in _BOUNDS]))
        for term in self.terms.of(Role.PRIOR, Role.POPULATION):
            densities = self.terms.densities(term.value)
            nodes = [argument for own in densities for argument in own.arguments] or [term.value]
            places.append(
                (term.statement, [*nodes, *(term.density.limits if term.density else ())])
            )
        for statement, nodes in places:
            if found := sorted(self.terms.inputs_of(*nodes) & self.terms.scored):
                return Fault(
                    statement.start,
                    f"This rests on the outcome {found[0]}, so the prior already holds what was "
                    "observed. Give it as a number, or as data of its own; or use kfold().",
                )
        return None


def _refuse_foreign(program: Program) -> None:
    for call in program.tree.find("call"):
        if call.text == "target":
            reason = "target() rests on all earlier terms. Keep what you need in a variable."
            raise UnreadableError(Fault(call.start, reason))
    for variable in program.parameters.values():
        if variable.base != "real":
            reason = f"{variable.name} is a {variable.base}. Declare its parts as real parameters."
            raise UnreadableError(Fault(variable.position, reason))
    for name in program.tree.find("name"):
        if name.text.startswith(PREFIX):
            raise UnreadableError(
                Fault(name.start, f"Names that begin with {PREFIX} are ours. Rename it.")
            )
