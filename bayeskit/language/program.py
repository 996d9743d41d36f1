"""What the rest of bayeskit needs to know about a program."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from bayeskit.language import flow
from bayeskit.language.declarations import Block, Declaration, read_blocks
from bayeskit.language.source import Source, parse_source

# The naming conventions that let bayeskit drive a program; docs/workflow.md describes them.
PRIOR_SWITCH = "prior_only"
CHECKS_SWITCH = "with_checks"
NEW = "_new"
REPLICATE = "_rep"
LOG_DENSITIES = ("log_lik", "lprior")


class Program:
    """A program's source and the variables that it reads and writes."""

    def __init__(self, source: Source, name: str = "model", *, bundled: bool = False) -> None:
        self.source, self.name, self.bundled = source, name, bundled
        self._blocks = read_blocks(source.tokens)
        self.data = self._block("data").variables
        self.parameters = self._block("parameters").variables
        self.generated = self._block("generated quantities").variables
        transformed = self._block("transformed parameters").variables
        self.outputs = self.parameters | transformed | self.generated
        self.replicated = [name for name in self.data if name + REPLICATE in self.generated]
        self.for_checks = [name + REPLICATE for name in self.replicated]
        self.for_checks += [name for name in LOG_DENSITIES if name in transformed | self.generated]

    @property
    def version(self) -> str | None:
        found = re.search(r"^// *version: *(\S+)", self.source.code, re.MULTILINE)
        return found[1] if found else None

    def _block(self, name: str) -> Block:
        return self._blocks.get(name, Block())

    @property
    def has_random_data(self) -> bool:
        return any(token.endswith("_rng") for token in self._block("transformed data").tokens)

    def has_parameters(self, values: Mapping[str, Any]) -> bool:
        is_sized = any(0 not in variable.shape(values) for variable in self.parameters.values())
        return is_sized or bool(self._block("parameters").unread)

    @property
    def may_be_invalid(self) -> bool:
        """Whether the declarations that the data check rests on could not all be followed."""
        followed = sum(len(block.tokens) + 3 for block in self._blocks.values())
        unread = self._block("data").unread or self._block("parameters").unread
        return bool(unread) or followed != len(self.source.tokens)

    @cached_property
    def unread_data(self) -> set[str]:
        """The words of the data declarations that we could not follow and leave to Stan."""
        return {token for statement in self._block("data").unread for token in statement}

    @cached_property
    def sizes(self) -> set[str]:
        """The data variables that count something."""
        counts = [size for variable in self.data.values() for size in variable.sizes]
        counts += [v.upper for v in self.data.values() if v.upper and v.indexes and v.sizes]
        words = {token for count in counts for token in count}
        return {n for n, v in self.data.items() if n in words and v.base == "int" and not v.sizes}

    @cached_property
    def prediction_inputs(self) -> list[str]:
        """The `_new` data. They may be left out of a fit, since the posterior ignores them."""
        names = (name for name in self.data if name.endswith(NEW))
        return [name for name in names if not self._in_posterior(self._derived(name) | {name})]

    def shapes_posterior_through_transform(self, name: str) -> bool:
        """Whether new values would change what the parameters mean, as re-centring does."""
        blocks = [self._block("transformed parameters"), self._block("model")]
        sampled = flow.reach(self.parameters, blocks, self.sizes)
        carriers = flow.reach([name], blocks, self.sizes) - sampled
        functions = self._block("functions")
        is_summarised = any(carriers & flow.summarised(own, functions, sampled) for own in blocks)
        return is_summarised or self._in_posterior(self._derived(name))

    def definitions(self) -> list[tuple[str, str]]:
        """The assignments that rest on the data alone, up to the generated quantities."""
        names = ("transformed data", "transformed parameters", "generated quantities")
        blocks = [self._block(name) for name in names]
        sampled = flow.reach(self.parameters, blocks, self.sizes)
        return [own for block in blocks for own in flow.assignments(block) if own[0] not in sampled]

    def _derived(self, name: str) -> set[str]:
        block = self._block("transformed data")
        return flow.reach([name], [block], self.sizes) & block.variables.keys()

    def _in_posterior(self, names: set[str]) -> bool:
        blocks = ("parameters", "transformed parameters", "model")
        return any(names.intersection(self._block(block).tokens) for block in blocks)

    def is_ordinal(self, name: str) -> bool:
        """Whether the data variable is the outcome of an ordered regression."""
        outcome = rf"\b{name} (\[[^~;]*)?~ ordered_|ordered_\w+ \( {name}\b"
        return bool(re.search(outcome, " ".join(self.source.tokens)))

    def count_outputs(self, names: Iterable[str], values: Mapping[str, Any]) -> int:
        """How many numbers a draw of these variables has at least."""
        return sum(_count(self.outputs[name], values) for name in names)


def stored_program(name: str, code: str, *, bundled: bool) -> Program:
    """The program in a saved fit. It may include no file."""
    source = parse_source(code, f"the saved code of {name}", folder=None)
    return Program(source, name, bundled=bundled)


def _count(variable: Declaration, values: Mapping[str, Any]) -> int:
    width = sum(_count(member, values) for member in variable.members)
    width = width or (2 if variable.base == "complex" else 1)
    return width * math.prod(max(size or 0, 0) for size in variable.shape(values))
