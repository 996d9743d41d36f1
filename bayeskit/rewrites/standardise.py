"""Give the sampler coordinates in which each group effect is about standard normal.

An effect is `location + scale * r`. Its deviation `d = scale * r` has a likelihood that is about
normal, with a precision `h` and a linear term `t`. Given the scale, `r` is then normal with the
precision `1 + scale^2 h`, and the sampler moves `r` less its mean, over its sd.

`t` is linear in what is known by then: the shared parameters, and the effects that come earlier in
an order. That order, `h` and the coefficients of `t` are data, which the pilot learns. With the
Jacobian, any values define the posterior that the user wrote. With none, the coordinates are the
user's too. tuning/coordinates.py holds the inverse of this map.
"""

from collections.abc import Iterator
from pathlib import Path

from bayeskit.language.tree import Node
from bayeskit.language.types import FROM_VECTOR, SCALAR, Type
from bayeskit.language.unparse import code, operand, text_of
from bayeskit.rewrites.description import Hierarchy, Standardised
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.effect_code import EffectCode
from bayeskit.rewrites.effects import find_effects, inputs_of_scale, rests_on
from bayeskit.rewrites.statements import (
    as_density,
    in_place_of,
    leaves,
    mapped,
    names_in,
    set_in,
    unconstrained,
)

_WITH_RESIDUAL_SD = ("normal", "lognormal", "student_t", "normal_id_glm")

# bk_piloting is 1 while the pilot reads r and the scales, and 2 while it measures the likelihood.
_DATA = """
int bk_piloting;
array[11] int bk_counts;
array[{effects}] int bk_tuned;
array[bk_counts[4], 10] int bk_stages;
array[bk_counts[6]] int bk_followed;
matrix[bk_counts[7], bk_counts[7]] bk_mixing;
matrix[bk_counts[7], 3 + bk_counts[11]] bk_widening;
array[bk_counts[11]] int bk_few;
matrix[bk_counts[5], bk_counts[6]] bk_dense;
array[bk_counts[5] + 1] int bk_starts;
array[bk_counts[8]] int bk_columns;
vector[bk_counts[8]] bk_coefficients;
array[bk_counts[5]] int bk_kinds;
vector[bk_counts[9]] bk_tallies;
vector[bk_counts[10]] bk_precisions;
vector[bk_counts[5]] bk_levers;
vector[bk_counts[5]] bk_levels;
"""
_NO_WEIGHT = "bk_given[1] = 1;"
_SIZES = "int bk_raw_size = bk_counts[1]; int bk_given_size = 1 + bk_counts[2];"
_ADDING = "if (bk_piloting < 2) target += bk_prior + bk_jacobian;"
# The prior is in terms of r, as an effect less its location would cancel at a tiny scale.
_PROLOGUE = """
real bk_prior = 0; real bk_jacobian; real bk_log_scale = 0;
vector[bk_piloting ? bk_raw_size + 1 : 0] bk_shown_r;
vector[bk_piloting ? bk_given_size : 0] bk_shown_given;
{{
  vector[bk_given_size] bk_given;
  {weight} {bounded} {openings}
  vector[bk_raw_size + 1] bk_r = bk_standardised(bk_raw, bk_given, bk_counts, bk_stages,
      bk_followed, bk_mixing, bk_widening, bk_few, bk_dense, bk_starts, bk_columns,
      bk_coefficients, bk_kinds, bk_tallies, bk_precisions, bk_levers, bk_levels);
  {free} {closings}
  bk_jacobian = bk_r[bk_raw_size + 1];
  bk_prior -= 0.5 * bk_sum_of_squares(bk_r, bk_counts[1], bk_raw_size - bk_counts[1]);
  if (bk_piloting) {{ bk_shown_r = bk_r; bk_shown_given = bk_given; }}
}}
"""


