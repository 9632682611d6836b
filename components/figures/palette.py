"""One colour and one symbol per group or ancestry, the same on every page."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

from components.figures.theme import GREY

# Okabe and Ito's six, which colour-blind readers can all tell apart; then others, mostly Paul Tol's.
_COLOURS = (
    *("#e69f00", "#2a7fc9", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"),
    *("#aa4499", "#999933", "#7a68c9", "#44aa99", "#cc6677", "#a6761d"),
)
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x")
_USUAL_SLOTS = {
    **dict.fromkeys(("afr", "africa", "african"), 0),
    **dict.fromkeys(("eur", "europe", "european"), 1),
    **dict.fromkeys(("eas", "east_asia", "east_asian"), 2),
    **dict.fromkeys(("sas", "csa", "south_asia", "south_asian"), 3),
    **dict.fromkeys(("amr", "nat", "america"), 4),
}
UNLABELLED = "no label"
_NEUTRAL = (UNLABELLED, "unassigned")


@dataclass(frozen=True)
class Look:
    colour: str
    symbol: str


Palette = Mapping[str, Look]


def in_natural_order(labels: Iterable[str]) -> list[str]:
    """So that batch 2 comes before batch 10, and people without a label come last."""

    def key(label: str) -> tuple[bool, list[str]]:
        return label in _NEUTRAL, [
            part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label.lower())
        ]

    return sorted(sorted(set(labels)), key=key)


def palette(labels: Iterable[str], study_groups: Iterable[str] = ()) -> Palette:
    """Looks for `labels`. Those that are also among the study's groups keep the group's look."""
    labels, groups = in_natural_order(labels), in_natural_order(study_groups)
    slots: dict[str, int] = {}
    for batch in (groups if set(groups) & set(labels) else [], labels):
        coloured = [label for label in batch if label not in _NEUTRAL]
        for label in coloured:
            usual = _USUAL_SLOTS.get(label.lower().removesuffix("-like").rstrip("0123456789"))
            # NAT tracts share the colour of a group AMR, unless the two are shown together.
            if usual is not None and usual not in map(slots.get, coloured):
                slots.setdefault(label, usual)
        free = (slot for slot in count() if slot not in slots.values())
        for label in coloured:
            slots[label] = slots[label] if label in slots else next(free)
    return {label: look(slots[label]) if label in slots else Look(GREY, "circle-open") for label in labels}


def look(slot: int) -> Look:
    """12 colours and 7 symbols give 84 different pairs."""
    return Look(_COLOURS[slot % len(_COLOURS)], _SYMBOLS[slot % len(_SYMBOLS)])
