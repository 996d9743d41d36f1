"""A program as one list of steps, from which to read what rests on what.

Loops and branches become a step's context, each local variable gets a name of its own, and the
body of a user's function is repeated at each call. So a question about the program needs no
knowledge of scopes. A variable rests on every step that assigns any part of it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from bayeskit.language import functions
from bayeskit.language.source import Source
from bayeskit.language.tree import EMPTY, Node, sizes_of

# Past this, or in a recursion, a call is taken to rest on all its arguments and no more is known.
_MAX_STEPS = 20_000
_MAX_CALL_DEPTH = 12
_UNCONSTRAINED = {"int", "real", "complex", "vector", "row_vector", "matrix"}
_ONE = Node("int", "1")


class Step(NamedTuple):
    """`kind` is one of these:

    assign    `target` takes `value`; `a += b` is given as `a = a + b`
    loop      `target` runs over the range in `value`
    density   `value` is added to the log density; `y ~ f(a)` is given as `f_lpdf(y, a)`
    jacobian  the same, by `jacobian +=`
    check     `value` can reject a draw, as a bound or a call of `reject` does
    print

    A call of the user's function is an `own_call`, whose parts are its result and its arguments.
    """

    kind: str
    block: str
    statement: Node
    target: Node
    value: Node
    conditions: tuple[Node, ...]
    loops: tuple[str, ...]


class Variable(NamedTuple):
    """`sizes` is None if there is no declaration to give them. `loops` are those around it."""

    block: str
    sizes: tuple[Node, ...] | None
    loops: tuple[str, ...]
    kind: Node = EMPTY


class _Context(NamedTuple):
    """`names` gives what each name in scope stands for; `return` and the like are names too."""

    block: str
    names: dict[str, Node]
    conditions: tuple[Node, ...] = ()
    loops: tuple[str, ...] = ()
    calls: tuple[Node, ...] = ()


class Flow:
    """The blocks' own variables keep their names, and all others end in `#` and a number."""

    def __init__(self, source: Source, program: Node) -> None:
        self.source = source
        self.steps: list[Step] = []
        self.variables: dict[str, Variable] = {}
        self.definitions: dict[str, list[Step]] = defaultdict(list)
        self.undeclared: set[str] = set()
        self._numbers = count()
        self._functions: dict[str, list[Node]] = defaultdict(list)
        for function in program.find("function"):
            self._functions[function.parts[1].text].append(function)
        names: dict[str, Node] = {}
        for section in program.parts:
            if section.text != "functions":
                is_model = section.text == "model"
                context = _Context(section.text, dict(names) if is_model else names)
                for statement in section.parts:
                    self._statement(statement, context, is_global=not is_model)

    # Questions

    def declared_in(self, block: str) -> set[str]:
        own = self.variables.items()
        return {name for name, variable in own if variable.block == block and "#" not in name}

    def rests_on(self, *nodes: Node) -> set[str]:
        """Every variable that can change these expressions, by an index or a branch too."""
        return closure(reads(*nodes), self._inputs)

    def behind(self, node: Node) -> Iterator[Node]:
        """The expressions whose values go into this one, through variables and own functions."""
        return walk_back(node, lambda name: [step.value for step in self.definitions.get(name, [])])

    def _inputs(self, name: str) -> set[str]:
        return {
            found
            for step in self.definitions.get(name, [])
            for found in (*reads(step.target, step.value, *step.conditions), *step.loops)
        }

    # Statements

    def _statement(self, node: Node, context: _Context, *, is_global: bool = False) -> None:
        def value(part: Node) -> Node:
            return self._expression(part, context)

        match node:
            case Node("declaration"):
                self._declaration(node, context, is_global)
            case Node("assignment", operator, (target, new)):
                target, new = value(target), value(new)
                if operator != "=":
                    new = Node("operation", operator[:-1], (target, new), node.start, node.stop)
                self._add("assign", node, context, new, target)
            case Node("increment", accumulator, (term,)):
                kind = "density" if accumulator == "target" else "jacobian"
                self._add(kind, node, context, value(term))
            case Node("tilde", _, (variate, call, truncation)):
                discrete = call.text in functions.DISCRETE or f"{call.text}_lpmf" in self._functions
                name = f"{call.text}_lpmf" if discrete else f"{call.text}_lpdf"
                density = Node("call", name, (variate, *call.parts), node.start, node.stop)
                self._add("density", node, context, value(density))
                if truncation:
                    self._add("check", node, context, value(truncation))
            case Node("call_statement", _, (call,)):
                self._add("print" if call.text == "print" else "check", node, context, value(call))
            case Node("return" | "jump", word) if word in context.names:
                if any(node.parts):
                    self._add("assign", node, context, value(node.parts[0]), context.names["#"])
                self._add("assign", node, context, EMPTY, context.names[word])
            case Node("block", _, statements):
                inner = context._replace(names=dict(context.names))
                for statement in statements:
                    self._statement(statement, inner)
            case Node("if"):
                self._branches(node, context)
            case Node("for" | "while"):
                self._loop(node, context)

    def _declaration(self, node: Node, context: _Context, is_global: bool) -> None:
        kind = node.parts[0]
        sizes = tuple(self._expression(size, context) for size in sizes_of(kind))
        limits = [self._expression(limit.parts[0], context) for limit in kind.find("limit")]
        is_constrained = limits or any(own.text not in _UNCONSTRAINED for own in kind.find("type"))
        for name, _, initial in (variable.parts for variable in node.parts[1:]):
            target = self._new(name.text, context, sizes, kind, is_global=is_global)
            context.names[name.text] = target
            if initial:
                self._add("assign", node, context, self._expression(initial, context), target)
            if context.block == "parameters" and limits:
                self._add("check", node, context, Node("limits", "", tuple(limits)))
            elif context.block == "transformed parameters" and is_constrained:
                self._add("check", node, context, Node("limits", "", (target, *limits)))

    def _branches(self, node: Node, context: _Context) -> None:
        for position in range(0, len(node.parts), 2):
            *conditions, body = node.parts[position : position + 2]
            for condition in conditions:
                # One variable for this condition and those before it, however long the chain.
                taken = self._new("if", context, ())
                self._add("assign", node, context, self._expression(condition, context), taken)
                outer = context.conditions[:-1] if position else context.conditions
                context = context._replace(conditions=(*outer, taken))
            self._statement(body, context._replace(names=dict(context.names)))

    def _loop(self, node: Node, outer: _Context) -> None:
        *head, body = node.parts
        counter = self._new("loop", outer, ())
        names = outer.names | {"break": self._new("break", outer, ())}
        inner = outer._replace(names=names, loops=(*outer.loops, counter.text))
        names["continue"] = self._new("continue", inner, ())
        jumps = {names[jump.text] for jump in body.find("jump")}
        inner = inner._replace(conditions=(*outer.conditions, *sorted(jumps)))
        values = self._expression(head[-1], outer)
        if node.kind == "while" or values.kind == "range":
            self._add("loop", node, outer, values, counter)
            item = counter
        else:
            size = Node("call", "size", (values,))
            self._add("loop", node, outer, Node("range", "", (_ONE, size)), counter)
            item = self._new(head[0].text, inner, None)
            self._add("assign", node, inner, Node("index", "", (values, counter)), item)
        if node.kind == "for":
            names[head[0].text] = item
        self._statement(body, inner)

    # Expressions

    def _expression(self, node: Node, context: _Context) -> Node:
        if node.kind == "name":
            is_function = node.text.replace("_lup", "_lp") in self._functions
            if node.text not in context.names and not is_function:
                self.undeclared.add(node.text)
            return node._replace(text=context.names.get(node.text, node).text)
        if not node.parts:
            return self._call(node, context) if node.kind == "call" else node
        node = node._replace(parts=tuple([self._expression(part, context) for part in node.parts]))
        return self._call(node, context) if node.kind == "call" else node

    def _call(self, call: Node, context: _Context) -> Node:
        name, arguments = call.text.replace("_lup", "_lp"), call.parts
        is_sliced = name in ("reduce_sum", "reduce_sum_static") and len(arguments) > 2
        if is_sliced:  # the sum is the same however it is sliced, so take one slice of all
            function, sliced, _grain, *shared = arguments
            name = function.text.replace("_lup", "_lp")
            arguments = (sliced, _ONE, Node("call", "size", (sliced,)), *shared)
        overloads = [
            function
            for function in self._functions.get(name, [])
            if len(function.parts) - 3 == len(arguments) and function.parts[-1].kind == "block"
        ]
        is_too_much = len(self.steps) > _MAX_STEPS or len(context.calls) > _MAX_CALL_DEPTH
        if (
            not overloads
            or is_too_much
            or any(own is f for own in context.calls for f in overloads)
        ):
            return call
        result = self._new(name, context, None)
        for function in overloads:
            self._expand(function, arguments, result, context)
        return call._replace(kind="own_call", text=name, parts=(result, *arguments))

    def _expand(
        self, function: Node, arguments: tuple[Node, ...], result: Node, outer: _Context
    ) -> None:
        returned = self._new("return", outer, ())
        names = {"#": result, "return": returned}
        for formal, argument in zip(function.parts[2:-1], arguments, strict=True):
            name = formal.parts[1].text
            names[name] = argument if argument.kind == "name" else self._new(name, outer, None)
            if argument.kind != "name":
                self._add("assign", argument, outer, argument, names[name])
        conditions, calls = (*outer.conditions, returned), (*outer.calls, function)
        context = outer._replace(names=names, conditions=conditions, calls=calls)
        self._statement(function.parts[-1], context)

    def _new(
        self,
        name: str,
        context: _Context,
        sizes: tuple[Node, ...] | None,
        kind: Node = EMPTY,
        *,
        is_global: bool = False,
    ) -> Node:
        name = name if is_global else f"{name}#{next(self._numbers)}"
        self.variables[name] = Variable(context.block, sizes, context.loops, kind)
        return Node("name", name)

    def _add(
        self, kind: str, statement: Node, context: _Context, value: Node, target: Node = EMPTY
    ) -> None:
        step = Step(
            kind, context.block, statement, target, value, context.conditions, context.loops
        )
        self.steps.append(step)
        for name in assigned(target):
            self.definitions[name].append(step)


