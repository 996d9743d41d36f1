"""The one set of keys that an axis gets from all its inputs, and their order."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.keys import (
    Keys,
    Origin,
    among,
    as_text,
    categories_of,
    refuse_lookalikes,
    without_categories,
)
from bayeskit.errors import DataError, listing

_DATE_FORMATS = """ISO8601 %d-%m-%Y %m-%d-%Y %d-%b-%Y %d-%B-%Y %b-%d-%Y %B-%d-%Y %b-%Y %B-%Y
    %d%b%Y""".split()
_NUMBERED = r"^(\D*[^\d.-])(\d+)$"  # week12; not day-7 or p.25, whose numbers are unclear
_MOST_SHOWN = 60
_FEWEST_SORTED = 3  # two headers are in alphabetical order half the time


@dataclass(frozen=True)
class Axis:
    """The keys of an axis. `order` says in words where their order came from.

    A plain list may run along the axis only if that order `is_known` to the user.
    """

    keys: "pd.Index[str]"
    source: str
    order: str
    is_known: bool
    column: str | None = None

    @property
    def has_codes(self) -> bool:
        """Whether the keys are 1, 2, 3 and so on."""
        return self.keys[:1].equals(_codes(1)) and self.keys.equals(_codes(len(self.keys)))


def settle(
    size: str, complete: list[Keys], picked: list[Keys], *, matters: bool, is_key: bool
) -> Axis:
    """`complete` keys label an input's every entry; `picked` ones are the values of an index.

    `matters` says that the program depends on the order, and `is_key` that the keys locate
    things, and are not mere names for rows.
    """
    everything = [*complete, *picked]
    listed = [keys for keys in complete if keys.origin is not Origin.FOUND]
    listed.sort(key=lambda keys: keys.origin is not Origin.WRITTEN)
    members = (listed or complete or [_union(picked)])[0]
    text, order = _order(size, members, everything, matters, is_key)
    if members.origin is Origin.FOUND and not any(k.categories is not None for k in everything):
        refuse_lookalikes(members.text, members.source)
    axis = Axis(text, members.source, order, False, members.column)
    if listed:
        is_known = all(keys.text.equals(text) for keys in listed)
    elif any(keys.categories is not None and keys.categories.equals(text) for keys in everything):
        is_known = True
    else:
        is_known = axis.has_codes or (not _is_text(members.own) and members.text.equals(text))
    return replace(axis, is_known=is_known)


def _union(picked: list[Keys]) -> Keys:
    """All the labels of the indexes on one axis, with a Categorical's unused categories."""
    ordered = [keys for keys in picked if keys.is_ordered]
    parts = [without_categories(keys.own) for keys in picked if not ordered]
    types = (keys.own.dtype for keys in ordered or picked)
    parts += [categories_of(dtype) for dtype in types if isinstance(dtype, pd.CategoricalDtype)]
    own = parts[0].append(parts[1:])
    text = as_text(parts[0]).append([as_text(part) for part in parts[1:]])
    first = ~text.duplicated()
    return Keys(own[first], text[first], (ordered or picked)[0].source, Origin.FOUND)


def _order(
    size: str, members: Keys, everything: list[Keys], matters: bool, is_key: bool
) -> tuple["pd.Index[str]", str]:
    text = members.text
    stated = _category_orders([keys for keys in everything if keys.is_ordered], text)
    if any(not other.equals(stated[0]) for other in stated):
        raise DataError(f"Two ordered Categoricals give {size} different orders. Give them one.")
    if stated:
        return stated[0], "in the order of the categories"
    if members.origin is Origin.WRITTEN:
        if matters:
            _check_headers(size, members)
        return text, "as given"
    if members.origin is Origin.LISTED and not matters:
        if is_key and _is_whole(text[:1]) and among(text, _codes(len(text))).all():
            return _codes(len(text)), "by number"
        return text, "as given"
    if matters and len(text) > 1:
        return _by_meaning(size, members, is_key), "by number or date"
    if categories := _category_orders(everything, text):
        return categories[0], "in the order of the categories"
    return sort_labels(members), "sorted"


def _category_orders(sources: list[Keys], text: "pd.Index[str]") -> list["pd.Index[str]"]:
    """`text` in the order of each Categorical that has all of it."""
    orders = (keys.categories for keys in sources)
    return [own[among(own, text)] for own in orders if own is not None and among(text, own).all()]


