"""The heads of files with a column per person, of which a study holds one for each chromosome."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from analysis.readers.head import Head, Row

_SAMPLED_COLUMNS = 500


def slimmed(head: Head, used: Iterable[str] = ()) -> Head:
    """With only the first and the `used` columns' cells sampled, and one copy of the people for all files."""
    width = max([_SAMPLED_COLUMNS, *(head.names.index(name) + 1 for name in used)])
    rows = tuple(row[:width] for row in head.rows)
    return replace(head, names=_shared(head.names), header=_shared(head.header), rows=rows)


@lru_cache(2)
def _shared(names: Row) -> Row:
    return names
