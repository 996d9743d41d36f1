"""The flags of a user's make/local or environment that no build gets: they change results."""

import re

# stanc's optimiser changes the meaning of valid programs, at every level.
_STANC_OPTIMISER = re.compile(r"--?O.*|-fsoa")
# With these a C++ compiler assumes that nothing is NaN or infinite, or reorders arithmetic.
_INEXACT_MATH = re.compile(
    r"-Ofast|-mdaz-ftz|-f(fast-math|unsafe-math-optimizations|finite-math-only|associative-math"
    r"|reciprocal-math|approx-func|no-signed-zeros|no-honor-\w+|cx-limited-range"
    r"|single-precision-constant|fp-model=(fast|aggressive)|denormal-fp-math=.*)"
)
# Without the checks, an index out of range gives a number and no error.
_NO_RANGE_CHECKS = re.compile(r"-DSTAN_NO_RANGE_CHECKS(=.*)?")


def is_inexact_math(flag: str) -> bool:
    return bool(_INEXACT_MATH.fullmatch(flag))


def is_unsafe_for_cpp(flag: str) -> bool:
    return is_inexact_math(flag) or bool(_NO_RANGE_CHECKS.fullmatch(flag))


def is_unsafe_for_stanc(flag: str) -> bool:
    return bool(_STANC_OPTIMISER.fullmatch(flag))
