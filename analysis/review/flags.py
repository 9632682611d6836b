"""What a check can find."""

from dataclasses import dataclass
from enum import StrEnum


class Check(StrEnum):
    """Gravest first."""

    EFFECTS = "no effects"
    ALLELES = "swapped alleles"
    DIRECTION = "reversed effects"
    DUPLICATE = "duplicate"
    SCALE = "trait scale"
    ANCESTRY = "ancestry"
    FREQUENCY = "frequencies"
    BUILD = "build"
    P_VALUES = "p against beta/SE"
    INFLATION = "inflation"
    DEFLATION = "deflation"
    OVERLAP = "shared people"
    COVERAGE = "coverage"

    @property
    def gravity(self) -> int:
        return len(Check) - list(Check).index(self)


@dataclass(frozen=True)
class Flag:
    """`name` is the submission's. `sentence` gives the evidence, then its likely cause."""

    name: str
    check: Check
    sentence: str