def sort_labels(keys: Keys) -> "pd.Index[str]":
    """An order that is the same however the rows were shuffled, and means nothing more."""
    numbers = _numbers(keys)
    if numbers is None:
        return keys.text.sort_values()
    return keys.text[np.lexsort((keys.text.argsort().argsort(), numbers))]


def _evident_order(keys: Keys) -> "pd.Index[str] | None":
    """The labels in the order of their numbers or dates, if they have such."""
    places = _numbers(keys)
    if places is None:
        places = _dates(keys.text)
    if places is None:
        places = _numbered(keys.text)
    if places is None or len(np.unique(places)) < len(places):
        return None
    return keys.text[np.argsort(places)]


def _check_headers(size: str, keys: Keys) -> None:
    """Columns keep their order, unless it looks like that of the alphabet, as after a pivot."""
    evident = _evident_order(keys)
    if evident is None:
        is_doubtful = len(keys.text) >= _FEWEST_SORTED and keys.text.is_monotonic_increasing
    else:
        is_doubtful = not evident.equals(keys.text)
    if is_doubtful:
        raise DataError(
            f"The program depends on the order along {size}, and the columns of {keys.source} may "
            f"be out of order: {listing(keys.text)}. Put them in their order or, if they are, "
            f"pass {keys.source} as a plain array, with .to_numpy()."
        )


def _by_meaning(size: str, keys: Keys, is_key: bool) -> "pd.Index[str]":
    text, column = _evident_order(keys), keys.column or keys.source
    if text is None:
        shown = listing(map(repr, keys.text), _MOST_SHOWN)
        raise DataError(
            f"The program depends on the order along {size}, which the labels of {keys.source} do "
            "not settle. Pass numbers, or dates from pandas.to_datetime, or put the categories "
            "in their order in this line: "
            f"table[{column!r}] = pandas.Categorical(table[{column!r}], [{shown}], ordered=True). "
            "On the command line, use --order."
        )
    # Numbers that only name the rows may be serial numbers, which say nothing of time.
    if (
        not is_key
        and keys.origin is Origin.LISTED
        and not text.equals(keys.text)
        and _is_whole(text)
    ):
        raise DataError(
            f"The program depends on the order along {size}, and the labels of {keys.source} are "
            f"not in order. To sort by them, pass bayeskit.Data(table, keys={{{size!r}: "
            f"{column!r}}}). To keep the order of the rows, leave the labels out."
        )
    return text


def _numbers(keys: Keys) -> NDArray[Any] | None:
    """Numbers in the order of labels that are numbers, in text or not, or typed dates."""
    own = without_categories(keys.own)
    if not _is_text(own):
        return np.asarray(own.argsort().argsort())
    for part in (keys.text[:1], keys.text):  # most text shows at once that it is no number
        numbers = np.asarray(pd.to_numeric(part.to_numpy(), errors="coerce"), float)
        if np.isnan(numbers).any():
            return None
    return numbers


def _dates(text: "pd.Index[str]") -> NDArray[Any] | None:
    """The ranks of dates in text, if every way to read them gives the same."""
    readings = []
    for form in _DATE_FORMATS:
        spelt = text if form == "ISO8601" else text.str.replace(r"[/., ]+", "-", regex=True)
        dates = pd.to_datetime(spelt, format=form, errors="coerce", utc=True)
        if not dates.hasnans:
            readings.append(dates.to_series().rank().to_numpy())
    is_clear = readings and all(np.array_equal(readings[0], other) for other in readings)
    return readings[0] if is_clear else None


def _numbered(text: "pd.Index[str]") -> NDArray[Any] | None:
    """The numbers in labels such as week1 and week12."""
    parts = text.to_series().str.extract(_NUMBERED)
    if parts[0].hasnans or parts[0].nunique() > 1:
        return None
    return np.asarray(parts[1].astype(float))


def _is_text(labels: pd.Index) -> bool:
    return pd.api.types.infer_dtype(labels).startswith(("string", "mixed", "unknown", "empty"))


def _is_whole(text: "pd.Index[str]") -> bool:
    return bool(text.str.isdigit().all())


def _codes(count: int) -> "pd.Index[str]":
    return as_text(pd.RangeIndex(1, count + 1))
