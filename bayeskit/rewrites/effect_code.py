"""The Stan code for one standardised effect; standardise.py explains the method.

Flat vectors are in Stan's own order of storage, but those of correlated effects go group by group.
"""

from bayeskit.language.tree import Node
from bayeskit.language.types import FROM_VECTOR, MATRIX, SCALAR, Type
from bayeskit.language.unparse import code, operand, text_of
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.effects import Effect, varies
from bayeskit.rewrites.statements import in_place_of

_ENTRIES = "bk_r[bk_at@ + 1 : bk_at@ + bk_size@]"
_UNITS = "bk_given[bk_unit_at@ + 1 : bk_unit_at@ + bk_units@]"


class EffectCode:
    """`derived` are its places in the flat vectors, `opening` works out its unit, and `closing`
    sets the user's variable. In the code that is written here, @ stands for the effect's number."""

    def __init__(self, draft: Draft, effect: Effect, number: int) -> None:
        self._draft, self._effect, self._number = draft, effect, number
        self._sizes = [operand(size) for size in draft.types.sizes(effect.name)]
        self._variable = code(Node("name", effect.name))
        self._type = draft.types.of(Node("name", effect.name))
        self.has_one_unit = not effect.scale or self._is_single(effect.scale)
        if effect.multiplier:
            self.has_one_unit = effect.multiplier.type == SCALAR
        units, opening, closing = self._correlated() if effect.factor else self._independent()
        self.derived = self._numbered(
            f"""int bk_at@ = bk_raw_size; int bk_size@ = {" * ".join(self._sizes)};
            int bk_unit_at@ = bk_given_size; int bk_units@ = {units};
            bk_raw_size += bk_size@; bk_given_size += bk_units@;"""
        )
        self.opening = self._numbered(f"{{ {opening} }}")
        self.closing = self._numbered(f"{{ {closing} {self._heavy_tails()} }}")

    def _independent(self) -> tuple[str, str, str]:
        effect = self._effect
        place = "bk_given[bk_unit_at@ + 1]" if self.has_one_unit else _UNITS
        if effect.multiplier:
            opening = self._running(
                effect.multiplier.anchor, f"{place} = {effect.multiplier.text};"
            )
        elif not effect.scale:
            opening = f"{place} = 1;"
        elif self.has_one_unit:
            opening = self._running(effect.anchor, f"{place} = {code(effect.scale)};")
        else:
            opening = f"{self._flat(effect.scale, 'bk_scale')} {place} = bk_scale;"
        closing = self._flat(effect.location or Node("int", "0"), "bk_location")
        arguments = "bk_r, bk_at@, bk_size@, bk_location, bk_given, bk_unit_at@, "
        arguments += "bk_units@" if effect.scale else "0"
        if effect.scale:
            times = "bk_size@" if self.has_one_unit else "1"
            closing += self._log_scale(
                f"{times} * bk_log_scales(bk_given, bk_unit_at@, bk_units@, 1)"
            )
        if effect.is_centred:
            closing += f"if (!bk_tuned[@]) bk_r = bk_unscaled({arguments});"
        value = f"bk_scaled({arguments})"
        if not (effect.location or effect.scale):
            closing, value = "", _ENTRIES
        closing += self._from_vector(f"exp({value})" if effect.is_logged else value)
        return "1" if self.has_one_unit else "bk_size@", opening, closing

    def _correlated(self) -> tuple[str, str, str]:
        effect = self._effect
        groups, width = self._sizes[effect.group_axis], self._sizes[1 - effect.group_axis]
        anchor = effect.multiplier.anchor if effect.multiplier else effect.anchor
        opening = self._running(anchor, f"{_UNITS} = to_vector({effect.factor});")
        turn = "" if effect.group_axis else "'"  # between the user's order and a group to a column
        value, standard = (
            f"to_matrix({_ENTRIES}, {width}, {groups})",
            self._as_matrix(_ENTRIES) + turn,
        )
        closing = ""
        if effect.location:
            location = self._table(effect.location, "bk_table", f"bk_location = bk_table{turn};")
            closing = f"matrix[{width}, {groups}] bk_location; {location}"
            standard += " - bk_location"
        if effect.is_centred:
            closing += f"matrix[{width}, {width}] bk_scale = to_matrix({_UNITS}, {width}, {width});"
            closing += self._log_scale(
                f"{groups} * bk_log_scales(bk_given, bk_unit_at@, {width}, {width} + 1)"
            )
            value, standard = f"bk_scale * {value}", f"mdivide_left_tri_low(bk_scale, {standard})"
        standard = standard.replace("''", "")
        if standard != value:
            closing += f"if (!bk_tuned[@]) {_ENTRIES} = to_vector({standard});"
        value = f"bk_location + {value}" if effect.location else value
        return f"{width} * {width}", opening, closing + self._from_matrix(f"({value}){turn}")

    def _log_scale(self, total: str) -> str:
        """A term of the density as written, which the Jacobian cancels in tuned coordinates."""
        declaration = f"real bk_logs = {total};"
        if not self._effect.is_centred:
            return declaration
        return f"{declaration} if (bk_tuned[@]) bk_log_scale += bk_logs; else bk_prior -= bk_logs;"

    def _heavy_tails(self) -> str:
        """All effects are given the standard normal density, so this takes it off again."""
        if not self._effect.degrees:
            return ""
        density = f"bk_term = student_t_lpdf({_ENTRIES} | {code(self._effect.degrees)}, 0, 1);"
        return f"""real bk_term; {self._running(self._effect.anchor, density)}
            bk_prior += bk_term + 0.5 * bk_sum_of_squares(bk_r, bk_at@, bk_size@);"""

    def _is_single(self, argument: Node) -> bool:
        return self._draft.types.of(argument) == SCALAR and not varies(self._effect, argument)

    def _flat(self, argument: Node, name: str) -> str:
        """Declare and set one number, or one for each entry."""
        effect = self._effect
        if self._is_single(argument):
            setting = self._running(effect.anchor, f"{name}[1] = {code(argument)};")
            return f"vector[1] {name}; {setting}"
        if len(self._sizes) == 2:
            turn = "" if self._type == MATRIX else "'"
            setting = self._table(argument, "bk_table", f"{name} = to_vector(bk_table{turn});")
        elif effect.loops:
            setting = self._running(
                effect.prior, f"{name}[{effect.counters[0]}] = {code(argument)};"
            )
        else:
            setting = self._running(effect.prior, f"{name} = to_vector({code(argument)});")
        return f"vector[bk_size@] {name}; {setting}"

    def _table(self, argument: Node, name: str, then: str) -> str:
        """Fill a matrix of the effect's shape with an argument of its prior, and go on."""
        (row, column), (rows, columns) = self._effect.counters, self._sizes
        kind, value = self._draft.types.of(argument), code(argument)
        if row and column:
            filling = f"{name}[{row}, {column}] = {value};"
        elif column:
            value = f"rep_vector({value}, {rows})" if kind == SCALAR else f"to_vector({value})"
            filling = f"{name}[ : , {column}] = {value};"
        else:
            if kind and kind.rank == 2:  # an array with a vector for each group
                value = f"{operand(argument)}[bk_j]"
            value = (
                f"rep_row_vector({value}, {columns})"
                if kind == SCALAR
                else f"to_row_vector({value})"
            )
            loop = "" if row else f"for (bk_j in 1 : {rows})"
            filling = f"{loop} {name}[{row or 'bk_j'}] = {value};"
        setting = self._running(self._effect.prior, filling)
        return f"{{ matrix[{rows}, {columns}] {name}; {setting} {then} }}"

    def _running(self, statement: Node, text: str) -> str:
        """Run some code with the values that the variables have at a statement of the user's."""
        new = self._draft.parsed(self._numbered(text), statement.start)
        return f"{{ {text_of(in_place_of(statement, new, self._draft.sampled))} }}"

    def _numbered(self, text: str) -> str:
        return text.replace("@", str(self._number))

    def _as_matrix(self, vector: str) -> str:
        rows, columns = self._sizes
        if self._type == MATRIX:
            return f"to_matrix({vector}, {rows}, {columns})"
        return f"to_matrix({vector}, {columns}, {rows})'"

    def _from_vector(self, vector: str) -> str:
        if self._type in FROM_VECTOR:
            return f"{self._variable} = {FROM_VECTOR[self._type]}({vector});"
        return self._from_matrix(self._as_matrix(vector))

    def _from_matrix(self, matrix: str) -> str:
        matrix = matrix.removesuffix("''")
        if self._type == MATRIX:
            return f"{self._variable} = {matrix};"
        if self._type == Type(2, "scalar"):
            return f"{self._variable} = to_array_2d({matrix});"
        rows, columns = self._sizes
        turn = "'" if self._type == Type(1, "vector") else ""
        return f"""{{ matrix[{rows}, {columns}] bk_table = {matrix};
            for (bk_j in 1 : {rows}) {self._variable}[bk_j] = bk_table[bk_j]{turn}; }}"""
