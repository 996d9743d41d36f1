"""Stan code that takes a variable, or a vectorised density, one entry at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from bayeskit.companions import families
from bayeskit.language import functions
from bayeskit.language.tree import EMPTY, Node
from bayeskit.language.types import MATRIX, SCALAR, Types
from bayeskit.language.unparse import code, operand


def each_entry(variable: str, sizes: Sequence[Node], body: str) -> str:
    """Loops over all entries, row by row. In `body`, {} stands for the entry."""
    counters = [f"bkc_j{number}" for number in range(len(sizes))]
    loops = (
        f"for ({own} in 1 : {operand(size)})" for own, size in zip(counters, sizes, strict=True)
    )
    entry = f"{variable}[{', '.join(counters)}]" if sizes else variable
    return f"{' '.join(loops)} {{ {body.format(entry)} }}"


class Density(NamedTuple):
    """`suffix` is lpdf, lpmf, lcdf or lccdf, and `limits` are those of a truncation."""

    family: str
    suffix: str
    variate: Node
    arguments: tuple[Node, ...]
    is_own: bool = False
    limits: tuple[Node, ...] = (EMPTY, EMPTY)

    @property
    def tail(self) -> str:
        return self.suffix if self.suffix.endswith("cdf") else ""

    @property
    def is_discrete(self) -> bool:
        return self.suffix == "lpmf" or self.family in functions.DISCRETE

    @property
    def call(self) -> Node:
        return Node("call", f"{self.family}_{self.suffix}", (self.variate, *self.arguments))


def without_glm(density: Density) -> Density:
    """The same density, with its linear predictor written out."""
    if not density.family.endswith("_glm") or density.family.startswith("categorical"):
        return density
    family, arguments = density.family.removesuffix("_glm"), list(density.arguments)
    before = [arguments.pop(0)] if family == "binomial_logit" else []
    predictors = arguments.pop(0)
    intercept = [] if family == "ordered_logistic" else [arguments.pop(0)]
    line = Node("operation", "*", (predictors, arguments.pop(0)))
    line = Node("operation", "+", (*intercept, line)) if intercept else line
    return density._replace(
        family=family.removesuffix("_id"), arguments=(*before, line, *arguments)
    )


class Entries:
    """Inside a loop of `bkc_i` up to `count`, and after `opening`, these are single values."""

    def __init__(self, density: Density, types: Types) -> None:
        self._density, self._types, self._lines = density, types, list[str]()
        whole = families.WHOLE.get(density.family)
        parts = [density.variate]
        if not density.is_own:
            parts += [own for place, own in enumerate(density.arguments) if place != whole]
        kinds = [(own, types.of(own)) for own in parts]
        known = [f"bkc_count({code(own)})" for own, kind in kinds if kind and kind != SCALAR]
        unknown = [f"bkc_count({code(own)})" for own, kind in kinds if not kind]
        self.count = known[0] if known else f"max({{{', '.join(unknown)}}})" if unknown else "1"
        self.variate = self.bound(density.variate, "y", is_integer=density.is_discrete)
        self.arguments = [self._argument(place, own) for place, own in enumerate(density.arguments)]
        if density.family == "categorical_logit_glm":
            rows, intercept, slopes = map(operand, density.arguments)
            rows += "[bkc_i]" if types.of(density.arguments[0]) == MATRIX else ""
            self.arguments = [f"({intercept} + ({rows} * {slopes})')"]
        self.family = density.family.removesuffix("_glm")
        self.limits = [operand(own) if own else "" for own in density.limits]

    @property
    def opening(self) -> str:
        return " ".join(self._lines)

    def bound(self, node: Node, name: str, *, is_integer: bool = False) -> str:
        """Work an expression out once, and give the text of its entry."""
        name, kind = f"bkc_{name}", self._types.of(node)
        if kind == SCALAR:
            self._lines.append(f"{'int' if is_integer else 'real'} {name} = {code(node)};")
            return name
        if node.kind == "name" and kind and kind.rank == 1 and is_integer:
            return f"{code(node)}[bkc_i]"
        declared = (
            f"array[bkc_n] int {name} = bkc_ints"
            if is_integer
            else f"vector[bkc_n] {name} = bkc_reals"
        )
        self._lines.append(f"{declared}({code(node)}, bkc_n);")
        return f"{name}[bkc_i]"

    def _argument(self, place: int, node: Node) -> str:
        family = self._density.family
        if self._density.is_own or family.endswith("_glm"):
            return operand(node)
        if place != families.WHOLE.get(family):
            is_integer = place in families.INTEGERS.get(family, ())
            return self.bound(node, f"a{place}", is_integer=is_integer)
        kind = self._types.of(node)
        return operand(node) + ("[bkc_i]" if kind and kind.dims else "")

    def call(self, suffix: str, value: str) -> str:
        return families.call(self.family, suffix, value, self.arguments)

    @property
    def score(self) -> str:
        """The log density of the entry, with all its constants."""
        score = self.call(self._density.suffix, self.variate)
        low, high = self.limits
        if not low and not high:
            return score
        outside = [f"{self.variate} < {low}"] * bool(low) + [f"{self.variate} > {high}"] * bool(
            high
        )
        return f"({' || '.join(outside)} ? negative_infinity() : {score} - {self.log_mass})"

    @property
    def log_mass(self) -> str:
        """As Stan works it out for a truncation."""
        low, high = self.limits
        if not low:
            return self.call("lcdf", high)
        mass = self.call("lccdf", low)
        if high:
            mass = f"log_diff_exp({self.call('lcdf', high)}, {self.call('lcdf', low)})"
        return (
            f"log_sum_exp({self.call('lpmf', low)}, {mass})" if self._density.is_discrete else mass
        )
