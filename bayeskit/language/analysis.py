"""All that a fit needs to know of a program, worked out once from its tree."""

from dataclasses import replace

from bayeskit.errors import ModelError
from bayeskit.language import foreign, functions, keywords, roles
from bayeskit.language.axes import IndexUses
from bayeskit.language.declarations import Declaration, declarations
from bayeskit.language.facts import Facts
from bayeskit.language.flow import Flow
from bayeskit.language.old_syntax import upgrade
from bayeskit.language.parser import parse
from bayeskit.language.source import Source
from bayeskit.language.tree import Node


def read_program(written: Source) -> tuple[Facts, Node]:
    """The facts, and the tree of the program in today's syntax."""
    tree = parse(written)
    edits, remarks = upgrade(written, tree, keywords.SUFFIX)
    source = written.edited(edits)
    tree = parse(source) if edits else tree
    flow = Flow(source, tree)
    axes = IndexUses(flow)
    data = {}
    for name, variable in declarations(source, tree, "data").items():
        indexed = {(owner, axis) for owner, axis, _ in axes.uses.get(name, []) if owner}
        data[name] = replace(variable, indexes=axes.indexes(variable), indexed=frozenset(indexed))
    parameters = declarations(source, tree, "parameters")
    _refuse_other_languages(source, tree)
    _refuse_integers(source, parameters)
    ordinal = {name for name, variable in data.items() if axes.is_ordinal(variable)}
    facts = Facts(
        edits=dict(edits),
        remarks=remarks,
        data=data,
        parameters=parameters,
        transformed=declarations(source, tree, "transformed parameters"),
        generated=declarations(source, tree, "generated quantities"),
        ordered_sizes=axes.ordered | {data[name].indexes or "" for name in ordinal} - {""},
        stepped_sizes=axes.stepped,
        ordinal=ordinal,
        outcomes=roles.modelled_data(flow),
        posterior_inputs=roles.posterior_inputs(flow),
        unused_parameters=roles.unused_parameters(flow),
        random_outputs=roles.random_variables(flow, "generated quantities"),
        has_random_data=bool(roles.random_variables(flow, "transformed data")),
        prints=any(call.text == "print" for call in tree.find("call")),
        has_undeclared_names=bool(flow.undeclared),
    )
    return facts, tree


def _refuse_other_languages(source: Source, tree: Node) -> None:
    """A JAGS model can pass for Stan in the old syntax, up to its distributions."""
    own = {functions.family(function.parts[1].text)[0] for function in tree.find("function")}
    for statement in tree.find("tilde"):
        name = statement.parts[1].text
        is_unknown = name not in own | functions.DISCRETE | functions.CONTINUOUS
        if is_unknown and any(name == other.name for other in foreign.translations()):
            place = source.place(statement.start)
            lines = [f"Stan has no distribution {name}, in {place}:", source.excerpt(place)]
            raise ModelError("\n".join([*lines, *foreign.advice(source, place)]))


def _refuse_integers(source: Source, parameters: dict[str, Declaration]) -> None:
    for variable in parameters.values():
        if variable.base == "int":
            place = source.place(variable.position)
            raise ModelError(
                f"The parameter {variable.name} is an integer, in {place}:\n"
                f"{source.excerpt(place)}\n"
                "Stan samples by gradients, so unlike JAGS it has no discrete parameters. Sum "
                f"{variable.name} out: add up the density over its possible values with "
                "log_sum_exp or log_mix, and draw it afterwards in generated quantities. Stan's "
                "User's Guide shows how, under Latent Discrete Parameters."
            )
