"""Whether an expression holds integers or reals, where the tree alone can tell."""

from collections import defaultdict
from collections.abc import Iterable

from bayeskit.language import functions
from bayeskit.language.tree import Node

_GIVE_INTEGERS = {"||", "&&", "==", "!=", "<", "<=", ">", ">="}


def base_of_type(kind: Node) -> str | None:
    """Whether a type holds an "int" or a "real". A tuple may hold both."""
    if any(kind.find("tuple_type")):
        return None
    return "int" if any(node.text == "int" for node in kind.find("type")) else "real"


class BaseTypes:
    """Give it each node in the order of the text.

    Stan declares before use and shadows nothing, so the latest declaration is the right one.
    """

    def __init__(self, program: Node) -> None:
        self._variables: dict[str, str | None] = {}
        self._results: dict[str, set[str | None]] = defaultdict(set)
        for function in program.find("function"):
            self._results[function.parts[1].text].add(base_of_type(function.parts[0]))

    def declare(self, node: Node) -> None:
        match node:
            case Node("declaration", _, (kind, *variables)):
                for variable in variables:
                    self._variables[variable.parts[0].text] = base_of_type(kind)
            case Node("argument", _, (kind, name)):
                self._variables[name.text] = base_of_type(kind)
            case Node("for", _, (name, values, _)):
                self._variables[name.text] = self.of(values)

    def is_integer(self, node: Node) -> bool:
        return self.of(node) == "int"

    def of(self, node: Node) -> str | None:
        """Either "int" or "real", or None if only stanc can tell."""
        match node:
            case Node("int" | "real"):
                return node.kind
            case Node("name", name):
                return self._variables.get(name)
            case Node("range") | Node("unary", "!"):
                return "int"
            case Node("operation", operators) if operators.split()[0] in _GIVE_INTEGERS:
                return "int"
            case Node("operation", "^" | ".^") | Node("row"):
                return "real"
            case Node("unary" | "index" | "transpose", _, parts):
                return self.of(parts[0])
            case Node("choice", _, parts):
                return self._common(parts[1:])
            case Node("operation" | "array", _, parts):
                return self._common(parts)
            case Node("call"):
                return self._of_call(node)
        return None

    def _of_call(self, call: Node) -> str | None:
        name = call.text
        if overloads := self._results.get(name):
            # One of the user's may stand beside one of Stan's that gives an integer.
            is_shared = name in functions.INTEGER_KEEPING | functions.INTEGER_VALUED
            return next(iter(overloads)) if len(overloads) == 1 and not is_shared else None
        stem, suffix = functions.family(name)
        if name in functions.INTEGER_VALUED or (suffix == "rng" and stem in functions.DISCRETE):
            return "int"
        if name in functions.INTEGER_KEEPING:
            return self._common(call.parts)
        if name in functions.INTEGER_IF_FIRST:
            return self._common(call.parts[:1])
        return "real"

    def _common(self, nodes: Iterable[Node]) -> str | None:
        bases = set(map(self.of, nodes))
        if "real" in bases:
            return "real"
        return "int" if bases == {"int"} else None
