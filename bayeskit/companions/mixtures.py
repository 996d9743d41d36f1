"""The Stan code for a loop whose every pass is one observation: a mixture, a hurdle and the like.

To draw from it, no pattern of code is looked for. The pass is run again with one of its densities
taken as 1 and the others as 0, which gives that part's probability; and once with the outcome at 0,
if the program asks whether it is. Those probabilities must add up to 1, which is checked.
"""

from bayeskit.companions.description import Fault, Mode
from bayeskit.companions.editing import conditions_of, replaced
from bayeskit.companions.entries import Density, Entries
from bayeskit.companions.families import Generator
from bayeskit.companions.scoring import added_to, each_term, fingerprint
from bayeskit.companions.terms import Term, Terms
from bayeskit.companions.units import Unit
from bayeskit.language import functions
from bayeskit.language.tree import Node
from bayeskit.language.types import SCALAR
from bayeskit.language.unparse import code, operand, text_of
from bayeskit.rewrites.statements import leaves, mapped, names_in, written

_ABOUT_ZERO = {("==", "0"), ("!=", "0"), (">", "0"), ("<=", "0")}
_ABOUT_ZERO_COUNT = {(">=", "1"), ("<", "1")}
_GENERATING = f"bkc_mode >= {Mode.REPLICATE} && bkc_mode <= {Mode.MASS}"
_PROBING = """
if ({generating} && bkc_t + 1 >= bkc_first && bkc_t < bkc_last) {{
  int bkc_parts = 1;
  int bkc_probe = {first};
  while (bkc_probe <= bkc_parts) {{
    {kind} bkc_y = bkc_probe > 0;
    int bkc_part = 0;
    real bkc_weight = 0; real bkc_own = 0; real bkc_at_zero = 0;
    for (bkc_once in 1 : 1) {{ {body} }}
    if (bkc_probe) bkc_parts = bkc_part;
    real bkc_chance = exp(bkc_weight);
    if (bkc_mode == {replicate}) {{
      bkc_chance *= 1 - bkc_at_zero;
      bkc_mass += bkc_chance;
      if (uniform_rng(0, 1) * bkc_mass <= bkc_chance) bkc_result = bkc_own;
    }} else {{
      bkc_mass += bkc_chance * (1 - bkc_at_zero);
      bkc_result += bkc_chance * bkc_own;
    }}
    bkc_probe += 1;
  }}
}}"""
_PART = """
bkc_part += 1;
real {name} = bkc_probe == bkc_part ? 0 : -1e4;
if (bkc_probe == bkc_part) {{
  {opening}
  bkc_at_zero = {at_zero};
  if (bkc_mode == {replicate}) bkc_own = {draw};
  else if (bkc_mode == {expected}) bkc_own = {mean};
  else bkc_own = {fingerprint};
}}"""


class _NoDrawsError(Exception):
    pass


