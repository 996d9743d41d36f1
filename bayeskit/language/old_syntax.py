"""The edits that take a program written for Stan before 2.33 to today's syntax and same meaning.

Each edit replaces a token, so lines, comments and layout stay as they are. A program in today's
syntax gets no edit.
"""

from bisect import bisect_left
from typing import NamedTuple

from bayeskit.language import functions
from bayeskit.language.base_types import BaseTypes, base_of_type
from bayeskit.language.keywords import RESERVED
from bayeskit.language.source import Edits, Source, Span
from bayeskit.language.tree import Node

_RENAMED = {
    "binomial_coefficient_log": "lchoose",
    "cov_exp_quad": "gp_exp_quad_cov",
    "get_lp": "target",
    "multiply_log": "lmultiply",
}
_NEWER_FUNCTIONS = frozenset(
    """add_diag append_array chol2inv choose generalized_inverse identity_matrix inv_Phi
    linspaced_array linspaced_vector log_inv_logit_diff log_mix matrix_exp matrix_power norm norm1
    norm2 one_hot_vector ones_vector quantile reverse symmetrize_from_lower_tri to_int
    zeros_vector""".split()
)
_DISTRIBUTIONS = functions.DISCRETE | functions.CONTINUOUS


class Upgrade(NamedTuple):
    """`remarks` are for a reader who might take a token in another sense, by its position."""

    edits: Edits
    remarks: dict[int, str]


def upgrade(source: Source, tree: Node, suffix: str) -> Upgrade:
    """A variable whose name is now reserved gets `suffix` after it."""
    upgrader = _Upgrader(source, tree, suffix)
    upgrader.visit(tree)
    is_old = bool(upgrader.edits or source.old_comments)
    if is_old:
        upgrader.rename_own_functions(tree, suffix)
    return Upgrade(upgrader.edits, upgrader.remarks if is_old else {})


def upgraded_text(source: Source, edits: Edits) -> str:
    """The user's file with the edits made. An included file that needs one is written out."""
    changes = [Span(start, start + 1, "//") for start in source.old_comments]
    for position, text in edits.items():
        start, stop = source.spans[position]
        gap = source.spans[position - 1][1]
        if not text and not source.code[gap:start].strip(" \t"):
            start = gap
        changes.append(Span(start, stop, text))
    starts = sorted(change.start for change in changes)
    for include in source.includes:
        if bisect_left(starts, include.start) == bisect_left(starts, include.stop):
            changes.append(include)
    pieces, copied = [], 0
    for change in sorted(changes):
        pieces += [source.code[copied : change.start], change.text]
        copied = change.stop
    return "".join([*pieces, source.code[copied:]])


