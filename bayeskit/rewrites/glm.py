"""Hand a linear predictor to Stan's GLM functions, which need no gradient for each row and term."""

from collections.abc import Iterator

from bayeskit.language.tree import EMPTY, Node
from bayeskit.language.types import ARRAY, MATRIX, SCALAR, VECTOR
from bayeskit.language.unparse import code, operand
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import (
    DensityStatement,
    Signed,
    as_density,
    factors_of,
    is_constrained,
    leaves,
    mapped,
    names_in,
    written,
)

_GLMS = {
    "normal": "normal_id_glm",
    "lognormal": "normal_id_glm",
    "bernoulli_logit": "bernoulli_logit_glm",
    "binomial_logit": "binomial_logit_glm",
    "poisson_log": "poisson_log_glm",
    "neg_binomial_2_log": "neg_binomial_2_log_glm",
}
# For a family and the inverse link around its argument: the family that takes the predictor.
_LINKED = {
    ("bernoulli", "inv_logit"): "bernoulli_logit",
    ("binomial", "inv_logit"): "binomial_logit",
    ("poisson", "exp"): "poisson_log",
    ("neg_binomial_2", "exp"): "neg_binomial_2_log",
}


def use_glms(draft: Draft) -> int:
    """Return the number of statements that became a GLM, or lost their inverse link."""
    changed: list[Node] = []
    outside_loops = [
        statement
        for top in draft.blocks["model"]
        for statement, around in leaves(top)
        if all(own.kind == "if" for own in around)
    ]

    def change(statement: Node) -> list[Node]:
        density = as_density(statement)
        if not density or density.is_tail or not any(statement is own for own in outside_loops):
            return [statement]
        if not (text := _Likelihood(draft, statement).rewritten(density)):
            return [statement]
        changed.append(statement)
        return draft.parsed(text, statement.start)

    draft.blocks["model"] = mapped(draft.blocks["model"], change)
    return len(changed)


