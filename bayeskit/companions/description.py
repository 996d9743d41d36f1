"""What the workflow must know of a companion program. A warm call imports no other file here."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

from bayeskit.errors import ModelError
from bayeskit.language.source import Source
from bayeskit.language.tree import Node

PREFIX = "bkc_"  # of every name that a companion adds
FITTED = f"{PREFIX}fit_"  # of the data from which means, sds and the like are taken
TOTALS = 3  # each pass begins with its count of terms, its top-level prior and its other priors


class Role(StrEnum):
    LIKELIHOOD = "likelihood"
    PRIOR = "prior"
    POPULATION = "population"  # a prior of effects, or one that rests on other parameters
    CONSTANT = "constant"
    UNCLEAR = "unclear"


class Mode(IntEnum):
    """What a pass through the program writes for each term, which is one entry of a statement."""

    SCORE = 1
    AS_WRITTEN = 2  # the score with its weight, as the program adds it
    REPLICATE = 3
    EXPECTED = 4
    FINGERPRINT = 5  # a number that changes with each argument of the term's density
    MASS = 6  # the total probability of a mixture's parts
    VALUE = 7
    CELL = 8  # which entry of the outcome, row by row from 1; 0 if not known; NaN if a parameter
    WEIGHT = 9
    STATEMENT = 10  # its number from 1, negative if it is of one observation with the term before
    NEW_EFFECTS = 11  # not terms, but the parameters, with those that were NaN drawn
    GENERATED = 12  # not terms, but the program's own generated quantities


class Output(IntEnum):
    """What is printed for each column."""

    DRAWS = 0
    FOR_LOO = 1
    FOR_INTERVAL = 2


class Fault(NamedTuple):
    """Why a step cannot be derived, and the smallest edit that would serve."""

    position: int
    reason: str


class UnreadableError(ModelError):
    """No companion can be written."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.reason)
        self.fault = fault


class Statement(NamedTuple):
    """A statement of the likelihood, or a loop whose every pass is one observation.

    `outcome` is the variable that it scores, and `variate` the text of what has the density.
    `inputs` are the data that its distribution rests on, and `given` the other outcomes there.
    `also_of` are the other outcomes that its variate is made from, as `y == 0` is from y.
    """

    position: int
    outcome: str
    variate: str
    sizes: tuple[str, ...]
    size_nodes: tuple[Node, ...]
    family: str
    tail: str
    is_continuous: bool
    is_transformed: bool
    is_shifted: bool
    is_recursive: bool
    is_mixture: bool
    is_conditional: bool
    has_mean: bool
    inputs: frozenset[str]
    given: frozenset[str]
    also_of: frozenset[str]
    no_scores: Fault | None
    no_draws: Fault | None

    @property
    def name(self) -> str:
        return self.outcome or self.variate or "observations"


class Companion(NamedTuple):
    """`parameters` are those that it reads, and `fitted` the data that it needs twice.

    `generated` are the program's own quantities that it can give, with the data that each rests
    on. `unclear` is the first statement that could be prior or likelihood, and `leak` the first
    bound or prior that rests on an outcome; `imputed` gives censored values a
    prior. `centred_by` are the outcomes whose mean or the like
    the program takes. `not_drawn` says why a parameter cannot have new entries.
    """

    source: Source
    parameters: tuple[str, ...]
    generated: dict[str, frozenset[str]]
    fitted: tuple[str, ...] = ()
    statements: tuple[Statement, ...] = ()
    unclear: Fault | None = None
    leak: Fault | None = None
    imputed: Fault | None = None
    centred_by: frozenset[str] = frozenset()
    population_inputs: frozenset[str] = frozenset()
    not_drawn: tuple[tuple[str, Fault], ...] = ()
