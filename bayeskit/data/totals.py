"""Refuse a row that totals the others, since it would be fitted as an observation."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.keys import as_text, count_from_one
from bayeskit.errors import DataError, listing

# A word only lowers the evidence that the numbers must give, so the list need not be complete.
_WORDS = re.compile(
    r"\b(?:(?:sub|sous-?|grand)?tot(?:a+l\w*|aux)|sum(?:a|ma|me|men)?|soma|somm[ae]|all[ae]?"
    r"|overall|combined|pooled|mean|average|avg|\w*gesamt\w*|zwischensumme|mittelwert|tous|ensemble"
    r"|moyenne|todos|media|promedio|samtals|alls|i alt|yhteensä|kokku|razem|ogółem|celkem|spolu"
    r"|összesen|ukupno|toplam|jumlah|итого|всего|усього|разом|σύνολο|المجموع)\b"
    r"|[合总總小][计計]|합계|총계|कुल|รวม",
    re.IGNORECASE,
)
# Longer tables are not laid out by hand, so only their head is searched for words.
_LONGEST_SEARCHED = 20_000
_HEAD = 200
# With no word to go by, a sum counts only if luck would give it less often than this...
_CHANCE = 1 / 20
# ...and if it has this many terms: that one of three rows is the sum of two is too common.
_FEWEST_TERMS = 3
_ROUNDING = 1e-3  # a total is often worked out before its terms are rounded for show
_DECIMALS = 6


@np.errstate(all="ignore")  # infinity is a legal value
def refuse_totals(frame: pd.DataFrame, measured: Collection[Any]) -> None:
    """`measured` are the columns that the model takes as quantities."""
    if len(frame) < 3 or not len(measured):
        return
    rows = _named_totals(frame if len(frame) <= _LONGEST_SEARCHED else frame.iloc[:_HEAD])
    rows = rows or _bare_totals(_quantities(frame, measured))
    if rows:
        cells = listing(frame.iloc[rows[0]], 6)
        others = f" So is row {listing(row + 1 for row in rows[1:])}." if rows[1:] else ""
        raise DataError(
            f"Row {rows[0] + 1} ({cells}) looks like a total or an average of other rows.{others} "
            "Remove it or, if it is a real observation, pass bayeskit.Data(table, "
            "allow_totals=True); on the command line, --allow-totals."
        )


def _quantities(frame: pd.DataFrame, headers: Collection[Any]) -> list[NDArray[np.float64]]:
    """The columns of numbers, but for those that count the rows."""
    return [
        np.asarray(column.astype(float), np.float64)
        for header, column in frame.items()
        if header in headers
        and column.dtype.kind in "iuf"
        and not count_from_one(column.iloc[:_HEAD])
    ]


def _named_totals(frame: pd.DataFrame) -> list[int]:
    """Rows with a word for a total, or with no label, whose numbers bear that out."""
    texts = [column for _, column in frame.items() if column.dtype.kind in "OU"]
    if frame.index.dtype.kind == "O":
        texts.append(as_text(frame.index).to_series())
    for column in texts:
        codes, labels = pd.factorize(column.astype(str).where(column.notna(), ""))
        has_word = np.array([bool(_WORDS.search(label)) for label in labels.tolist()])[codes]
        named = has_word | (labels.str.strip() == "")[codes]
        if named.any() and any(
            _sum_up(own, named, has_word) for own in _quantities(frame, frame.columns)
        ):
            return list(np.flatnonzero(named))
    return []


def _sum_up(
    numbers: NDArray[np.float64], named: NDArray[np.bool_], has_word: NDArray[np.bool_]
) -> bool:
    """Whether each named row sums up all unnamed rows or, as subtotals do, a run next to it."""
    rows = np.flatnonzero(named)
    edges = [-1, *rows, len(numbers)]
    for n, row in enumerate(rows):
        options = [numbers[~named]]
        if len(rows) > 1:
            options += [numbers[edges[n] + 1 : row], numbers[row + 1 : edges[n + 2]]]
        options = [terms[np.isfinite(terms)] for terms in options]
        if not any(
            _is_sum(numbers[row], terms) or (has_word[row] and _is_mean(numbers[row], terms))
            for terms in options
            if np.count_nonzero(terms) > 1
        ):
            return False
    return True


def _is_sum(value: float, terms: NDArray[np.float64]) -> bool:
    return bool(np.isclose(value, terms.sum(), _ROUNDING, 0))


def _is_mean(value: float, terms: NDArray[np.float64]) -> bool:
    """To the digits shown, if those are enough to tell it from any other value in their range."""
    decimals = next((n for n in range(_DECIMALS) if round(value, n) == value), _DECIMALS)
    step = 10.0**-decimals
    return bool(abs(value - terms.mean()) <= step / 2 and step <= _CHANCE * np.ptp(terms))


def _bare_totals(columns: list[NDArray[np.float64]]) -> list[int]:
    """Rows that are the sum of all others. If only some columns say so, the bar is higher."""
    patterns: dict[int, list[tuple[float, ...]]] = {}
    for numbers in columns:
        whole = numbers.sum()
        if not np.isfinite(whole):
            numbers = np.where(np.isfinite(numbers), numbers, 0)
            whole = numbers.sum()
        largest = numbers.max() if whole > 0 else numbers.min()
        if np.isclose(2 * largest, whole, 1e-9, 0) and np.count_nonzero(numbers) > _FEWEST_TERMS:
            row = int(np.argmax(numbers == largest))
            patterns.setdefault(row, []).append(_in_own_steps(numbers))
    rows = []
    for row, found in patterns.items():
        # A row that is n steps large is the sum of the others about once in n. A column that is
        # a multiple of another has the same steps, and adds no evidence.
        chance = np.prod([1 / abs(steps[row]) for steps in set(found)])
        is_unanimous = len(found) == sum(np.isfinite(numbers[row]) for numbers in columns)
        if chance <= (_CHANCE if is_unanimous else _CHANCE**2):
            rows.append(row)
    return rows


def _in_own_steps(numbers: NDArray[np.float64]) -> tuple[float, ...]:
    """The numbers as multiples of the largest step that they share: 10, 30, 40 as 1, 3, 4."""
    scale = 10.0 ** (12 - np.ceil(np.log10(np.abs(numbers).max())))
    whole = np.rint(numbers * scale).astype(np.int64)
    return tuple(whole // np.gcd.reduce(whole))
