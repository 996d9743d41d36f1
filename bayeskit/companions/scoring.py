"""The Stan code that stands for a statement of the likelihood, and writes what the mode asks."""

from bayeskit.companions.description import Fault, Mode
from bayeskit.companions.editing import replaced
from bayeskit.companions.entries import Density, Entries
from bayeskit.companions.families import Generator
from bayeskit.companions.outcomes import Carried
from bayeskit.companions.terms import Form, Term, Terms, summed
from bayeskit.companions.units import Unit
from bayeskit.language.tree import Node
from bayeskit.language.types import ROW, SCALAR, Types
from bayeskit.language.unparse import code, operand

# bkc_t counts the terms so far. Only those from bkc_first to bkc_last that have a slot are wanted.
_EACH = """{{
  int bkc_n = {count};
  if (bkc_t + bkc_n >= bkc_first && bkc_t < bkc_last) {{
    {opening}
    for (bkc_i in max(1, bkc_first - bkc_t) : min(bkc_n, bkc_last - bkc_t)) {{
      int bkc_slot = bkc_slots[bkc_t + bkc_i];
      if (bkc_slot) {{
        real bkc_value;
        {choices}
        bkc_row[bkc_slot] += bkc_value;
      }}
    }}
  }}
  bkc_t += bkc_n;
}}"""
_PRECISIONS = {
    "multi_normal": "inverse_spd({})",
    "multi_normal_cholesky": "chol2inv({})",
    "multi_normal_prec": "{}",
}
_VECTOR_DRAWS = {
    "multi_normal": ("multi_normal_rng({0}, {1})", "{0}"),
    "multi_normal_cholesky": ("multi_normal_cholesky_rng({0}, {1})", "{0}"),
    "multi_normal_prec": ("multi_normal_rng({0}, inverse_spd({1}))", "{0}"),
    "multi_student_t": ("multi_student_t_rng({0}, {1}, {2})", "{1}"),
    "multi_student_t_cholesky": ("multi_student_t_cholesky_rng({0}, {1}, {2})", "{1}"),
    "dirichlet": ("dirichlet_rng({0})", "{0} / sum({0})"),
    "multinomial": ("multinomial_rng({0}, sum({y}))", "{0} * sum({y})"),
    "multinomial_logit": ("multinomial_logit_rng({0}, sum({y}))", "softmax({0}) * sum({y})"),
    "dirichlet_multinomial": (
        "dirichlet_multinomial_rng({0}, sum({y}))",
        "{0} / sum({0}) * sum({y})",
    ),
}


def each_term(count: str, opening: str, values: dict[Mode, str], afterwards: str = "") -> str:
    choices = (f"if (bkc_mode == {mode}) bkc_value = {own};" for mode, own in values.items() if own)
    return _EACH.format(count=count, opening=opening, choices=" else ".join(choices) + afterwards)


def vector_draws(family: str, arguments: list[str], variate: str) -> tuple[str, str]:
    """A draw and the mean of a multivariate family, or two empty texts."""
    draw, mean = (own.format(*arguments, y=variate) for own in _VECTOR_DRAWS.get(family, ("", "")))
    return draw, mean


def by_row(density: Density, types: Types) -> tuple[str, str, list[str]]:
    """The loop over a multivariate density's rows, its index, and the arguments for one row."""
    kind = types.of(density.variate)
    is_many = bool(kind and kind.rank == 2)
    loop = f"for (bkc_r in 1 : size({code(density.variate)}))" if is_many else ""
    arguments = [
        operand(own) + ("[bkc_r]" if is_many and (types.of(own) or SCALAR).dims else "")
        for own in density.arguments
    ]
    return loop, "[bkc_r]" if is_many else "", arguments


