"""The companion that scores, replicates and predicts each observation."""

from bayeskit.companions import harness
from bayeskit.companions.description import FITTED, Companion, Fault, Mode, Role, Statement
from bayeskit.companions.editing import Sources, conditions_of, name_of, prefixed, spelt
from bayeskit.companions.entries import Density, each_entry
from bayeskit.companions.mixtures import LoopCode
from bayeskit.companions.new_effects import NewEffects
from bayeskit.companions.reading import Reading
from bayeskit.companions.scoring import StatementCode, added_to, with_stable_tails
from bayeskit.companions.terms import Form, Term
from bayeskit.companions.units import Unit, with_loops
from bayeskit.language.flow import Flow
from bayeskit.language.program import LOG_DENSITIES, Program
from bayeskit.language.rows import Rows
from bayeskit.language.tree import Node
from bayeskit.language.types import SCALAR
from bayeskit.language.unparse import code, operand, text_of
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import block, mapped, names_in, needed_for, written

_NOW = "bkc_now_"  # of an outcome while it is being simulated, and of what rests on it
_JOINT = (
    "This statement gives one density to many observations, and it cannot be taken apart. Set "
    "log_lik in generated quantities, with an entry for each part of the data that can be left out."
)
_RECURSIVE = (
    "Each observation here rests on earlier ones in a way that cannot be simulated in turn. Draw "
    "the outcome in generated quantities, named after it with _rep added."
)


def write_checks(program: Program, *, is_lean: bool = False) -> Companion:
    """A lean one leaves out the program's own generated quantities, and new effects."""
    return _Writer(program, is_lean).companion()


def write_generated(program: Program, names: list[str]) -> Companion:
    """The program's own generated quantities, for more rows than CmdStan can print in good time."""
    draft = Draft(program)
    body = harness.writing_generated(draft, names)
    parameters = harness.parameters_in(draft, body)
    source = harness.in_harness(draft, body, parameters, draft.blocks["transformed data"], "")
    return Companion(source, tuple(parameters), dict.fromkeys(names, frozenset()))


