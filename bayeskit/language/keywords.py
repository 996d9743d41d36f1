"""Words that older programs use as names, and that Stan has since reserved.

Such a variable is compiled under another name, and the user sees only their own.
"""

# Each opens a type or a statement today.
NEWER_KEYWORDS = frozenset(
    """array tuple complex complex_vector complex_row_vector complex_matrix sum_to_zero_vector
    sum_to_zero_matrix column_stochastic_matrix row_stochastic_matrix profile functions
    cholesky_factor_corr cholesky_factor_cov""".split()
)
RESERVED = NEWER_KEYWORDS | frozenset(
    "lower upper offset multiplier target jacobian fatal_error print reject".split()
)
SUFFIX = "_as_written"


def for_stan(name: str) -> str:
    """The name of a variable in the compiled program."""
    return name + SUFFIX if name in RESERVED else name


def as_written(text: str) -> str:
    """A name or a message from Stan, with the user's own names."""
    if SUFFIX in text:
        for name in RESERVED:
            text = text.replace(name + SUFFIX, name)
    return text
