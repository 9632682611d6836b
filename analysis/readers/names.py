"""Finding the column for each role through a table of the names that tools give it."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from analysis.errors import ColumnError

if TYPE_CHECKING:
    from analysis.readers.head import Head

Names = Mapping[str, str]
"""For each role, its spellings in order of preference. Those before a `|` outrank those after it."""

_IGNORED = re.compile(r" \[\d+\]$|[\W_]+")


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """`P-value`, `p.value` and `#P_VALUE` are one name; so are a name and its repeat in a header."""
    return _IGNORED.sub("", name).lower()


def spellings(names: Names) -> Iterator[str]:
    return (normalise(word) for words in names.values() for word in words.replace("|", " ").split())


def find_columns(
    head: "Head", names: Names, chosen: Mapping[str, str], *, strict: Collection[str] = ()
) -> dict[str, str]:
    """The column for each role that has one.

    Parameters
    ----------
    chosen
        The user's own choices, which win. An empty name leaves the role without a column.
    strict
        Roles for which two differing columns of equal rank are an error, not a matter of preference.
    """
    present: dict[str, list[str]] = {}
    for name in head.names[:5000]:
        if name not in chosen.values():
            present.setdefault(normalise(name), []).append(name)
    found = {}
    for role, words in names.items():
        if role in chosen:
            if chosen[role]:
                found[role] = _chosen_column(head, role, chosen[role])
            continue
        for rank in words.split("|"):
            matches = [
                *dict.fromkeys(name for word in rank.split() for name in present.get(normalise(word), ()))
            ]
            if role in strict and len({tuple(head.cells(name)) for name in matches} - {()}) > 1:
                raise ColumnError(
                    head.path, role, f"{' and '.join(matches)} could each be the {role} column."
                )
            if matches:
                found[role] = next((name for name in matches if head.cells(name)), matches[0])
                break
    return found


def _chosen_column(head: "Head", role: str, wanted: str) -> str:
    for name in (*(name for name in head.names if name == wanted), *head.names):
        if normalise(name) == normalise(wanted):
            return name
    raise ColumnError(head.path, role, f"there is no column “{wanted}” to take as {role}.")
