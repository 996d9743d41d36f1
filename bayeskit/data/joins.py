"""Which column is the key of each size in each table. Tables are paired by key, or refused."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.data.inputs import Data, fold
from bayeskit.data.keys import (
    Keys,
    along_index,
    among,
    as_text,
    count_from_one,
    flatten,
    holds_labels,
    is_discrete,
)
from bayeskit.data.long_tables import settle_shapes
from bayeskit.data.tables import Table, holders
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import Program
from bayeskit.readers.cells import as_typed


def find_keys(
    tables: list[Table], data: Data, program: Program, keyed: Mapping[str, Keys]
) -> set[str]:
    """Set the `keys` of each table. Return the sizes on which a table of groups is joined.

    `keyed` has the keys that other inputs give to a size: a dict's, or a matrix's headers.
    """
    _state_keys(tables, data, program)
    joined = set()
    for table in tables:
        for size, indexes in _indexes_elsewhere(table, tables, data, program).items():
            if _join_groups(table, size, indexes, tables, data):
                joined.add(size)
    for table in tables:
        settle_shapes(table, data, program.facts.outcomes)
        _key_by_indexes(table)
        _key_by_labels(table, data.labels)
        for size in table.row_sizes():
            if size in keyed and size not in table.keys and not _is_labelled(table, None):
                _join_keyed(table, size, keyed[size])
    for size in dict.fromkeys(size for table in tables for size in table.row_sizes()):
        sharing = [table for table in tables if size in table.row_sizes()]
        if len(sharing) > 1:
            _join_rows(sharing, size)
    return joined


def _state_keys(tables: list[Table], data: Data, program: Program) -> None:
    """What `keys=` says."""
    sizes = {size for variable in program.data.values() for size in variable.dims}
    sizes |= {variable.indexes for variable in program.data.values() if variable.indexes}
    stated = [name for names in data.key_columns.values() for name in names]
    for name in filter(None, [data.labels, *stated]):
        holders(name, tables)
    for size, names in data.key_columns.items():
        if size not in sizes:
            raise DataError(
                f"keys: the data have no size {size}.{suggestion(size, sizes)} Their sizes are "
                f"{listing(sorted(sizes))}."
            )
        for table in tables:
            if headers := [table.find(name) for name in names if table.has(name)]:
                table.keys[size] = headers


def _indexes_elsewhere(
    table: Table, tables: list[Table], data: Data, program: Program
) -> dict[str, dict[Declaration, Any]]:
    """For each size whose groups this table's rows could be, the indexes and their values."""
    found: dict[str, dict[Declaration, Any]] = {}
    for variable in program.data.values():
        size = variable.indexes
        if not size or not variable.dims or variable.dims[0] in table.row_sizes():
            continue
        homes = [other for other in tables if variable in other.indexes(size)]
        if homes:
            value = homes[0].frame[homes[0].indexes(size)[variable]]
        elif variable.name in data.values:
            value = data.values[variable.name]
        else:
            continue
        found.setdefault(size, {})[variable] = value
    return {size: indexes for size, indexes in found.items() if not table.indexes(size)}


def _join_groups(
    table: Table, size: str, indexes: Mapping[Declaration, Any], tables: list[Table], data: Data
) -> bool:
    """Find the key of a table of groups. Return whether it has one."""
    named = [data.columns.get(index.name) for index in indexes] + [index.name for index in indexes]
    named = [table.find(name) for name in named if isinstance(name, str) and table.has(name)]
    if size not in table.row_sizes():
        is_bare_list = not table.supplies and named and table.frame[named[0]].is_unique
        if is_bare_list:
            table.keys.setdefault(size, named[:1])
        return size in table.keys
    if size in table.keys or named:
        table.keys.setdefault(size, named[:1])
        return True
    used = as_text(
        pd.Index(pd.concat([flatten(own) for own in indexes.values()]).dropna().unique())
    )
    is_text = any(map(holds_labels, indexes.values()))
    if is_text and (matching := _holding(table, used, size)):
        table.keys[size] = matching
        return True
    is_from_table = any(other.indexes(size) for other in tables)
    if _is_labelled(table, data.labels, is_indexed=True):
        return is_from_table
    holding = [
        header
        for header, column in table.spare().items()
        if not count_from_one(column) and among(used, as_text(pd.Index(column))).all()
    ]
    # A plain list counts the rows as they are given, unless it could be their keys.
    suspects = holding or (_possible_keys(table) if is_from_table else [])
    is_in_order = table.frame.index.is_monotonic_increasing or not is_from_table
    if not suspects and (is_in_order or any(map(count_from_one, table.spare().values()))):
        return False
    index = next(iter(indexes)).name
    reason = listing(map(repr, suspects)) if suspects else "reordered rows"
    advice = f"Give it a column {index!r}, with each group's value of {index}"
    if holding:
        advice = f"Name its key, as in keys={{{size!r}: {str(holding[0])!r}}}, or drop that column"
    raise DataError(
        f"Nothing joins {index} to its groups in {table.title}, which is not taken in order "
        f"since it has {reason}. {advice}."
    )


