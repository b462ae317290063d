"""A line diff for the terminal, with the words that changed picked out."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from rich.table import Table
from rich.text import Text


def render_diff(before: str, after: str) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(width=1)
    table.add_column(overflow="fold")
    for sign, line in _lines(before.splitlines(), after.splitlines()):
        table.add_row(Text(sign, line.style), line)
    return table


def _lines(before: list[str], after: list[str]) -> Iterator[tuple[str, Text]]:
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if tag == "equal":
            yield from ((" ", Text(line, "dim")) for line in before[start:end])
            continue
        old, new = "\n".join(before[start:end]), "\n".join(after[new_start:new_end])
        if start < end:
            yield from (("-", line) for line in _marked(old, new, "red"))
        if new_start < new_end:
            yield from (("+", line) for line in _marked(new, old, "green"))


def _marked(text: str, other: str, colour: str) -> list[Text]:
    """The lines of `text`, with the words that `other` lacks in bold."""
    words, other_words = (list(re.finditer(r"\w+|\S", each)) for each in (text, other))
    matcher = SequenceMatcher(None, [w[0] for w in words], [w[0] for w in other_words], False)
    marked = Text(text, colour)
    for tag, start, end, _, _ in matcher.get_opcodes():
        if tag != "equal" and start < end:
            marked.stylize("bold", words[start].start(), words[end - 1].end())
    return list(marked.split("\n", allow_blank=True))
