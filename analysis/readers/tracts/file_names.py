"""What a file's name says of its person, haplotype and chromosome."""

import re
from pathlib import Path
from typing import NamedTuple

from analysis.errors import FileError
from analysis.readers.source import plain_name

_EXTENSIONS = re.compile(r"(\.(msp|fb|anc|vcf|bp|lanc|bed|tsv|csv|txt|xlsx))+$", re.IGNORECASE)
_CHROMOSOME = re.compile(r"[._-]?(?:(?<![a-z])chr(?:om(?:osome)?)?[._-]?|chr)(?:\d{1,2}|X)(?![a-z\d])", re.I)
# The sample is greedy: only the last part that could be a haplotype is one.
_HAPLOTYPE = re.compile(
    r"(?P<sample>.+)(?<![._-]hap)[._-](?P<haplotype>hap(?:lotype)?[._-]?[012AB]|[AB]|[012]$)(?P<rest>[._-].*)?",
    re.IGNORECASE,
)


class BedName(NamedTuple):
    sample: str
    haplotype: str
    rest: str


def stem(path: Path) -> str:
    """The name without its extensions and a part such as `chr7`."""
    return _CHROMOSOME.sub("", _EXTENSIONS.sub("", plain_name(path))).strip("._-")


def names_a_chromosome(path: Path) -> bool:
    return _CHROMOSOME.search(path.name) is not None


def names_a_haplotype(path: Path) -> bool:
    return _HAPLOTYPE.fullmatch(stem(path)) is not None


def bed_name(path: Path) -> BedName:
    match = _HAPLOTYPE.fullmatch(stem(path))
    if not match:
        raise FileError(
            path, "the name does not say whose haplotype this is. Name the files ID_A.bed and ID_B.bed."
        )
    haplotype = re.sub(r"[._-]", "", match["haplotype"])
    return BedName(match["sample"].removesuffix("_anc"), haplotype, match["rest"] or "")


def without_part(name: str, part: str) -> str:
    """Without the last mention of `part`, however it is punctuated: `Mozabite1` mentions `Mozabite_1`."""
    letters = "[._ -]?".join(re.findall(r"[^\W_]", part))
    mentions = list(re.finditer(rf"(^|[._ -]){letters}(?![^\W_])", name, re.IGNORECASE)) if letters else []
    return (name[: mentions[-1].start()] + name[mentions[-1].end() :]).strip("._ -") if mentions else name