class LoopCode:
    """`around(body)` gives the new body of the loop, whose terms `adding` has replaced."""

    def __init__(self, terms: Terms, unit: Unit, number: int) -> None:
        self._terms, self._draft, self._unit, self._number = terms, terms.draft, unit, number
        self._variate, self._origin = code(unit.variate), unit.first.statement.start
        weights = {code(term.weight) for term in unit.terms}
        varying = names_in(unit.first.weight) & written(unit.loop)
        self._weight = weights.pop() if len(weights) == 1 and not varying else ""
        self._parts, self._has_zero = 0, False
        self.functions: set[str] = set()
        self.has_mean, self.no_draws = True, None
        try:
            self._probing = self._probes()
        except _NoDrawsError:
            self._probing, self.has_mean = "", False
            self.no_draws = Fault(
                self._origin,
                "Only a mixture of Stan's own univariate distributions, with or without extra "
                "zeros, can be drawn from. Draw the outcome in generated quantities, named after "
                "it with _rep added.",
            )

    def adding(self, term: Term) -> str:
        weight = operand(term.weight) if term.weight and not self._weight else "1"
        adding = added_to("bkc_added", term, self._draft.types)
        return f"{{ real bkc_added = 0; {adding} bkc_sum += {weight} * bkc_added; bkc_ran = 1; }}"

    def around(self, body: str) -> str:
        unit, weight = self._unit, f"({self._weight or 1})"
        count, value, cell = "1", "0", "0"
        if unit.carried and self._draft.types.of(unit.variate) == SCALAR:
            value, cell = self._variate, code(unit.carried.cells)
        elif unit.carried:
            count = f"num_elements({self._variate})"
            value, cell = (self._flat(own) for own in (unit.variate, unit.carried.cells))
        values = {
            Mode.SCORE: "bkc_i == 1 ? bkc_sum : 0",
            Mode.AS_WRITTEN: f"bkc_i == 1 ? {weight} * bkc_sum : 0",
            **dict.fromkeys((Mode.REPLICATE, Mode.EXPECTED, Mode.FINGERPRINT), "bkc_result"),
            Mode.MASS: "bkc_mass",
            Mode.VALUE: value,
            Mode.CELL: cell,
            Mode.WEIGHT: f"{weight} * bkc_ran",
            Mode.STATEMENT: f"(bkc_i == 1 ? 1 : -1) * {self._number}",
        }
        return f"""real bkc_sum = 0; int bkc_ran = 0; real bkc_mass = 0; real bkc_result = 0;
            {self._probing} for (bkc_once in 1 : 1) {{ {body} }} {each_term(count, "", values)}"""

    def _flat(self, node: Node) -> str:
        kind = self._draft.types.of(self._unit.variate)
        return f"{operand(node)}[bkc_i]" if kind and kind.rank == 1 else "0"

    # Draws

    def _probes(self) -> str:
        unit, types = self._unit, self._draft.types
        if not unit.carried or unit.carried.is_shifted or types.of(unit.variate) != SCALAR:
            raise _NoDrawsError
        own = {term.statement: term for term in unit.terms}

        def kept(statement: Node) -> list[Node]:
            if statement in own:
                return self._added(own[statement])
            return [] if statement.kind in ("tilde", "increment") else [statement]

        body = mapped([unit.loop.parts[-1]], kept)
        outer = written(*body) - {own.parts[0].text for own in unit.loop.find("variable")}
        has_counter = any(types.bases.is_integer(Node("name", name)) for name in outer)
        body = [self._with_tests_replaced(statement) for statement in body]
        body = mapped(body, self._with_parts_replaced)
        outside = (Node("name", name) for name in names_in(*body) - written(*body))
        is_left_in = unit.carried.outcome in self._terms.sources.rests_on(*outside)
        if not self._parts or has_counter or is_left_in:
            raise _NoDrawsError
        return _PROBING.format(
            generating=_GENERATING,
            first=int(not self._has_zero),
            kind="int" if types.bases.is_integer(unit.variate) else "real",
            body=text_of(body),
            replicate=Mode.REPLICATE,
        )

    def _added(self, term: Term) -> list[Node]:
        value = code(term.value)
        if term.density and any(term.density.limits):
            entries = Entries(term.density, self._draft.types)
            entries.arguments = [operand(own) for own in term.density.arguments]
            value = f"{value} - {entries.log_mass}"
        if term.weight and not self._weight:
            value = f"{operand(term.weight)} * ({value})"
        return self._draft.parsed(f"bkc_weight += {value};", term.statement.start)

    def _with_tests_replaced(self, statement: Node) -> Node:
        """Each test of whether the outcome is 0 now asks that of the probe."""
        probe = Node("name", "bkc_y")
        tests = _ABOUT_ZERO
        if self._draft.types.bases.is_integer(self._unit.variate):
            tests = tests | _ABOUT_ZERO_COUNT
        conditions = [own for leaf, around in leaves(statement) for own in conditions_of(around)]

        def asked(node: Node) -> Node | None:
            is_variate = bool(node.parts) and node.kind != "if" and self._is_variate(node.parts[0])
            if node in conditions and self._is_variate(node):
                self._has_zero = True
                return probe
            is_compared = node.kind == "operation" and (node.text, node.parts[-1].text) in tests
            if is_variate and (is_compared or node.text == "!" or node.kind == "choice"):
                self._has_zero = True
                return node._replace(parts=(probe, *node.parts[1:]))
            return None

        return replaced(statement, asked)

    def _is_variate(self, node: Node) -> bool:
        return node.kind == self._unit.variate.kind and code(node) == self._variate

    def _with_parts_replaced(self, statement: Node) -> list[Node]:
        before: list[Node] = []

        def part(call: Node) -> Node | None:
            density = self._terms.as_density(call)
            if not density or not self._is_variate(density.variate):
                return None
            self._parts += 1
            name = Node("name", f"bkc_part{self._parts}")
            before.extend(self._draft.parsed(self._part(density, name.text), statement.start))
            at_zero = density._replace(variate=Node("name", "bkc_y")).call
            return Node("choice", "?", (Node("name", "bkc_probe"), name, at_zero))

        new = replaced(statement, part)
        return [*before, new]

    def _part(self, density: Density, name: str) -> str:
        entries = Entries(density._replace(variate=Node("int", "0")), self._draft.types)
        if density.is_own or density.tail or density.family in functions.MULTIVARIATE:
            raise _NoDrawsError
        leaves_zero_out = self._has_zero and density.is_discrete
        drawing = Generator(entries.family, entries.arguments, ["1" if leaves_zero_out else "", ""])
        if not drawing.draw or entries.count != "1":
            raise _NoDrawsError
        mean = Generator(entries.family, entries.arguments, ["", ""]).mean
        self.has_mean &= bool(mean)
        self.functions.add(drawing.function)
        return _PART.format(
            name=name,
            opening=entries.opening.replace("bkc_y ", "bkc_zero "),
            at_zero=f"exp({entries.call('lpmf', '0')})" if leaves_zero_out else "0",
            draw=drawing.draw,
            mean=mean or "not_a_number()",
            fingerprint=fingerprint(entries.arguments),
            replicate=Mode.REPLICATE,
            expected=Mode.EXPECTED,
        )
