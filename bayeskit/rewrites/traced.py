"""The same program, made to say which statement takes its log density to log(0) or NaN."""

import re
from dataclasses import replace
from typing import NamedTuple

from bayeskit.language.flow import Step
from bayeskit.language.program import Program
from bayeskit.language.shapes import Shapes
from bayeskit.language.tree import Node

# Data of the traced program. The model block's statements past this token are left out.
LAST_STATEMENT = "bayeskit_last_statement"
_REPORT = re.compile(r"bayeskit: statement (\d+) gives (\S+) ?(.*?);")


class Report(NamedTuple):
    """`values` are those of the loop variables and of the variate, as text."""

    position: int
    is_nan: bool
    values: str


def traced(program: Program) -> Program:
    source, shapes = program.source, Shapes(program.flow)
    edits: dict[int, str] = {}
    for step in density_steps(program):
        start, stop = step.statement.start, step.statement.stop
        shown = [loop.parts[0] for loop in _loops_around(program.tree, start)]
        if step.statement.kind == "tilde" and shapes.of(_variate(step)) == ():
            shown.append(step.statement.parts[0])
        values = ""
        for node in shown:
            code = " ".join(source.tokens[node.start : node.stop])
            values += f'" {source.spell(node.start, node.stop)}=", {code}, '
        is_in_model = start > _section(program, "model").start
        gate = f"if ({start} <= {LAST_STATEMENT})" if is_in_model else ""
        edits[start] = f"{{ {gate} {source.tokens[start]}"
        edits[stop - 1] = (
            "; if (is_inf(target()) || is_nan(target())) "
            f'reject("bayeskit: statement {start} gives ", target(), {values} ";"); }}'
        )
    declaration = f"int {LAST_STATEMENT};"
    if data := _section(program, "data"):
        edits[data.stop - 1] = f"{declaration} }}"
    else:
        first = next(own.start for own in program.tree.parts if own.text != "functions")
        edits[first] = f"data {{ {declaration} }} {source.tokens[first]}"
    return Program(replace(source.edited(edits), old_comments=()), f"a check of {program.name}")


def density_steps(program: Program) -> list[Step]:
    """One for each statement that adds to the log density, though a function may repeat it."""
    steps = {step.statement.start: step for step in program.flow.steps if step.kind == "density"}
    return list(steps.values())


def read_report(message: str) -> Report | None:
    found = _REPORT.search(message)
    if not found:
        return None
    return Report(int(found[1]), "nan" in found[2], found[3].replace(" ", ", ").replace("=", " = "))


def _variate(step: Step) -> Node:
    return step.value.parts[step.value.kind == "own_call"]


def _section(program: Program, block: str) -> Node:
    absent = Node("empty", start=len(program.source.tokens))
    return next((own for own in program.tree.parts if own.text == block), absent)


def _loops_around(tree: Node, position: int) -> list[Node]:
    return [loop for loop in tree.find("for") if loop.start < position < loop.stop]