class _Writer:
    def __init__(self, program: Program, is_lean: bool) -> None:
        self._program, self._is_lean = program, is_lean
        self._reading = Reading(program, is_frozen=True)
        self._terms, self._draft = self._reading.terms, self._reading.draft
        self._units, self._data = self._reading.units, self._draft.declared("data")
        self._outcomes = {unit.carried.outcome for unit in self._units if unit.carried}
        self._results = {"bkc_row", "bkc_t", *(f"bkc_state_{name}" for name in self._outcomes)}
        self._codes: list[StatementCode | LoopCode] = [
            LoopCode(self._terms, unit, number)
            if unit.form == Form.LOOP
            else StatementCode(self._terms, unit, number, is_recursive=self._is_recursive(unit))
            for number, unit in enumerate(self._units, 1)
        ]

    def companion(self) -> Companion:
        draft, reading = self._draft, self._reading
        statements = tuple(map(self._described, self._units, self._codes))
        generated = {} if self._is_lean else self._generated()
        effects = NewEffects(self._terms, set() if self._is_lean else self._sizes_of_groups())
        before = self._transformed_data()
        body, own = self._scoring(), harness.writing_generated(draft, list(generated))
        drawing = draft.parsed(effects.text, 0)
        parameters = harness.parameters_in(draft, [*body, *own, *drawing])
        drawing += draft.parsed(harness.writing_parameters(draft, parameters), 0)
        branches = (
            *(self._is(Mode.NEW_EFFECTS), block(drawing)),
            *(self._is(Mode.GENERATED), block(own), block(body)),
        )
        whole = [Node("if", "if", branches)]
        sizes = (size for name in parameters for size in draft.types.sizes(name))
        wanted = names_in(*whole, *sizes) | written(*filter(harness.is_random, before))
        used = names_in(*needed_for(wanted, harness.as_locals(before))) | wanted
        copies = [prefixed(own, FITTED, self._data) for own in draft.blocks["data"]]
        copies = needed_for(used, copies)
        priors = [term.value for term in self._terms.of(Role.PRIOR, Role.POPULATION)]
        unclear, leak, imputed = reading.unclear(), reading.leak(), reading.imputed()
        draft.blocks["data"] += copies
        functions = effects.functions.union(*(own.functions for own in self._codes))
        source = harness.in_harness(draft, whole, parameters, before, "".join(sorted(functions)))
        fitted = tuple(name_of(own).removeprefix(FITTED) for own in copies)
        return Companion(
            source,
            tuple(parameters),
            generated,
            fitted,
            statements,
            unclear,
            leak,
            imputed,
            frozenset(fitted) & self._outcomes,
            frozenset(self._terms.sources.rests_on(*priors) & self._data),
            tuple(effects.not_drawn.items()),
        )

    def _is(self, mode: Mode) -> Node:
        return Node("operation", "==", (Node("name", "bkc_mode"), Node("int", f"{mode}")))

    # What each unit is

    def _distribution(self, unit: Unit) -> list[Node]:
        """The expressions that the distribution of an observation rests on."""
        nodes = []
        for term in unit.terms:
            if term.density and unit.form != Form.LOOP:
                nodes += [*term.density.arguments, *term.density.limits]
            else:
                nodes += [term.value, term.weight, *conditions_of(term.around)]
        if unit.carried and unit.carried.is_shifted:
            nodes.append(unit.variate)
        return nodes

    def _densities(self, unit: Unit) -> list[Density]:
        if unit.form != Form.LOOP:
            return [unit.first.density] if unit.first.density else []
        behind = (own for term in unit.terms for own in self._terms.densities(term.value))
        return list(filter(self._terms.observes, behind))

    def _is_recursive(self, unit: Unit) -> bool:
        carried, sources = unit.carried, self._terms.sources
        if not carried or (unit.form == Form.LOOP and self._draft.types.of(unit.variate) != SCALAR):
            return False
        nodes = [argument for own in self._densities(unit) for argument in own.arguments]
        if carried.is_shifted:
            behind = sources.behind(unit.variate)
            sums = (own for own in behind if own.kind == "operation" and own.text[0] in "+-")
            parts = (part for own in sums for part in own.parts[1:])
            nodes += [own for own in parts if self._terms.outcomes.has_parameters(own)]
        return carried.outcome in sources.rests_on(*nodes)

    def _choosing(self, unit: Unit) -> list[Node]:
        """The conditions that choose between distributions, and not whether a row is observed."""
        others = [own.first for own in self._units if own is not unit and own.first.density]
        rivals = [own for own in others if own.density and not own.density.tail]
        shared = [node for node in unit.first.around if any(node in own.around for own in rivals)]
        is_censored = bool(unit.first.density and unit.first.density.tail)
        conditions = conditions_of(unit.first.around)
        on_outcomes = [own for own in conditions if self._terms.inputs_of(own) & self._outcomes]
        return [] if is_censored else [*conditions_of(shared), *on_outcomes]

    def _described(self, unit: Unit, written_code: StatementCode | LoopCode) -> Statement:
        density, carried = next(iter(self._densities(unit)), None), unit.carried
        position, is_recursive = unit.first.statement.start, self._is_recursive(unit)
        outcome = carried.outcome if carried else ""
        inputs = self._terms.sources.rests_on(*self._distribution(unit), *self._choosing(unit))
        sizes = self._draft.types.sizes(outcome) if outcome else ()
        no_scores = Fault(position, _JOINT) if unit.form == Form.JOINT else None
        no_draws = written_code.no_draws
        is_mixed = bool(carried and carried.is_transformed and (carried.is_shifted or is_recursive))
        is_mixed |= bool(carried and carried.is_shifted and outcome not in self._data)
        if is_mixed or (is_recursive and unit.form != Form.ENTRIES):
            no_draws = Fault(position, _RECURSIVE)
        if carried and is_mixed and carried.is_shifted and is_recursive:
            no_scores = Fault(position, _JOINT)
        is_plain = carried and not carried.is_transformed
        return Statement(
            position=position,
            outcome=outcome,
            variate=outcome if is_plain else _without_indices(unit.variate),
            sizes=tuple(code(size).replace(" ", "") for size in sizes),
            size_nodes=sizes,
            family=density.family if density else "",
            tail=density.tail if density and unit.form != Form.LOOP else "",
            is_continuous=bool(density and not density.is_discrete),
            is_transformed=bool(carried and carried.is_transformed),
            is_shifted=bool(carried and carried.is_shifted),
            is_recursive=is_recursive,
            is_mixture=unit.form == Form.LOOP,
            is_conditional=unit.form == Form.CONDITIONALS,
            has_mean=written_code.has_mean,
            inputs=frozenset(inputs & self._data - {outcome}),
            given=frozenset(inputs & self._outcomes - {outcome}),
            also_of=frozenset(self._terms.inputs_of(unit.variate) & self._outcomes - {outcome}),
            no_scores=no_scores,
            no_draws=no_draws,
        )

    # The program

    def _transformed_data(self) -> list[Node]:
        outcomes, blocks = self._terms.outcomes, self._draft.blocks
        given = [own for own in blocks["data"] if name_of(own) in self._outcomes]
        shadows = [new for own in given for new in outcomes.shadow_of(own)]
        own = outcomes.shadowed(blocks["transformed data"], self._outcomes)
        return [*self._reading.fitted_copy, *shadows, *own]

    def _scoring(self) -> list[Node]:
        draft, types = self._draft, self._draft.types
        by_statement: dict[Node, str] = {}
        for unit, own in zip(self._units, self._codes, strict=True):
            for term in unit.terms:
                by_statement[term.statement] = (
                    own.adding(term) if isinstance(own, LoopCode) else own.text
                )
        for term in self._terms.all:
            by_statement.setdefault(term.statement, self._adding_prior(term))

        def replacement(statement: Node) -> list[Node]:
            if statement not in by_statement:
                return [statement]
            new = draft.parsed(by_statement[statement], statement.start)
            return [with_stable_tails(own, types) for own in new]

        statements = self._terms.outcomes.shadowed(draft.sampled, self._outcomes)
        statements = mapped(statements, replacement)
        statements = [with_loops(own, self._units, self._around) for own in statements]
        statements = needed_for(self._results, harness.as_locals(statements))
        return self._simulating(statements)

    def _adding_prior(self, term: Term) -> str:
        if term.role == Role.CONSTANT:
            return ""
        total = harness.PRIOR_TOTAL if term.role == Role.PRIOR else harness.POPULATION_TOTAL
        adding = added_to("bkc_added", term, self._draft.types)
        weight = term.weight_text
        return f"""if (bkc_mode == {Mode.AS_WRITTEN}) {{
            real bkc_added = 0; {adding} {total} += {weight} * bkc_added; }}"""

    def _around(self, unit: Unit, body: Node) -> list[Node]:
        own = self._codes[self._units.index(unit)]
        assert isinstance(own, LoopCode)
        around = self._draft.parsed(own.around("bkc_body();"), unit.first.statement.start)
        return harness.filled(around, [body])

    def _simulating(self, statements: list[Node]) -> list[Node]:
        """If an outcome rests on its own past, run all again for each term, on the draws so far."""
        draft, opening, reading = self._draft, "", ""
        carried = [(own.carried, self._is_recursive(own)) for own in self._units if own.carried]
        recursive = {own.outcome for own, is_so in carried if is_so and not own.is_transformed}
        for name in sorted(recursive | {own.outcome for own, _ in carried if own.is_shifted}):
            sizes, state = draft.types.sizes(name), f"bkc_state_{name}"
            length = " * ".join(map(operand, sizes)) or "1"
            keeping = each_entry(spelt(name), sizes, f"bkc_at += 1; {state}[bkc_at] = {{}};")
            opening += f"vector[{length}] {state}; {{ int bkc_at = 0; {keeping} }}"
            if name in recursive:
                is_whole = draft.types.bases.is_integer(Node("name", name))
                value = f"to_int({state}[bkc_at])" if is_whole else f"{state}[bkc_at]"
                [declared] = harness.as_locals(
                    draft.parsed(f"{code(draft.types.kinds[name])} {_NOW}{name};", 0)
                )
                setting = each_entry(_NOW + name, sizes, f"bkc_at += 1; {{}} = {value};")
                reading += f"{text_of([declared])} {{ int bkc_at = 0; {setting} }}"
        if not recursive:
            return [*draft.parsed(opening, 0), *statements]
        later = draft.declared("transformed data") - recursive
        moving = {
            own for own in later if self._terms.sources.rests_on(Node("name", own)) & recursive
        }
        again = mapped(
            harness.as_locals(draft.blocks["transformed data"]),
            lambda own: [] if written(own) & (draft.fixed - moving) else [own],
        )
        inner = [prefixed(own, _NOW, moving | recursive) for own in (*again, *statements)]
        text = f"""{opening}
            for (bkc_step in 1 : (bkc_in_turn ? bkc_to : 1)) {{
              if (bkc_in_turn) {{ bkc_first = bkc_step; bkc_last = bkc_step; }}
              bkc_t = 0; {reading} bkc_body(); }}"""
        return harness.filled(draft.parsed(text, 0), needed_for(self._results, inner))

    def _sizes_of_groups(self) -> set[str]:
        picked = {own.indexes for own in self._program.data.values() if own.indexes}
        return picked | self._reading.row_sizes

    def _generated(self) -> dict[str, frozenset[str]]:
        """The program's own vectors in which each row rests on that row alone."""
        draft, found = self._draft, {}
        sections = [Node("section", name, tuple(own)) for name, own in draft.blocks.items()]
        flow = Flow(self._program.source, Node("program", "", tuple(sections)))
        sources = Sources(statement for own in sections[1:] for statement in own.parts)
        for name, variable in self._program.generated.items():
            [size, *others] = variable.dims or ("",)
            is_of_rows = size in self._reading.row_sizes and not others and not variable.members
            if is_of_rows and name not in LOG_DENSITIES and not Rows(flow, size).mixing_in([name]):
                found[name] = frozenset(sources.rests_on(Node("name", name)) & self._data)
        return found


def _without_indices(variate: Node) -> str:
    if variate.kind == "index":
        return _without_indices(variate.parts[0])
    if variate.kind == "call" and len(variate.parts) == 1:
        inner = _without_indices(variate.parts[0])
        return inner if variate.text.startswith("to_") else f"{variate.text}({inner})"
    return code(variate).replace(FITTED, "")
