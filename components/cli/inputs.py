"""What commands take in: lists of names in an option, and files with rows that cannot be used."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analysis.study.inputs import Input


def comma_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def dropped_notes(items: Iterable["Input"]) -> list[str]:
    from components.wording import dropped_note

    return [note for item in items for note in dropped_note(item.label, item.account())]
