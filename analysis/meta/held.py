"""Asking the cache for a result without computing it."""

from typing import Any

from analysis.runtime.cache import cached


class _AbsentError(Exception):
    pass


def _absent() -> None:
    raise _AbsentError


def held(key_parts: tuple[object, ...]) -> Any:
    """The cached result, or None."""
    try:
        return cached(key_parts, _absent)
    except _AbsentError:
        return None
