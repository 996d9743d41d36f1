"""The command that brings a program to today's syntax."""

import re
import sys
from pathlib import Path

from bayeskit.atomic import replacing
from bayeskit.language import old_syntax
from bayeskit.language.keywords import RESERVED
from bayeskit.language.parser import parse
from bayeskit.language.source import read_source

_KEEP_BYTES = "surrogateescape"  # so that a comment in any encoding comes out as it went in


def upgrade(file: str, out: str | None = None) -> None:
    source = read_source(Path(file).expanduser(), undecodable=_KEEP_BYTES)
    edits, remarks = old_syntax.upgrade(source, parse(source), suffix="_")
    for position, remark in remarks.items():
        print(f"{source.place(position)}: {remark}.", file=sys.stderr)
    new_words = {word for text in edits.values() for word in re.findall(r"\w+", text)}
    for name in sorted(RESERVED):
        if f"{name}_" in new_words - set(source.tokens):
            print(f"{name} is now a keyword: it becomes {name}_, in the data too.", file=sys.stderr)
    text = old_syntax.upgraded_text(source, edits).encode("utf-8", _KEEP_BYTES)
    if out is None:
        sys.stdout.buffer.write(text)
    else:
        with replacing(Path(out).expanduser()) as draft:
            draft.write_bytes(text)