class _Likelihood:
    def __init__(self, draft: Draft, statement: Node) -> None:
        self._draft, self._types, self._statement = draft, draft.types, statement

    def rewritten(self, density: DensityStatement) -> str | None:
        outcome = density.arguments[0]
        if not self._draft.is_fixed(outcome) or self._types.of(outcome) not in (VECTOR, ARRAY):
            return None
        position = 2 if density.family.startswith("binomial") else 1
        if len(density.arguments) <= position:
            return None
        arguments = list(map(code, density.arguments))
        predictor = self._inlined(density.arguments[position])
        if linked := _LINKED.get((density.family, predictor.text if predictor.parts else "")):
            predictor = self._inlined(predictor.parts[0])
            density, arguments[position] = density._replace(family=linked), code(predictor)
        plain = density.text(arguments)
        if density.family not in _GLMS or self._types.of(predictor) != VECTOR:
            return plain if linked else None
        if not (linear := self._linear_part(predictor, density.family)):
            return plain if linked else None
        if _GLMS[density.family] == "normal_id_glm":
            if self._types.of(density.arguments[2]) not in (SCALAR, VECTOR):
                return None
            logged = "log" if density.family == "lognormal" else ""
            arguments[0] = self._lifted(f"{logged}(to_vector({arguments[0]}))")
        arguments[position : position + 1] = linear
        return density._replace(family=_GLMS[density.family]).text(arguments)

    def _linear_part(self, predictor: Node, family: str) -> list[str] | None:
        """The matrix, the intercept and the coefficients."""
        columns: list[str] = []
        coefficients: list[str] = []
        rest: list[str] = []
        for is_negative, term in self._terms(predictor):
            sign, factors = "-" if is_negative else "", list(factors_of(term, self._draft.is_fixed))
            fixed = [own for own in factors if self._draft.is_fixed(own[1])]
            free = [own for own in factors if not self._draft.is_fixed(own[1])]
            fixed_types = {self._types.of(factor) for _, factor in fixed}
            free_types = {self._types.of(factor) for _, factor in free}
            if fixed_types - {SCALAR} == {VECTOR} and free_types == {SCALAR}:
                columns.append(f"rep_matrix({sign}{self._product(fixed)}, 1)")
                coefficients.append(f"rep_vector({self._product(free)}, 1)")
            elif term.text == "*" and (fixed_types, free_types) == ({MATRIX}, {VECTOR}):
                columns.append(sign + operand(term.parts[0]))
                coefficients.append(code(term.parts[1]))
            elif self._types.of(term) == VECTOR and self._draft.is_fixed(term):
                rest.append(f"{sign or '+'} {self._lifted(code(term))}")
            else:
                rest.append(f"{sign or '+'} {operand(term)}")
        if not columns:
            return None
        if family == "binomial_logit":  # its GLM returns 0 for a matrix with no columns
            columns.append(f"rep_matrix(0, rows({columns[0]}), 1)")
            coefficients.append("0.0")
        matrix, slopes = columns[0], coefficients[0]
        for column, coefficient in zip(columns[1:], coefficients[1:], strict=True):
            matrix = f"append_col({matrix}, {column})"
            slopes = f"append_row({slopes}, {coefficient})"
        if matrix not in self._draft.fixed:
            name = self._draft.new_name("predictors")
            declaration = f"matrix[rows({columns[0]}), cols({matrix})] {name} = {matrix};"
            self._draft.append("transformed data", declaration, self._statement.start)
            matrix = name
        return [matrix, " ".join(rest).removeprefix("+ ") or "0.0", slopes]

    def _terms(self, node: Node, is_negative: bool = False) -> Iterator[Signed]:
        node = self._inlined(node)
        if node.kind == "operation" and node.text[0] in "+-":
            for sign, term in zip(["+", *node.text.split()], node.parts, strict=True):
                yield from self._terms(term, is_negative != (sign == "-"))
        else:
            yield is_negative, node

    def _product(self, factors: list[Signed]) -> str:
        text, is_vector = "1.0", False
        for divides, factor in factors:
            is_wide = self._types.of(factor) == VECTOR
            dot = "." if is_wide and (is_vector or divides) else ""
            text += f" {dot}{'/' if divides else '*'} {operand(factor)}"
            is_vector |= is_wide
        return f"({text})"

    def _lifted(self, vector: str) -> str:
        if vector in self._draft.fixed:
            return vector
        name = self._draft.new_name("data")
        declaration = f"vector[rows({vector})] {name} = {vector};"
        self._draft.append("transformed data", declaration, self._statement.start)
        return name

    def _inlined(self, node: Node) -> Node:
        """A variable's value, if it is set once and only this statement reads it."""
        if node.kind == "call" and node.text in ("to_vector", "to_array_1d"):
            inner = self._inlined(node.parts[0])
            return inner if self._types.of(inner) == VECTOR else node
        if node.kind != "name" or self._types.of(node) == SCALAR:
            return node
        statements = self._draft.sampled
        setting = [n for n, own in enumerate(statements) if node.text in written(own)]
        uses = sum(name.text == node.text for own in statements for name in own.find("name"))
        if not setting or len(setting) > 2 or uses != len(setting) + 1:
            return node
        declaration, last = statements[setting[0]], statements[setting[-1]]
        if declaration.kind != "declaration" or is_constrained(declaration):
            return node
        value = _value_of(last)
        later = statements[setting[-1] + 1 :]
        is_before = any(own is self._statement for top in later for own, _ in leaves(top))
        is_read_later = node.text in names_in(*later)
        if not value or not is_before or not is_read_later or names_in(value) & written(*later):
            return node
        return self._inlined(value)


def _value_of(statement: Node) -> Node:
    if statement.kind == "declaration":
        return statement.parts[1].parts[2]
    is_whole = statement.kind == "assignment" and statement.parts[0].kind == "name"
    return statement.parts[1] if is_whole and statement.text == "=" else EMPTY
