"""From a function's name in R, JAGS, SciPy or Stan to Stan's signatures."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

import pandas as pd

from bayeskit.errors import OptionError, listing
from bayeskit.language.foreign import Translation, translations
from bayeskit.toolchain.stan_functions import Signature, stan_functions

_DENSITY, _CDFS = ("lpdf", "lpmf"), ("cdf", "lcdf", "lccdf")
_FAMILY = (*_DENSITY, *_CDFS, "rng")
_PREFIXES = {"d": _DENSITY, "p": _CDFS, "q": ("qf",), "r": ("rng",)}
_METHODS = {
    **dict.fromkeys(["pdf", "logpdf", "pmf", "logpmf"], _DENSITY),
    **dict.fromkeys(["sf", "logsf"], ("lccdf",)),
    **dict.fromkeys(["ppf", "isf"], ("qf",)),
    "cdf": ("cdf",),
    "logcdf": ("lcdf",),
    "rvs": ("rng",),
}
_QUANTILES = {  # Stan has these under other names
    "normal": ("inv_Phi", "mean + sd * inv_Phi(p)"),
    "logistic": ("logit", "location + scale * logit(p)"),
    "beta": ("inv_inc_beta", "inv_inc_beta(a, b, p)"),
}
_GROUPS = {  # the names that Stan's manual gives to vectorised arguments
    "reals": ["real", "vector", "row_vector", "array[] real"],
    "ints": ["int", "array[] int"],
    "vectors": ["vector", "row_vector", "array[] vector", "array[] row_vector"],
}


@dataclass(frozen=True, repr=False)
class Signatures:
    """What `lookup` found. Printed, it gives the signatures and how the arguments translate.

    Attributes
    ----------
    table
        A DataFrame with a row for each signature.

    Examples
    --------
    >>> bk.lookup("dbinom").table.columns.tolist()
    ['function', 'arguments', 'returns', 'note']
    """

    table: pd.DataFrame

    def __repr__(self) -> str:
        found = self.table[self.table["function"] != ""]
        lines = list(found["function"] + "(" + found["arguments"] + ") => " + found["returns"])
        used = " ".join(lines)
        notes = [line for note in self.table["note"] for line in note.splitlines()]
        notes += [
            f"{name}: any of {', '.join(types)}." for name, types in _GROUPS.items() if name in used
        ]
        blocks = (
            "\n".join(textwrap.fill(line, 100, subsequent_indent="  ") for line in block)
            for block in (lines, dict.fromkeys(notes))
        )
        return "\n\n".join(blocks).strip()


def lookup(name: str) -> Signatures:
    """Find Stan's signatures for a function of R, JAGS, SciPy or Stan.

    Parameters
    ----------
    name
        Such as "rnorm", "dweib", "scipy.stats.gamma", "norm.logpdf", "ilogit" or "student_t".
        A name with several meanings gives them all.

    Returns
    -------
    Signatures
        Prints the signatures, then how the arguments translate. `.table` is a DataFrame.

    Raises
    ------
    OptionError
        If the name is unknown.

    Examples
    --------
    >>> bk.lookup("rnorm").table["function"].tolist()
    ['normal_rng']
    """
    if not isinstance(name, str):
        raise OptionError(f"name is {name!r}, but must be text, like 'rnorm'.")
    wanted = re.sub(r"^(scipy\.|\w+::)|\(\)$", "", name.strip())
    notes: dict[str, list[str]] = defaultdict(list)
    for function, found in (*_translations(wanted), *_own(wanted)):
        notes[function] += found
    if not notes:
        raise OptionError(f"{name!r} is no known name in R, JAGS, SciPy or Stan.{_near(wanted)}")
    rows = []
    for function, found in notes.items():
        signatures, omitted = _essential(stan_functions().get(function, []))
        found += [f"{function} also takes {omitted}."] if omitted else []
        note = "\n".join(dict.fromkeys(found))
        rows += [(function, *row, note) for row in _merged(signatures) or [("", "")]]
    return Signatures(pd.DataFrame(rows, columns=["function", "arguments", "returns", "note"]))


def _spellings(entry: Translation) -> dict[str, tuple[str, ...]]:
    """Each name that leads here and, for a distribution, the Stan suffixes it asks for."""
    if entry.language == "SciPy":
        if not entry.is_distribution:
            return {entry.name: (), f"special.{entry.name}": ()}
        names = (entry.name, f"stats.{entry.name}")
        methods = {f"{name}.{method}": _METHODS[method] for name in names for method in _METHODS}
        return dict.fromkeys(names, _FAMILY) | methods
    if not entry.is_distribution:
        return {entry.name: ()}
    return {prefix + entry.name[1:]: ends for prefix, ends in _PREFIXES.items()}


def _members(distribution: str, suffixes: tuple[str, ...]) -> list[str]:
    return [name for end in suffixes if (name := f"{distribution}_{end}") in stan_functions()]


def _translations(name: str) -> Iterator[tuple[str, list[str]]]:
    """The Stan functions that a foreign name stands for, with notes. "" stands for none."""
    for entry in translations():
        suffixes = _spellings(entry).get(name)
        if suffixes is None:
            continue
        if not (entry.is_distribution and entry.stan):
            yield entry.target, [entry.note]
            continue
        related = (other for other in translations() if other.target == entry.target)
        notes = [entry.note, *(other.note for other in related if "precision" in other.remark)]
        if suffixes in (_DENSITY, ("lccdf",)):
            notes.append("Stan's function returns the logarithm.")
        members = _members(entry.target, suffixes)
        yield from ((member, notes) for member in members)
        if not members:
            kind = "quantile" if suffixes == ("qf",) else "cumulative distribution"
            yield "", [f"Stan has no {kind} function for {entry.target}."]
        if suffixes == ("qf",) and entry.target in _QUANTILES:
            function, call = _QUANTILES[entry.target]
            yield function, [f"Write {call}.", *notes]


def _own(name: str) -> Iterator[tuple[str, list[str]]]:
    """The function or distribution of this name in Stan, with how others write a distribution."""
    normalised = re.sub(r"_lup([dm]f)$", r"_lp\1", name)
    for function in filter(stan_functions().__contains__, [normalised, *_members(name, _FAMILY)]):
        family, _, suffix = function.rpartition("_")
        related = [e for e in translations() if e.is_distribution and e.target == family]
        notes = [entry.note for entry in related if suffix in _FAMILY]
        if normalised != name:
            notes.append(f"{name} takes the same arguments, and drops constant terms.")
        yield function, notes


def _near(name: str) -> str:
    known = [*stan_functions(), *(s for entry in translations() for s in _spellings(entry))]
    known += [function[:-5] for function in stan_functions() if function.endswith(_DENSITY)]
    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold(), by_folded, n=4)
    return f" Near names: {listing(by_folded[match] for match in near)}." if near else ""


def _essential(signatures: list[Signature]) -> tuple[list[Signature], str]:
    """Set aside the variants that would bury the others, and say which those are."""
    omitted = []
    nests = any("[,," in "".join(signature.arguments) for signature in signatures)
    rules = [("complex", "complex values")]
    rules += [("array", "arrays"), ("[,", "arrays of more dimensions")] * nests
    for mark, words in rules:
        kept = [signature for signature in signatures if mark not in "".join(signature.arguments)]
        if 0 < len(kept) < len(signatures):
            signatures = kept
            omitted.append(words)
    return signatures, " and ".join(omitted)


def _merged(signatures: list[Signature]) -> list[tuple[str, str]]:
    """Join signatures that differ in one argument, so a row stands for every mix of its types."""
    rows = {tuple(frozenset([a]) for a in s.arguments): {s.returns} for s in signatures}
    for place in range(max(map(len, rows), default=0)):
        alike = defaultdict(list)
        for arguments in rows:
            alike[len(arguments), arguments[:place], arguments[place + 1 :]].append(arguments)
        joined = {}
        for (length, before, after), group in alike.items():
            types = [frozenset().union(*(row[place] for row in group))] if place < length else []
            joined[(*before, *types, *after)] = set().union(*(rows[row] for row in group))
        rows = joined
    return [
        (", ".join(map(_either, arguments)), " | ".join(sorted(returns, key=_plainest)))
        for arguments, returns in rows.items()
    ]


def _either(types: frozenset[str]) -> str:
    for name, members in _GROUPS.items():
        if types.issuperset(members):
            promoted = _GROUPS["ints"] if name == "reals" else []
            types = types.difference(members, promoted) | {name}
    return " | ".join(sorted(types, key=_plainest))


def _plainest(type_: str) -> tuple[int, str]:
    return len(type_), type_
