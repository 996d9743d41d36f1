"""A syntax tree in today's syntax, back to Stan text."""

from collections.abc import Iterable, Iterator

from bayeskit.language import functions
from bayeskit.language.keywords import for_stan
from bayeskit.language.tree import Node

# From the loosest to the tightest. A choice is looser than all, and an index tighter.
_OPERATORS = ("||", "&&", "== !=", "< <= > >=", "+ -", "* / % .* ./", "%/% \\", "unary", "^ .^")
_LEVELS = {word: level for level, words in enumerate(_OPERATORS, 1) for word in words.split()}
_TIGHTEST = len(_OPERATORS) + 1
_BRACKETS = {"array": ("{", "}"), "row": ("[", "]"), "tuple": ("(", ")")}


def code(node: Node) -> str:
    """An expression or a type, with the parentheses that it needs."""
    match node:
        case Node("name", name):
            return for_stan(name)
        case Node("call", name, (first, *others)) if functions.is_density(name) and others:
            return f"{name}({code(first)} | {_listed(others)})"
        case Node("call", name, arguments):
            return f"{name}({_listed(arguments)})"
        case Node("operation", operators, (first, *others)):
            level = _level(node)
            text = _above(first, level if operators in ("^", ".^") else level - 1)
            for operator, other in zip(operators.split(), others, strict=True):
                text += f" {operator} {_above(other, level)}"
            return text
        case Node("unary", operator, (part,)):
            return operator + _above(part, _level(node))
        case Node("choice", _, (condition, if_true, if_false)):
            return f"{_above(condition, 0)} ? {_above(if_true, 0)} : {code(if_false)}"
        case Node("index", _, (container, *indices)):
            return f"{operand(container)}[{', '.join(code(own) or ':' for own in indices)}]"
        case Node("range", _, ends):
            return " : ".join(_above(end, 0) for end in ends).strip()
        case Node("transpose" | "member", mark, (part,)):
            return operand(part) + mark
        case Node("array" | "row" | "tuple", _, parts):
            opening, closing = _BRACKETS[node.kind]
            return opening + _listed(parts) + closing
        case Node("type" | "array_type" | "tuple_type"):
            return _type(node)
    return node.text


def operand(node: Node) -> str:
    """An expression that can stand beside any operator."""
    return _above(node, _TIGHTEST - 1)


def lines(statement: Node, indent: str = "") -> Iterator[tuple[str, int]]:
    """The lines of a statement, a function or a block, each with its statement's position."""
    parts, position = statement.parts, statement.start
    match statement.kind:
        case "section":
            bodies = [(f"{statement.text} ", statement._replace(kind="block"))]
        case "function" if parts[-1].kind == "block":
            bodies = [(f"{_signature(statement)} ", parts[-1])]
        case "block":
            bodies = [("", statement)]
        case "for":
            bodies = [(f"for ({code(parts[0])} in {code(parts[1])}) ", parts[2])]
        case "while":
            bodies = [(f"while ({code(parts[0])}) ", parts[1])]
        case "if":
            heads = [f"else if ({code(condition)}) " for condition in parts[:-1:2]]
            heads[0] = heads[0].removeprefix("else ")
            bodies = list(zip(heads, parts[1::2], strict=True))
            if len(parts) % 2:
                bodies.append(("else ", parts[-1]))
        case _:
            yield f"{indent}{_simple(statement)};", position
            return
    for number, (head, body) in enumerate(bodies):
        yield f"{indent}{'} ' if number else ''}{head}{{", position
        for inner in body.parts if body.kind == "block" else [body]:
            yield from lines(inner, indent + "  ")
    yield indent + "}", position


def text_of(statements: Iterable[Node]) -> str:
    return "\n".join(line for statement in statements for line, _ in lines(statement))


def _simple(statement: Node) -> str:
    match statement:
        case Node("declaration", _, (kind, *variables)):
            return f"{code(kind)} {', '.join(map(_variable, variables))}"
        case Node("assignment", operator, (target, value)):
            return f"{code(target)} {operator} {code(value)}"
        case Node("increment", accumulator, (value,)):
            return f"{accumulator} += {code(value)}"
        case Node("tilde", _, (variate, call, truncation)):
            limits = f" T[{_listed(truncation.parts)}]" if truncation else ""
            return f"{code(variate)} ~ {call.text}({_listed(call.parts)}){limits}"
        case Node("call_statement", _, (call,)):
            return code(call)
        case Node("return" | "jump", word, values):
            return f"{word} {_listed(values)}".strip()
        case Node("function"):
            return _signature(statement)
    return ""


def _variable(variable: Node) -> str:
    name, _, value = variable.parts
    return f"{code(name)} = {code(value)}" if value else code(name)


def _signature(function: Node) -> str:
    result, name, *arguments, _ = function.parts
    listed = (f"{own.text} {code(own.parts[0])} {code(own.parts[1])}".strip() for own in arguments)
    return f"{code(result)} {name.text}({', '.join(listed)})"


def _type(kind: Node) -> str:
    if kind.kind == "tuple_type":
        return f"tuple({_listed(kind.parts)})"
    if kind.kind == "array_type":
        return f"array[{_listed(kind.parts[:-1])}] {code(kind.parts[-1])}"
    text = kind.text
    if limits := [part for part in kind.parts if part.kind == "limit"]:
        values = (f"{own.text}={_above(own.parts[0], _LEVELS['<'])}" for own in limits)
        text += f"<{', '.join(values)}>"
    if sizes := kind.parts[len(limits) :]:
        text += f"[{_listed(sizes)}]"
    return text


def _listed(nodes: Iterable[Node]) -> str:
    return ", ".join(map(code, nodes))


def _level(node: Node) -> int:
    if node.kind == "operation":
        return _LEVELS[node.text.split()[0]]
    return {"choice": 0, "unary": _LEVELS["unary"]}.get(node.kind, _TIGHTEST)


def _above(node: Node, level: int) -> str:
    return code(node) if _level(node) > level else f"({code(node)})"
