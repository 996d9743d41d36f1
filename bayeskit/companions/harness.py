"""A program that runs some statements for many draws at once, and prints only what is asked for.

CmdStan prints a number far more slowly than it works one out. So the draws come in as data, all the
work is done in transformed data, and each row of the output sums up one observation over the draws.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from bayeskit.companions.description import TOTALS
from bayeskit.companions.editing import name_of, spelt
from bayeskit.companions.entries import each_entry
from bayeskit.language.source import Source
from bayeskit.language.tree import Node
from bayeskit.language.unparse import code, text_of
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import mapped, names_in, needed_for, unconstrained, written

_DATA = """
int bkc_passes, bkc_draw_count, bkc_scalars, bkc_terms, bkc_width, bkc_from, bkc_to;
int bkc_in_turn, bkc_skipped, bkc_output, bkc_rank, bkc_printed;
array[bkc_passes] int bkc_modes, bkc_picks;
array[bkc_draw_count] vector[bkc_scalars] bkc_draws;
array[bkc_terms] int bkc_slots;
"""
_PASSES = """
array[bkc_passes] vector[bkc_width] bkc_all;
for (bkc_once in 1 : bkc_skipped) {{ real bkc_unused = uniform_rng(0, 1); }}
for (bkc_pass in 1 : bkc_passes) {{
  int bkc_mode = bkc_modes[bkc_pass];
  int bkc_first = bkc_from; int bkc_last = bkc_to; int bkc_t = 0;
  vector[bkc_width] bkc_row = zeros_vector(bkc_width);
  {declarations}
  {{
    int bkc_at = 0;
    {reading}
    if (bkc_at != bkc_scalars) reject("The parameters have other sizes than they had in the fit.");
  }}
  {body}
  bkc_row[1] = bkc_t;
  bkc_all[bkc_pass] = bkc_row;
}}"""
_OUTPUT = """
vector[bkc_printed] bkc_result;
{
  vector[bkc_passes] bkc_values;
  int bkc_j = to_int(bkc_column);
  for (bkc_pass in 1 : bkc_passes) bkc_values[bkc_pass] = bkc_all[bkc_pass, bkc_j];
  bkc_result = bkc_figures(bkc_values, bkc_output, bkc_rank, bkc_printed);
}"""
PRIOR_TOTAL, POPULATION_TOTAL = (f"bkc_row[{place}]" for place in (TOTALS - 1, TOTALS))


def helpers() -> str:
    return Path(__file__).with_name("helpers.stan").read_text()


def as_locals(statements: Iterable[Node]) -> list[Node]:
    """Without bounds, prints and `jacobian +=`, which have no place in transformed data."""

    def local(statement: Node) -> list[Node]:
        if statement.kind in ("call_statement", "increment"):
            return []
        return [unconstrained(statement) if statement.kind == "declaration" else statement]

    return mapped(statements, local)


def is_random(statement: Node) -> bool:
    return any(call.text.endswith("_rng") for call in statement.find("call"))


def filled(statements: Iterable[Node], body: Sequence[Node]) -> list[Node]:
    """With `body` in place of the statement `bkc_body();`. It keeps the user's lines."""

    def fill(statement: Node) -> Sequence[Node]:
        is_gap = statement.kind == "call_statement" and statement.parts[0].text == "bkc_body"
        return body if is_gap else [statement]

    return mapped(statements, fill)


def writing_parameters(draft: Draft, names: Sequence[str]) -> str:
    body = "bkc_t += 1; if (bkc_slots[bkc_t]) bkc_row[bkc_slots[bkc_t]] = {};"
    return " ".join(each_entry(spelt(name), draft.types.sizes(name), body) for name in names)