def assigned(target: Node) -> list[str]:
    """The variables that the left side of an assignment changes."""
    while target.kind in ("index", "member"):
        target = target.parts[0]
    if target.kind == "tuple":
        return [name for part in target.parts for name in assigned(part)]
    return [target.text] if target.kind == "name" else []


def operands(node: Node) -> tuple[Node, ...]:
    """The parts whose values go into an expression's: no index, condition or size."""
    if node.kind in ("index", "own_call"):
        return node.parts[:1]
    if node.kind == "choice":
        return node.parts[1:]
    if node.kind == "call" and node.text in functions.SELECTIONS:
        return node.parts[:1]
    return () if node.kind == "call" and node.text in functions.SIZES else node.parts


def reads(*nodes: Node) -> set[str]:
    """The variables whose values these expressions use."""
    found, waiting = set(), list(nodes)
    while waiting:
        node = waiting.pop()
        if node.kind == "name":
            found.add(node.text)
        elif node.kind == "own_call":
            waiting.append(node.parts[0])
        elif not (node.kind == "call" and node.text in functions.SIZES):
            waiting += node.parts
    return found


def closure(start: Iterable[str], inputs: Callable[[str], set[str]]) -> set[str]:
    found = set(start)
    waiting = list(found)
    while waiting:
        new = inputs(waiting.pop()) - found
        found |= new
        waiting += new
    return found


def walk_back(node: Node, values_of: Callable[[str], list[Node]]) -> Iterator[Node]:
    """An expression and its operands, and in turn the values that each name in them is given."""
    waiting, seen = [node], set()
    while waiting:
        node = waiting.pop()
        yield node
        if node.kind == "name" and node.text not in seen:
            seen.add(node.text)
            waiting += reversed(values_of(node.text))
        waiting += reversed(operands(node))
