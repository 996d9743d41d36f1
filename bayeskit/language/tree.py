"""The nodes of a syntax tree.

kind              text            parts
----              ----            -----
program                           sections
section           the block       statements, or functions
function                          type, name, arguments..., body
argument                          type, name
declaration                       type, variables...
variable                          name, old_sizes or EMPTY, value or EMPTY
type              vector, ...     limits..., sizes...
limit             lower, ...      value
array_type                        sizes..., type of the elements
tuple_type                        types...
assignment        =, +=, ...      target, value
increment         target, ...     value
tilde                             variate, call, truncation or EMPTY
truncation                        lower or EMPTY, upper or EMPTY
if                                condition, body, condition, body, ..., the else if any
while                             condition, body
for                               name, range or container, body
block, call_statement, return     what they hold
jump              break, ...
nothing

name, int, real, imaginary, string: the text, and no parts
call              the function    arguments...
operation         "+ - +"         operands..., applied from the left
unary             -, +, !         operand
choice                            condition, if true, if false
index                             container, then expressions, ranges or EMPTY
range                             first or EMPTY, last or EMPTY
member            .1, .2, ...     tuple
transpose, tuple, array, row      what they hold

Only programs in the old syntax have old_sizes (the sizes) and old_array_type (type, EMPTY...).
"""

from collections.abc import Iterator
from typing import NamedTuple


class Node(NamedTuple):
    """It covers the tokens from `start` up to `stop`, less any parentheses around it."""

    kind: str
    text: str = ""
    parts: tuple["Node", ...] = ()
    start: int = 0
    stop: int = 0

    def __bool__(self) -> bool:
        return self.kind != "empty"

    def walk(self) -> Iterator["Node"]:
        """This node and all within it, in the order of the text."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.parts)

    def find(self, kind: str) -> Iterator["Node"]:
        return (node for node in self.walk() if node.kind == kind)


EMPTY = Node("empty")


def statements_of(program: Node, block: str) -> tuple[Node, ...]:
    return next((section.parts for section in program.parts if section.text == block), ())


def sizes_of(kind: Node) -> tuple[Node, ...]:
    """The sizes of a declared type, from the outside in."""
    if kind.kind == "array_type":
        return (*kind.parts[:-1], *sizes_of(kind.parts[-1]))
    if kind.kind == "tuple_type":
        return ()
    sizes = tuple(part for part in kind.parts if part.kind != "limit")
    is_square = len(sizes) == 1 and kind.text.startswith(("corr_", "cov_", "cholesky_"))
    return sizes * 2 if is_square else sizes