def writing_generated(draft: Draft, names: Sequence[str]) -> list[Node]:
    """The program's own vectors, one after another. A range of terms is the same range of each."""
    statements = as_locals(
        [*draft.blocks["transformed parameters"], *draft.blocks["generated quantities"]]
    )
    kept = [
        _for_some_rows(draft, own, names, statements) for own in needed_for(set(names), statements)
    ]
    for name in names:
        text = f"""{{ int bkc_n = size({spelt(name)});
            for (bkc_i in bkc_first : min(bkc_last, bkc_n)) {{
              int bkc_slot = bkc_slots[bkc_t + bkc_i];
              if (bkc_slot) bkc_row[bkc_slot] += {spelt(name)}[bkc_i];
            }}
            bkc_t += bkc_n; }}"""
        kept += draft.parsed(text, 0)
    return kept


def _for_some_rows(draft: Draft, loop: Node, names: Sequence[str], others: list[Node]) -> Node:
    """A loop need not run for all rows if each pass sets its own entry, and nothing reads it."""
    if loop.kind != "for" or loop.parts[1].kind != "range":
        return loop
    counter, (first, last) = loop.parts[0].text, loop.parts[1].parts
    outer = written(loop) - {own.parts[0].text for own in loop.find("variable")}
    uses = [own for own in loop.find("name") if own.text in outer]
    own_entries = [
        own
        for own in loop.find("index")
        if own.parts[0].text in outer and [code(index) for index in own.parts[1:]] == [counter]
    ]
    elsewhere = (own for own in others if own.start != loop.start and own.kind != "declaration")
    is_read = outer & names_in(
        *elsewhere, *(own.parts[1].parts[2] for own in others if own.kind == "declaration")
    )
    if (
        not outer <= set(names)
        or len(uses) != len(own_entries)
        or is_read
        or any(loop.find("jump"))
    ):
        return loop
    ends = f"max({{{code(first)}, bkc_first}}) : min({{{code(last)}, bkc_last}})"
    # To skip a loop would change the random numbers that any other statement gets.
    drawing = [own for own in needed_for(set(names), others) if is_random(own)]
    if len(outer) == 1 and all(own.start == loop.start for own in drawing):
        [name] = outer
        ends += f" * (bkc_slots[{names.index(name)} * size({spelt(name)}) + bkc_first] > 0)"
    [limited] = draft.parsed(f"for ({counter} in {ends}) bkc_t = 0;", loop.start)
    return loop._replace(parts=(loop.parts[0], limited.parts[1], loop.parts[2]))


def parameters_in(draft: Draft, statements: Iterable[Node]) -> list[str]:
    used = names_in(*statements)
    return [name for name in map(name_of, draft.blocks["parameters"]) if name in used]


def in_harness(
    draft: Draft, body: list[Node], parameters: Sequence[str], before: list[Node], functions: str
) -> Source:
    """`before` are the transformed data. The body must leave its results in `bkc_row`."""
    declarations = [own for own in draft.blocks["parameters"] if name_of(own) in parameters]
    step = "bkc_at += 1; {} = bkc_draws[bkc_picks[bkc_pass], bkc_at];"
    reading = (each_entry(spelt(name), draft.types.sizes(name), step) for name in parameters)
    text = _PASSES.format(
        declarations=text_of(as_locals(declarations)), reading=" ".join(reading), body="bkc_body();"
    )
    passes = filled(draft.parsed(text, 0), body)
    before = as_locals(before)
    # The fit's random numbers come again only if all are drawn again.
    blocks = draft.blocks
    blocks["transformed data"] = [
        *needed_for(names_in(*passes) | written(*filter(is_random, before)), before),
        *passes,
    ]
    blocks["data"] = [*as_locals(blocks["data"]), *draft.parsed(_DATA, 0, "data")]
    blocks["functions"] += draft.parsed(helpers() + functions, 0, "functions")
    blocks["parameters"] = draft.parsed("real bkc_column;", 0, "parameters")
    blocks["transformed parameters"], blocks["model"] = [], []
    blocks["generated quantities"] = draft.parsed(_OUTPUT, 0)
    return draft.finished()