def _holding(table: Table, used: "pd.Index[str]", size: str) -> list[Any]:
    """The column that has most of the labels in use, as `team` does for `home` and `away`."""
    columns = {header: as_text(pd.Index(as_typed(table.frame, header))) for header in table.spare()}
    counts = {header: int(among(used, own).sum()) for header, own in columns.items()}
    best = [header for header, count in counts.items() if 0 < count == max(counts.values())]
    best = [header for header in best if columns[header].is_unique] or best
    if any(not columns[header].equals(columns[best[0]]) for header in best):
        raise DataError(
            f"The groups in {table.title} could be named by {listing(map(repr, best))}. Say "
            f"which, as in keys={{{size!r}: {str(best[0])!r}}}."
        )
    return best[:1]


def _is_labelled(table: Table, labels: str | None, *, is_indexed: bool = False) -> bool:
    along = along_index(table.frame.index, table.title, is_indexed=is_indexed)
    return table.has(labels) or isinstance(along, Keys)


def _possible_keys(table: Table, *, counters: bool = False) -> list[Any]:
    """Unused columns that could name the rows. Those that count them mostly add nothing."""
    return [
        header
        for header, column in table.spare().items()
        if is_discrete(column)
        and column.notna().any()
        and column.dropna().is_unique
        and (counters or not count_from_one(column))
    ]


def _key_by_indexes(table: Table) -> None:
    """A quantity of each group may be repeated on the rows of its group."""
    for size in table.row_sizes():
        if size not in table.keys and (indexes := table.indexes(size)):
            table.keys[size] = list(dict.fromkeys(indexes.values()))


def _key_by_labels(table: Table, labels: str | None) -> None:
    """`labels=` names the rows, unless its column already says which group a row is in."""
    header = table.find(labels)
    if header is None or any(header in headers for headers in table.keys.values()):
        return
    if any(header in table.indexes(v.indexes or "").values() for v in table.supplies):
        return
    sizes = [size for size in table.row_sizes() if size not in table.keys]
    table.keys |= {size: [header] for size in sizes}
    if not sizes and table.keys:
        table.names[next(iter(table.keys))] = header


def _join_keyed(table: Table, size: str, keys: Keys) -> None:
    """A table follows another input's keys in order only if it has nothing to say against it."""
    matching = [table.find(keys.column)] if table.has(keys.column) else []
    if not matching and not keys.text.str.isdigit().all():
        matching = _holding(table, keys.text, size)
    suspects = _possible_keys(table, counters=not keys.text.is_monotonic_increasing)
    if matching:
        table.keys[size] = matching
    elif suspects and len(keys.text) == len(table.frame):
        raise DataError(
            f"{keys.source} has the labels {listing(keys.text, 3)}, and {table.title} is not "
            f"paired with them by position, since it has {listing(map(repr, suspects))}. Name its "
            f"key, as in keys={{{size!r}: {str(suspects[0])!r}}}, or pass {keys.source} as a plain "
            "array in the order of the rows."
        )


def _join_rows(tables: list[Table], size: str) -> None:
    """Tables that hold the same rows are joined on the columns that they all have."""
    if all(size in table.keys or _is_labelled(table, None) for table in tables):
        return
    names = [fold(header) for header in tables[0].frame.columns.drop_duplicates(keep=False)]
    names = [name for name in names if all(table.has(name) for table in tables)]
    if _are_in_step([table.frame[[table.find(name) for name in names]] for table in tables]):
        return
    shared = [_as_text(table, names) for table in tables]
    for name in names:
        if all(own[name].is_unique for own in shared):
            _refuse_disagreement(name, shared, size)
            for table in tables:
                table.keys[size] = [table.find(name)]
            return
    if names and not any(own.duplicated().any() for own in shared):
        for table in tables:
            joint = pd.MultiIndex.from_arrays([as_typed(table.frame, table.find(n)) for n in names])
            table.frame = table.frame.set_axis(joint.set_names([None] * len(names)))
        return
    suspects = [
        str(header) for table in tables for header in table.keys.get(size, _possible_keys(table))
    ]
    if suspects or not all(own.equals(shared[0]) for own in shared):
        found = listing(map(repr, suspects or names))
        raise DataError(
            f"{len(tables)} tables run along {size}, and no column that all have identifies the "
            f"rows. They are not paired by position, because of {found}. Name the key of each, as "
            f"in keys={{{size!r}: {suspects or ['id']}}}; or, if the rows do match, pass "
            "pandas.concat(tables, axis=1)."
        )


def _are_in_step(shared: list[pd.DataFrame]) -> bool:
    """Whether the tables have a key in common, and already agree row by row."""
    first = shared[0]
    is_alike = all(first.equals(own.set_axis(first.columns, axis=1)) for own in shared[1:])
    return is_alike and any(column.is_unique for _, column in first.items())


def _as_text(table: Table, names: list[str]) -> pd.DataFrame:
    columns = (pd.Index(as_typed(table.frame, table.find(name))) for name in names)
    return pd.DataFrame({name: as_text(own) for name, own in zip(names, columns, strict=True)})


def _refuse_disagreement(key: str, shared: list[pd.DataFrame], size: str) -> None:
    """Another column in common may be the real key, and this one a mere row number."""
    first, *others = (own.set_index(key) for own in shared)
    for other in others:
        left, right = first.align(other, "inner", axis=0)
        if len(unlike := first.columns[np.asarray((left != right).any())]):
            raise DataError(
                f"Rows of two tables with the same {key!r} differ in {unlike[0]!r}. Say which "
                f"column joins them, as in keys={{{size!r}: {key!r}}}."
            )
