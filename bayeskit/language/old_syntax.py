"""Today's form of a line written for Stan before 2.33, as most tutorials are."""

import re

_BOUNDS = r"(?:\s*<[^;]*?>)?"
_SIZES = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
_CONTAINER = r"(?:\w*vector|\w*matrix|\w*ordered|simplex|cholesky_factor_\w+)"
_REWRITES = [
    (r"#(?!include)", "//"),
    (
        rf"\b((?:int|real)\b{_BOUNDS}|{_CONTAINER}{_BOUNDS}\s*{_SIZES})\s*(\w+)\s*({_SIZES})",
        r"array\3 \1 \2",
    ),
    (rf"\b(int|real){_BOUNDS}\s*({_SIZES})", r"array\2 \1"),
    (rf"\b({_CONTAINER})\s*(\[[\s,]*\])", r"array\2 \1"),
    (r"(?<=[\w\] ])<-(?=\s)|(?<=[\w\]])<-(?=[^;()]*(?:\(.*)?;)", "="),
    (r"\bincrement_log_prob\s*\((.*)\)\s*;", r"target += \1;"),
    (r"\bget_lp\b", "target"),
    (r"\bfabs\b", "abs"),
    (r"\bcov_exp_quad\b", "gp_exp_quad_cov"),
    (r"\bmultiply_log\b", "lmultiply"),
    (r"\bbinomial_coefficient_log\b", "lchoose"),
    (r"\bif_else\s*\(([^,]*),\s*([^,]*),\s*", r"(\1 ? \2 : "),
    (r"\b(\w+)_(c?cdf)_log\s*\(([^,|]*),", r"\1_l\2(\3 |"),
    (r"\b(\w+_cdf)\s*\(([^,|]*),", r"\1(\2 |"),
    (
        r"\b((?:bernoulli|\w*binomial|categorical|multinomial|ordered|poisson)\w*)_log\s*\(([^,]*),",
        r"\1_lpmf(\2 |",
    ),
    (r"(?<![~\w])(?<!~ )(\w+)_log\s*\(([^,|]*),", r"\1_lpdf(\2 |"),
]


def modernize(line: str) -> str | None:
    """Return the line as it is written today, or None if nothing in it looks old."""
    if len(line) > 500:  # not typed by hand, and slow to match
        return None
    modern = line
    for old, new in _REWRITES:
        code, slashes, comment = modern.partition("//")
        modern = re.sub(old, new, code) + slashes + comment
    return modern if modern != line else None