class _Upgrader:
    def __init__(self, source: Source, tree: Node, suffix: str) -> None:
        self.edits: dict[int, str] = {}
        self.remarks: dict[int, str] = {}
        self._source, self._tokens = source, source.tokens
        self._types = BaseTypes(tree)
        self._own = {node.parts[1].text: node for node in tree.find("function")}
        names = [node.parts[0] for node in tree.walk() if node.kind in ("variable", "for")]
        names += [node.parts[1] for node in tree.walk() if node.kind in ("argument", "function")]
        declared = {source.tokens[name.start] for name in names}
        self._names = {name: name + suffix for name in declared & RESERVED}
        for name, new in self._names.items():
            while new in declared:
                self._names[name] = new = new + "1"
        self._densities = self._own_densities({node.parts[1].text for node in tree.find("tilde")})

    def _own_densities(self, after_tilde: set[str]) -> dict[str, str]:
        """Today's names for the user's own f_log and its cdfs, where `~ f` calls them."""
        names: dict[str, str] = {}
        for stem in after_tilde:
            old = self._own.get(f"{stem}_log")
            if old and not self._own.keys() & {f"{stem}_lpdf", f"{stem}_lpmf"}:
                names |= _modern_names(stem, is_discrete=base_of_type(old.parts[2]) == "int")
        return names

    def rename_own_functions(self, tree: Node, suffix: str) -> None:
        """Stan refuses a function that it has since gained itself."""
        for name in self._own.keys() & _NEWER_FUNCTIONS:
            calls = [call for call in tree.find("call") if call.text == name]
            definitions = [own for own in tree.find("function") if own.parts[1].text == name]
            # From 2.29 a program could overload Stan's function, and call both.
            arities = {len(own.parts) - 3 for own in definitions}
            if all(len(call.parts) in arities for call in calls):
                for node in [*calls, *(own.parts[1] for own in definitions)]:
                    self.edits[node.start] = name + suffix

    def visit(self, node: Node) -> None:
        self._types.declare(node)
        for part in node.parts:
            # After ~, a name like poisson_log is a distribution and never an old function.
            is_distribution = node.kind == "tilde" and part is node.parts[1]
            for inner in part.parts if is_distribution else [part]:
                self.visit(inner)
        self._edit(node)

    def _edit(self, node: Node) -> None:
        match node:
            case Node("name", name) if name in self._names:
                self.edits[node.start] = self._names[name]
            case Node("increment", "jacobian") if "jacobian" in self._names:
                self.edits[node.start] = self._names["jacobian"]
            case Node("declaration", _, (kind, Node(parts=(_, sizes, _)))) if sizes:
                self._move_sizes(sizes.start, sizes.stop, before=kind)
            case Node("old_array_type", _, (kind, *_)):
                self._move_sizes(kind.stop, node.stop, before=kind)
            case Node("function", _, (_, Node(text=name) as own, *_)) if name in self._densities:
                self.edits[own.start] = self._densities[name]
            case Node("assignment"):
                self._edit_assignment(node)
            case Node("call"):
                self._edit_call(node)
            case Node("tilde"):
                self._edit_tilde(node)
            case Node("if" | "while", _, parts):
                for condition in parts[:-1:2]:
                    self._compare_with_zero(condition)
            case Node("unary" | "operation", operators, parts):
                if operators == "!" or operators[:2] in ("||", "&&"):
                    for operand in parts:
                        self._compare_with_zero(operand)

    def _edit_assignment(self, node: Node) -> None:
        target, value = node.parts
        operator = self._tokens.index(node.text, target.stop)
        if node.text == "<-":
            self.edits[operator] = "="
        is_sum = value.kind == "operation" and value.text[0] in "+-"
        if target.text == "lp__" and is_sum and value.parts[0].text == "lp__":
            old = value.parts[0]
            self.edits |= {target.start: "target", operator: "+=", old.start: ""}
            if self._tokens[old.stop] == "+":
                self.edits[old.stop] = ""

    def _edit_tilde(self, node: Node) -> None:
        _, call, truncation = node.parts
        if truncation and truncation.parts[0] and call.text in functions.DISCRETE:
            self.remarks[node.start] = (
                "the truncation includes its lower bound, as Stan has done since 2.13"
            )
        stem, suffix = functions.family(call.text)
        if call.text in self._own and suffix in ("lpdf", "lpmf"):
            self.edits[call.start] = stem

    def _edit_call(self, call: Node) -> None:
        name, arguments = call.text, call.parts
        if name in self._names and name in self._own:
            self.edits[call.start] = self._names[name]
        elif density := self._density_name(name):
            if density != name:
                self.edits[call.start] = density
            if name in _DISTRIBUTIONS:
                self.remarks[call.start] = f"{name}(...) is the old name of {density}"
            separator = self._after(arguments[0]) if len(arguments) > 1 else call.start
            if self._tokens[separator] == ",":
                self.edits[separator] = " |"
        elif name in self._own:
            return
        elif name in _RENAMED:
            self.edits[call.start] = _RENAMED[name]
        elif name == "increment_log_prob":
            self.edits |= {call.start: "target +=", call.start + 1: " ", call.stop - 1: ""}
        elif name == "fabs" and len(arguments) == 1:
            self._edit_fabs(call)
        elif name == "if_else" and len(arguments) == 3:
            self._edit_if_else(call)

    def _density_name(self, name: str) -> str | None:
        """Today's name of a function that now takes a bar after its first argument."""
        if name.endswith("_cdf"):
            return name
        if name in self._own:
            return self._densities.get(name)
        stem = name.removesuffix("_log").removesuffix("_cdf").removesuffix("_ccdf")
        if stem not in _DISTRIBUTIONS:
            return None
        return _modern_names(stem, is_discrete=stem in functions.DISCRETE).get(name)

    def _edit_fabs(self, call: Node) -> None:
        """It gave a real for an integer, and abs does not. hypot does, for arrays too."""
        if self._types.is_integer(call.parts[0]):
            self.edits |= {call.start: "hypot", call.stop - 1: ", 0)"}
        else:
            self.edits[call.start] = "abs"

    def _edit_if_else(self, call: Node) -> None:
        """It gave a real for two integers, and ?: does not."""
        condition, if_true, if_false = call.parts
        if condition.kind == "choice":
            self._wrap(condition, "(", ")")
        if self._types.is_integer(if_true) and self._types.is_integer(if_false):
            self._wrap(if_true, "1.0 * (", ")")
        self.edits |= {call.start: "(", call.start + 1: ""}
        self.edits |= {self._after(condition): " ?", self._after(if_true): " :"}

    def _compare_with_zero(self, condition: Node) -> None:
        if self._types.of(condition) == "real":
            if condition.kind == "choice":
                self._wrap(condition, "(", ")")
            self._wrap(condition, "(", " != 0)")

    def _move_sizes(self, start: int, stop: int, before: Node) -> None:
        sizes = self._text(start)
        for position in range(start + 1, stop):
            is_spaced = self._source.spans[position - 1][1] < self._source.spans[position][0]
            sizes += " " * is_spaced + self._text(position)
        self.edits |= dict.fromkeys(range(start, stop), "")
        self._wrap(before, f"array{sizes} ", "")

    def _wrap(self, node: Node, opening: str, closing: str) -> None:
        self.edits[node.start] = opening + self._text(node.start)
        self.edits[node.stop - 1] = self._text(node.stop - 1) + closing

    def _text(self, position: int) -> str:
        return self.edits.get(position, self._tokens[position])

    def _after(self, argument: Node) -> int:
        """The position of the comma or bar that follows an argument which is not the last."""
        position = argument.stop
        while self._tokens[position] == ")":
            position += 1
        return position


def _modern_names(stem: str, *, is_discrete: bool) -> dict[str, str]:
    return {
        f"{stem}_log": f"{stem}_lpmf" if is_discrete else f"{stem}_lpdf",
        f"{stem}_cdf_log": f"{stem}_lcdf",
        f"{stem}_ccdf_log": f"{stem}_lccdf",
    }
