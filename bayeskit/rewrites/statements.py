"""What statements read and write, and the part of them that some variables need.

All goes by name. Stan shadows no variable, so at worst two locals of one name are taken for one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from bayeskit.language import functions
from bayeskit.language.flow import assigned
from bayeskit.language.tree import Node
from bayeskit.language.unparse import code

COMPOUND = ("block", "for", "while", "if")

Signed = tuple[bool, Node]  # a term that is subtracted, or a factor that divides, is marked


class DensityStatement(NamedTuple):
    """A statement that adds one of Stan's own densities, or the log of a tail, and nothing else.

    `suffix` is "" for one written with `~`.
    """

    family: str
    suffix: str
    arguments: tuple[Node, ...]

    @property
    def is_tail(self) -> bool:
        return self.suffix.endswith("cdf")

    def text(self, arguments: Sequence[str]) -> str:
        variate, rest = arguments[0], ", ".join(arguments[1:])
        if not self.suffix:
            return f"{variate} ~ {self.family}({rest});"
        bar = " | " if rest else ""
        return f"target += {self.family}_{self.suffix}({variate}{bar}{rest});"


def as_density(statement: Node) -> DensityStatement | None:
    match statement:
        case Node("tilde", _, (variate, call, truncation)) if not truncation:
            density = DensityStatement(call.text, "", (variate, *call.parts))
        case Node("increment", "target", (Node("call", name, arguments),)):
            family, _, suffix = name.rpartition("_")
            if not functions.is_density(name) or suffix == "cdf":
                return None
            density = DensityStatement(family, suffix, arguments)
        case _:
            return None
    return density if density.family in functions.DISCRETE | functions.CONTINUOUS else None


def last_operation(node: Node) -> tuple[Node, str, Node]:
    """a + b - c as (a + b), "-", c."""
    *earlier, last = node.text.split()
    left = Node("operation", " ".join(earlier), node.parts[:-1]) if earlier else node.parts[0]
    return left, last, node.parts[-1]


def is_product(node: Node) -> bool:
    return node.kind == "operation" and set(node.text.split()) <= {"*", "/", ".*", "./"}


def factors_of(node: Node, is_whole: Callable[[Node], bool]) -> list[Signed]:
    """A product's factors, in order. Data must be kept whole, as they may divide as integers."""
    if not is_product(node) or is_whole(node):
        return [(False, node)]
    left, operator, right = last_operation(node)
    divides = operator.endswith("/")
    later = [(own != divides, factor) for own, factor in factors_of(right, is_whole)]
    return factors_of(left, is_whole) + later


def names_in(*nodes: Node) -> set[str]:
    return {name.text for node in nodes for name in node.find("name")}


def adds_to_density(*nodes: Node) -> bool:
    """Whether they call a function that does so by itself."""
    calls = (call for node in nodes for call in node.find("call"))
    return any(call.text.endswith(("_lp", "_jacobian")) for call in calls)


def written(*statements: Node) -> set[str]:
    """The variables that they declare or assign."""
    found: set[str] = set()
    for statement in statements:
        found.update(own.parts[0].text for own in statement.find("variable"))
        found.update(
            name for own in statement.find("assignment") for name in assigned(own.parts[0])
        )
    return found


def set_in(statement: Node) -> set[str]:
    """What it writes, and its loop variables."""
    return written(statement) | {loop.parts[0].text for loop in statement.find("for")}


def bodies(statement: Node) -> list[int]:
    """Which parts of a statement are statements."""
    count = len(statement.parts)
    if statement.kind == "if":
        return sorted({*range(1, count, 2), count - 1})
    if statement.kind == "block":
        return list(range(count))
    return [count - 1] if statement.kind in COMPOUND else []


def leaves(
    statement: Node, around: tuple[Node, ...] = ()
) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each simple statement, with the loops and branches around it."""
    if statement.kind not in COMPOUND:
        yield statement, around
    inside = around if statement.kind == "block" else (*around, statement)
    for position in bodies(statement):
        yield from leaves(statement.parts[position], inside)


def mapped(statements: Iterable[Node], change: Callable[[Node], Sequence[Node]]) -> list[Node]:
    """Replace each simple statement with none, one or several. What is left empty goes."""
    result: list[Node] = []
    for statement in statements:
        if statement.kind not in COMPOUND:
            result += change(statement)
        elif statement.kind == "block":
            if inner := mapped(statement.parts, change):
                result.append(statement._replace(parts=tuple(inner)))
        else:
            parts = list(statement.parts)
            for position in bodies(statement):
                parts[position] = block(mapped([parts[position]], change))
            if any(parts[position].parts for position in bodies(statement)):
                result.append(statement._replace(parts=tuple(parts)))
    return result


def block(statements: Sequence[Node]) -> Node:
    if len(statements) == 1 and statements[0].kind == "block":
        return statements[0]
    return Node("block", "{", tuple(statements), statements[0].start if statements else 0)


def in_place_of(old: Node, new: Sequence[Node], statements: Sequence[Node]) -> list[Node]:
    """Assignments put where a statement was, with just what they need of all that is before it."""

    def replaced(node: Node) -> Node:
        if node is old:
            return block(new)
        return node._replace(parts=tuple(map(replaced, node.parts))) if bodies(node) else node

    last = next(n for n, own in enumerate(statements) if any(old is part for part in own.walk()))
    return needed_for(written(*new), [*statements[:last], replaced(statements[last])])


def needed_for(wanted: set[str], statements: Sequence[Node]) -> list[Node]:
    def keep(statement: Node) -> list[Node]:
        if statement.kind == "declaration" and written(statement) & wanted:
            return [unconstrained(statement)]
        return [statement] if statement.kind == "jump" or written(statement) & wanted else []

    wanted = set(wanted)
    while True:
        kept = [own for own in mapped(statements, keep) if written(own)]
        if names_in(*kept) <= wanted:
            return kept
        wanted |= names_in(*kept)


def unconstrained(declaration: Node) -> Node:
    """As a local variable must be declared."""
    return declaration._replace(parts=(_plain(declaration.parts[0]), *declaration.parts[1:]))


def is_constrained(declaration: Node) -> bool:
    return code(declaration.parts[0]) != code(_plain(declaration.parts[0]))


def _plain(kind: Node) -> Node:
    if kind.kind != "type":
        return kind._replace(parts=tuple(map(_plain, kind.parts)))
    sizes = tuple(part for part in kind.parts if part.kind != "limit")
    if kind.text.endswith("matrix") or kind.text.startswith("cholesky"):
        return kind._replace(text="matrix", parts=(sizes * 2)[:2])
    is_vector = bool(sizes) and kind.text != "row_vector"
    return kind._replace(text="vector" if is_vector else kind.text, parts=sizes)