def added_to(total: str, term: Term, types: Types) -> str:
    """A statement that adds all of a term but its weight."""
    if not term.density or not any(term.density.limits):
        value = code(term.value)
        if types.of(term.value) != SCALAR:
            value = f"sum(bkc_reals({value}, 1))"
        return f"{total} += {value};"
    entries = Entries(term.density, types)
    return f"""{{ int bkc_n = {entries.count}; {entries.opening}
        for (bkc_i in 1 : bkc_n) {total} += {entries.score}; }}"""


def with_stable_tails(statement: Node, types: Types) -> Node:
    """Stan's normal_lccdf is -inf past 8 sds, where the other tail is still exact."""

    def stable(call: Node) -> Node | None:
        if call.text not in ("normal_lccdf", "lognormal_lccdf", "std_normal_lccdf"):
            return None
        if any(types.of(own) != SCALAR for own in call.parts):
            return None
        value, *arguments = call.parts
        value = Node("call", "log", (value,)) if call.text.startswith("log") else value
        negated = (Node("unary", "-", (own,)) for own in (value, *arguments[:1]))
        name = "normal_lcdf" if arguments else "std_normal_lcdf"
        mirrored = Node("call", name, (*negated, *arguments[1:]))
        is_written = Node(
            "operation", "==", (Node("name", "bkc_mode"), Node("int", f"{Mode.AS_WRITTEN}"))
        )
        return Node("choice", "?", (is_written, call, mirrored))

    return replaced(statement, stable)