def standardise(draft: Draft) -> Hierarchy:
    effects = find_effects(draft)
    if not effects:
        return Hierarchy()
    origin, names = effects[0].prior.start, {effect.name for effect in effects}
    weight, scales = _weight(draft, names)
    scales = scales.union(*(inputs_of_scale(effect, draft) for effect in effects))
    free, bounded = _shared_parameters(draft, scales | names)
    codes = [EffectCode(draft, effect, number) for number, effect in enumerate(effects, 1)]
    prologue = _PROLOGUE.format(
        weight=weight,
        bounded=" ".join(
            f"bk_given[{place}] = {'to_vector' if kind in FROM_VECTOR else ''}({variable});"
            for variable, kind, place in _places(draft, bounded, after=1)
        ),
        openings=" ".join(own.opening for own in codes),
        free=" ".join(
            f"{variable} = {FROM_VECTOR.get(kind, '')}(bk_r[{place}]);"
            for variable, kind, place in _places(draft, free, after=0)
        ),
        closings=" ".join(own.closing for own in codes),
    )
    draft.append("functions", _functions(any(effect.factor for effect in effects)), origin)
    draft.append("data", _DATA.format(effects=len(effects)), origin)
    draft.append("transformed data", _SIZES + " ".join(own.derived for own in codes), origin)
    blocks, declarations = draft.blocks, draft.blocks["parameters"]
    derived = [unconstrained(own) for own in declarations if _name(own) in {*names, *free}]
    blocks["parameters"] = draft.parsed("vector[bk_raw_size] bk_raw;", origin, "parameters")
    blocks["parameters"] += [own for own in declarations if _name(own) not in {*names, *free}]
    blocks["transformed parameters"][:0] = [*derived, *draft.parsed(prologue, origin)]
    priors = [effect.prior for effect in effects]
    blocks["model"] = mapped(blocks["model"], lambda own: [] if own in priors else [own])
    blocks["model"][:0] = draft.parsed(_ADDING, origin)
    standardised = (
        Standardised(
            effect.name,
            effect.group_axis if effect.factor else None,
            own.has_one_unit,
            effect.is_centred,
        )
        for effect, own in zip(effects, codes, strict=True)
    )
    return Hierarchy(tuple(standardised), tuple(free), tuple(bounded))


def _functions(is_correlated: bool) -> str:
    folder = Path(__file__).parent
    stage = (folder / "correlated.stan").read_text() if is_correlated else ""
    return (folder / "standardise.stan").read_text().replace("// CORRELATED", stage)


def _weight(draft: Draft, effects: set[str]) -> tuple[str, set[str]]:
    """Code that makes the likelihood's precision follow a residual sd, and that sd's inputs."""
    found = {}
    for outermost in draft.sampled:
        for statement, around in leaves(outermost):
            density, varying = as_density(statement), set_in(around[0]) if around else set()
            if density and draft.is_fixed(density.arguments[0], varying):
                sd = density.arguments[-1]
                has_sd = density.family in _WITH_RESIDUAL_SD and draft.types.of(sd) == SCALAR
                is_usable = has_sd and not names_in(sd) & varying
                found[code(sd) if is_usable else ""] = (*around, statement)[0], sd
    if len(found) != 1 or "" in found:
        return _NO_WEIGHT, set()
    [(anchor, sd)] = found.values()
    if (inputs := rests_on(draft, anchor, sd)) & effects:
        return _NO_WEIGHT, set()
    setting = draft.parsed(f"bk_given[1] = inv_square({code(sd)});", anchor.start)
    return f"{{ {text_of(in_place_of(anchor, setting, draft.sampled))} }}", inputs


def _shared_parameters(draft: Draft, excluded: set[str]) -> tuple[list[str], list[str]]:
    """Those that an effect's centre may follow: the ones that can be mixed freely, and the rest."""
    in_declarations = names_in(*(own.parts[0] for own in draft.blocks["parameters"]))
    bounded: list[str] = []
    free: list[str] = []
    for declaration in draft.blocks["parameters"]:
        name, kind = _name(declaration), declaration.parts[0]
        is_plain = all(own.text in ("real", "vector", "row_vector") for own in kind.find("type"))
        is_flat = draft.types.of(Node("name", name)) in (SCALAR, *FROM_VECTOR)
        if is_plain and is_flat and name not in excluded:
            is_free = name not in in_declarations and not any(kind.find("limit"))
            (free if is_free else bounded).append(name)
    return free, bounded


def _places(draft: Draft, names: list[str], after: int) -> Iterator[tuple[str, Type, str]]:
    """Each variable, its type, and its index in a vector that holds them all."""
    sizes: list[str] = []
    for name in names:
        kind = draft.types.of(Node("name", name)) or SCALAR
        place = " + ".join([*sizes, str(after + 1)])
        if kind == SCALAR:
            after += 1
        else:
            sizes += map(operand, draft.types.sizes(name))
            place += " : " + " + ".join([*sizes, str(after)])
        yield code(Node("name", name)), kind, place


def _name(declaration: Node) -> str:
    return declaration.parts[1].parts[0].text
