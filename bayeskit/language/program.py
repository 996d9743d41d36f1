"""What the rest of bayeskit needs to know about a program."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bayeskit.errors import ModelError
from bayeskit.language.declarations import Declaration
from bayeskit.language.facts import Facts, recall, store
from bayeskit.language.source import Source, parse_source
from bayeskit.language.tree import Node

if TYPE_CHECKING:
    from bayeskit.language.flow import Flow

# The naming conventions that let bayeskit drive a program; docs/workflow.md describes them.
PRIOR_SWITCH = "prior_only"
CHECKS_SWITCH = "with_checks"
NEW = "_new"
REPLICATE = "_rep"
LOG_DENSITIES = ("log_lik", "lprior")


class Program:
    """A program and the variables that it reads and writes. It is parsed when first asked.

    `written` is the user's text, and `source` the same in today's syntax.
    """

    def __init__(self, written: Source, name: str = "model", *, bundled: bool = False) -> None:
        self.written, self.name, self.bundled = written, name, bundled

    def __getstate__(self) -> dict[str, Any]:
        """All else can be worked out again, by whichever release opens the pickle."""
        return {"written": self.written, "name": self.name, "bundled": self.bundled}

    @cached_property
    def facts(self) -> Facts:
        facts: Facts = recall(f"facts {self._key}") or self._read()[0]
        return facts

    @cached_property
    def tree(self) -> Node:
        tree: Node = recall(f"tree {self._key}") or self._read()[1]
        return tree

    @cached_property
    def flow(self) -> "Flow":
        from bayeskit.language.flow import Flow

        return Flow(self.source, self.tree)

    @property
    def _key(self) -> str:
        return f"{self.written.digest} {bool(self.written.old_comments)}"

    def _read(self) -> tuple[Facts, Node]:
        from bayeskit.language.analysis import read_program  # which imports lark

        try:
            facts, tree = read_program(self.written)
        except RecursionError:
            raise ModelError(
                f"{self.written.name} nests its operators or statements hundreds deep, which is "
                "past the limit. Name the inner parts as variables."
            ) from None
        store(f"facts {self._key}", facts)
        store(f"tree {self._key}", tree)
        return facts, tree

    @cached_property
    def source(self) -> Source:
        return self.written.edited(self.facts.edits)

    @property
    def is_old(self) -> bool:
        return bool(self.facts.edits or self.written.old_comments)

    @property
    def upgrade_notice(self) -> str:
        remarks = self.facts.remarks.items()
        lines = [
            f"{self.written.name} is in Stan's old syntax, and was upgraded in memory. "
            "`bayeskit upgrade FILE` prints the result.",
            *(f"  {self.written.place(position)}: {remark}." for position, remark in remarks),
        ]
        return "\n".join(lines)

    @property
    def version(self) -> str | None:
        found = re.search(r"^// *version: *(\S+)", self.written.code, re.MULTILINE)
        return found[1] if found else None

    @property
    def data(self) -> dict[str, Declaration]:
        return self.facts.data

    @property
    def parameters(self) -> dict[str, Declaration]:
        return self.facts.parameters

    @property
    def generated(self) -> dict[str, Declaration]:
        return self.facts.generated

    @cached_property
    def outputs(self) -> dict[str, Declaration]:
        return self.parameters | self.facts.transformed | self.generated

    @property
    def random_outputs(self) -> set[str]:
        """The generated quantities that rest on a random number."""
        return self.facts.random_outputs

    @cached_property
    def replicated(self) -> list[str]:
        return [name for name in self.data if name + REPLICATE in self.generated]

    @cached_property
    def for_checks(self) -> list[str]:
        computed = self.outputs.keys() - self.parameters.keys()
        replicates = [name + REPLICATE for name in self.replicated]
        return replicates + [name for name in LOG_DENSITIES if name in computed]

    @cached_property
    def sizes(self) -> set[str]:
        """The data variables that count something."""
        names = {name for own in self.data.values() for size in own.sizes for name in size.names}
        for index in self.data.values():
            if index.indexes and index.sizes:
                names |= index.upper.names if index.upper else {index.indexes}
        return {n for n, v in self.data.items() if n in names and v.base == "int" and not v.sizes}

    @property
    def ordered_sizes(self) -> set[str]:
        """The sizes along which the program takes a lag, a running sum, a trend or cut points."""
        return self.facts.ordered_sizes

    def is_ordinal(self, name: str) -> bool:
        """Whether an index is the outcome of an ordered regression, or is used as a number too."""
        return name in self.facts.ordinal

    @cached_property
    def prediction_inputs(self) -> list[str]:
        """The `_new` data. They may be left out of a fit, since the posterior ignores them."""
        names = (name for name in self.data if name.endswith(NEW))
        return [name for name in names if name not in self.facts.posterior_inputs]

    def has_parameters(self, values: Mapping[str, Any]) -> bool:
        return any(0 not in variable.shape(values) for variable in self.parameters.values())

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
