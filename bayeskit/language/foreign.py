"""How R, JAGS and SciPy write what Stan writes otherwise, and advice for those who mix them."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bayeskit.language.source import Place, Source

# Each is matched against the tokens of a line, with a space before and after each token.
_IDIOMS = {
    r"(^|[;{}]) (logit|log|probit|cloglog) \( [^;]*? \) (<-|=) ": (
        "Stan takes no link function on the left. Apply its inverse on the right: "
        "p[i] = inv_logit(...) for logit, exp for log, Phi for probit, inv_cloglog for cloglog."
    ),
    r"\) T \( ": "Stan truncates with square brackets, T[0, ], and a parameter needs the same "
    "bounds in its declaration.",
    r"\) [IC] \( ": "For censoring add the distribution's _lcdf or _lccdf to target. To bound a "
    "parameter, declare it with <lower=...>.",
    r"[A-Za-z]\w* \. [A-Za-z]": "A name in Stan has no dots: write tau_y for tau.y.",
    r"% \* %": "The matrix product, %*%, is * in Stan.",
    r"\* \*": "A power is ^ in Stan.",
}


class Translation(NamedTuple):
    """A line of foreign.toml, under one of its names."""

    is_distribution: bool
    language: str
    name: str
    arguments: str
    stan: str
    remark: str

    @property
    def target(self) -> str:
        """The first function or distribution in the Stan call, or ""."""
        found = re.search(r"(\w+)\(", self.stan)
        return found[1] if found else ""

    @property
    def note(self) -> str:
        if self.language == "Stan":
            return f"{self.name} is Stan's own; {self.remark}."
        match = f"is Stan's {self.stan}" if self.stan else "has no counterpart in Stan"
        remark = self.remark and f"; {self.remark}"
        module = "special." if self.language == "SciPy" and not self.is_distribution else ""
        return f"{self.language}: {module}{self.name}{self.arguments} {match}{remark}."


@cache
def translations() -> list[Translation]:
    import tomllib

    table = tomllib.loads(Path(__file__).with_name("foreign.toml").read_text("utf-8"))
    entries = []
    for kind, languages in table.items():
        for language, calls in languages.items():
            for call, meaning in calls.items():
                names, bracket, arguments = call.partition("(")
                stan, _, remark = meaning.partition("; ")
                entries += [
                    Translation(
                        kind == "distributions", language, n, bracket + arguments, stan, remark
                    )
                    for n in names.split("|")
                ]
    return entries


def advice(source: Source, place: Place) -> list[str]:
    """Lines to add to an error at `place`, if the program or that line is in JAGS's or R's way."""
    text = f" {' '.join(source.tokens)} "
    jags = [own for own in translations() if own.language == "JAGS"]
    distributions = [own for own in jags if f" ~ {own.name} ( " in text]
    is_jags = bool(distributions) and " parameters { " not in text
    lines = []
    if is_jags:
        lines.append(
            "This is a JAGS or BUGS model, and bayeskit runs Stan. A Stan program declares each "
            "variable in a data or a parameters block. See docs/from-r.md, Coming from RStan, "
            "rjags or R2jags."
        )
    else:
        on_line = (
            token for token, own in zip(source.tokens, source.places, strict=True) if own == place
        )
        text = f" {' '.join(on_line)} "
    functions = [
        own
        for own in translations()
        if own.language in ("JAGS", "R") and own not in distributions and own.target != own.name
        if f" {own.name} ( " in text and f" ~ {own.name} ( " not in text
        if own.language == "JAGS" or not is_jags
    ]
    lines += [own.note for own in [*distributions, *functions]]
    return lines + [hint for pattern, hint in _IDIOMS.items() if re.search(pattern, text)]