class StatementCode:
    """`text` replaces a statement that is a unit by itself. `functions` are those that it calls."""

    def __init__(self, terms: Terms, unit: Unit, number: int, *, is_recursive: bool) -> None:
        self._terms, self._types, self._unit = terms, terms.draft.types, unit
        self._number, self._is_recursive = number, is_recursive
        self._weight = unit.first.weight_text
        self.functions: set[str] = set()
        self.has_draws = self.has_mean = False
        density = unit.first.density
        if unit.form == Form.ENTRIES and density:
            self.text = self._entries(density, unit.carried)
        elif unit.form in (Form.ROWS, Form.CONDITIONALS) and density:
            self.text = self._vectors(density, unit.carried)
        elif unit.form == Form.VECTOR:
            self.text = self._written_out(unit.carried)
        else:
            adding = added_to("bkc_sum", unit.first, self._types)
            opening = f"real bkc_sum = 0; {adding}"
            self.text = each_term("1", opening, self._described("bkc_sum", "0", "0"))

    @property
    def no_draws(self) -> Fault | None:
        if self.has_draws:
            return None
        density, position = self._unit.first.density, self._unit.first.statement.start
        if density and density.is_own and self._unit.form == Form.ENTRIES:
            return Fault(
                position,
                f"Nothing says how to draw from {density.family}. Define {density.family}_rng in "
                "the functions block, with the same arguments less the first.",
            )
        return Fault(
            position,
            "Nothing says how to draw an observation from this statement. Draw it in generated "
            "quantities, named after the outcome with _rep added.",
        )

    def _described(self, score: str, value: str, cell: str) -> dict[Mode, str]:
        return {
            Mode.SCORE: score,
            Mode.AS_WRITTEN: f"{self._weight} * ({score})",
            Mode.VALUE: value,
            Mode.CELL: cell,
            Mode.WEIGHT: self._weight,
            Mode.STATEMENT: str(self._number),
        }

    def _entries(self, density: Density, carried: Carried | None) -> str:
        entries = Entries(density, self._types)
        cell = entries.bound(carried.cells, "c") if carried else "0"
        draw, mean = self._generated(density, entries)
        if carried and carried.is_shifted:  # back from the residual to the outcome
            state = f"bkc_state_{carried.outcome}[to_int({cell})]"
            draw, mean = (own and f"{own} + {state} - {entries.variate}" for own in (draw, mean))
        self.has_draws, self.has_mean = bool(draw), bool(mean)
        values = self._described(entries.score, entries.variate, cell)
        values |= {Mode.REPLICATE: draw, Mode.EXPECTED: mean}
        values[Mode.FINGERPRINT] = self._fingerprint(density, entries)
        keeping = ""
        if self._is_recursive and carried:
            keeping = f"""if (bkc_mode == {Mode.REPLICATE})
                bkc_state_{carried.outcome}[to_int({cell})] = bkc_value;"""
        return each_term(entries.count, entries.opening, values, keeping)

    def _generated(self, density: Density, entries: Entries) -> tuple[str, str]:
        if density.is_own:
            is_known = self._terms.inliner.has_generator(density.family, len(density.arguments))
            draw = f"{density.family}_rng({', '.join(entries.arguments)})"
            return draw if is_known and not any(entries.limits) else "", ""
        generator = Generator(entries.family, entries.arguments, entries.limits)
        self.functions.add(generator.function)
        return generator.draw, generator.mean

    def _fingerprint(self, density: Density, entries: Entries) -> str:
        parts = [*entries.arguments, *filter(None, entries.limits)]
        if density.is_own:
            kinds = map(self._types.of, density.arguments)
            parts = [own for own, kind in zip(parts, kinds, strict=False) if kind and kind.rank < 2]
        return fingerprint(parts)

    def _vectors(self, density: Density, carried: Carried | None) -> str:
        loop, row, arguments = by_row(density, self._types)
        variate = operand(density.variate) + row
        score = f"{density.family}_{density.suffix}({variate} | {', '.join(arguments)})"
        draw, mean = vector_draws(density.family, arguments, variate)
        if carried and carried.is_shifted:
            draw = mean = ""
        self.has_draws = self.has_mean = bool(draw)
        first = f"(bkc_i == 1 ? {score} : 0)"
        cell = f"{operand(carried.cells)}{row}[bkc_i]" if carried else "0"
        values = self._described(first, f"{variate}[bkc_i]", cell)
        opening = "vector[bkc_n] bkc_values;"
        if draw:
            opening += f"""if (bkc_mode == {Mode.REPLICATE}) bkc_values = to_vector({draw});
                else if (bkc_mode == {Mode.EXPECTED} || bkc_mode == {Mode.FINGERPRINT})
                  bkc_values = to_vector({mean});"""
        values |= dict.fromkeys(
            (Mode.REPLICATE, Mode.EXPECTED, Mode.FINGERPRINT), "bkc_values[bkc_i]"
        )
        if self._unit.form == Form.ROWS:
            values[Mode.STATEMENT] = f"(bkc_i == 1 ? 1 : -1) * {self._number}"
        else:  # as in Sundararajan and Keerthi (2001)
            opening += f"""if (bkc_mode == {Mode.SCORE}) {{
                matrix[bkc_n, bkc_n] bkc_q = {_PRECISIONS[density.family].format(arguments[1])};
                vector[bkc_n] bkc_g = bkc_q * (to_vector({variate}) - to_vector({arguments[0]}));
                vector[bkc_n] bkc_d = diagonal(bkc_q);
                bkc_values = (log(bkc_d / (2 * pi())) - square(bkc_g) ./ bkc_d) / 2;
            }}"""
            values[Mode.SCORE] = "bkc_values[bkc_i]"
        return loop + each_term(f"num_elements({variate})", opening, values)

    def _written_out(self, carried: Carried | None) -> str:
        value, variate = summed(self._unit.first.value), operand(self._unit.variate)
        turn = "'" if self._types.of(value) == ROW else ""
        opening = f"vector[bkc_n] bkc_values = to_vector({operand(value)}{turn});"
        cell = f"{operand(carried.cells)}[bkc_i]" if carried else "0"
        values = self._described("bkc_values[bkc_i]", f"{variate}[bkc_i]", cell)
        return each_term(f"num_elements({variate})", opening, values)


def fingerprint(arguments: list[str]) -> str:
    totals = (f"{1 + place / 7:.3f} * bkc_digest({own})" for place, own in enumerate(arguments))
    return " + ".join(totals) or "0"
