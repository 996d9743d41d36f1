"""Small changes to a tree, and what its variables rest on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from bayeskit.language.flow import assigned, closure, reads, walk_back
from bayeskit.language.tree import Node
from bayeskit.language.unparse import code
from bayeskit.rewrites.statements import Signed, leaves


def replaced(node: Node, change: Callable[[Node], Node | None]) -> Node:
    """`change` gives the replacement of a node, or None to look inside it."""
    new = change(node)
    if new is not None:
        return new
    return node._replace(parts=tuple(replaced(part, change) for part in node.parts))


def substituted(node: Node, values: Mapping[str, Node]) -> Node:
    return replaced(node, lambda own: values.get(own.text) if own.kind == "name" else None)


def prefixed(node: Node, prefix: str, names: Collection[str]) -> Node:
    return substituted(node, {name: Node("name", prefix + name) for name in names})


def spelt(name: str) -> str:
    return code(Node("name", name))


def summands(node: Node) -> list[Signed]:
    if node.kind == "unary" and node.text == "-":
        return [(not is_negative, term) for is_negative, term in summands(node.parts[0])]
    if node.kind != "operation" or node.text[0] not in "+-":
        return [(False, node)]
    signs = ["+", *node.text.split()]
    pairs = zip(signs, node.parts, strict=True)
    return [(own != (sign == "-"), term) for sign, part in pairs for own, term in summands(part)]


def sum_of(terms: list[Signed]) -> Node:
    (is_negative, first), *others = terms
    first = Node("unary", "-", (first,)) if is_negative else first
    signs = " ".join("-" if own else "+" for own, _ in others)
    return Node("operation", signs, (first, *(term for _, term in others))) if others else first


def increment(value: Node, origin: Node) -> Node:
    return Node("increment", "target", (value,), origin.start, origin.stop)


def name_of(declaration: Node) -> str:
    return declaration.parts[1].parts[0].text


def assignment_in(statement: Node) -> tuple[Node, str, Node] | None:
    """The target, the operator and the value, also of a declaration that has one."""
    if statement.kind == "assignment":
        return statement.parts[0], statement.text, statement.parts[1]
    if statement.kind == "declaration" and statement.parts[1].parts[2]:
        name, _, value = statement.parts[1].parts
        return name, "=", value
    return None


def conditions_of(around: Iterable[Node]) -> list[Node]:
    return [own for node in around if node.kind != "for" for own in node.parts[:-1:2]]


class Sources:
    """What each variable rests on. No two variables of the statements may share a name."""

    def __init__(self, statements: Iterable[Node]) -> None:
        self.assignments: dict[str, list[tuple[Node, str, Node]]] = defaultdict(list)
        self._inputs: dict[str, set[str]] = defaultdict(set)
        for outermost in statements:
            for statement, around in leaves(outermost):
                loops = [own for own in around if own.kind == "for"]
                for loop in loops:
                    self._inputs[loop.parts[0].text] |= reads(loop.parts[1])
                if found := assignment_in(statement):
                    target, _, value = found
                    counters = (loop.parts[0] for loop in loops)
                    inputs = reads(target, value, *conditions_of(around), *counters)
                    for name in assigned(target):
                        self.assignments[name].append(found)
                        self._inputs[name] |= inputs

    def rests_on(self, *nodes: Node) -> set[str]:
        """Every variable that can change these expressions, by an index or a branch too."""
        return closure(reads(*nodes), lambda name: self._inputs[name])

    def behind(self, node: Node) -> Iterator[Node]:
        """The expressions whose values go into this one."""
        return walk_back(node, lambda name: [value for *_, value in self.assignments[name]])

    def names_behind(self, node: Node) -> set[str]:
        return {own.text for own in self.behind(node) if own.kind == "name"}
