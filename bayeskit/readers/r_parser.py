"""rdata's parser, taught to pass over what a workspace with a fitted model holds besides data."""

import re
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, parse_data
from rdata.parser._parser import BYTECODE_SPECIAL_SET
from rdata.parser._xdr import ParserXDR

# R's numbers for the types that rdata lacks, and for one of the same layout that it has: a raw
# vector and a string; a package and a namespace; two markers and the global environment.
_STAND_INS = {24: 9, 248: 249, 250: 253, 252: 253}
_WITHOUT_HEADER = {kind.value for kind in BYTECODE_SPECIAL_SET}
_USUAL_FORMAT = re.compile(rb"(RDX[23]\n)?X\n")


class _Parser(ParserXDR):
    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        if info_int in _WITHOUT_HEADER:
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        content, type_byte = self.file.getbuffer(), self.file.tell() + 3
        content[type_byte] = _STAND_INS.get(content[type_byte], content[type_byte])
        # An object within byte code is not byte code itself, as rdata would have it.
        return super().parse_R_object(reference_list)


def parse(content: bytes) -> RData:
    """Short forms stay as they are: rdata would expand any length, and cuts the end off 10:1."""
    start = _USUAL_FORMAT.match(content)
    if not start:
        return parse_data(content, expand_altrep=False)
    body = memoryview(content)[start.end() :]
    return _Parser(
        body, expand_altrep=False, altrep_constructor_dict=DEFAULT_ALTREP_MAP
    ).parse_all()
