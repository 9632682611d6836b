"""What a file's name says of its person, haplotype and chromosome."""

import re
from pathlib import Path
from typing import NamedTuple

from analysis.errors import FileError
from analysis.readers.filenames import without_chromosome
from analysis.readers.source import plain_name

_EXTENSIONS = re.compile(r"(\.(msp|fb|anc|vcf|bp|lanc|bed|tsv|csv|txt|xlsx))+$", re.IGNORECASE)
# The sample is greedy: only the last part that could be a haplotype is one.
_HAPLOTYPE = re.compile(
    r"(?P<sample>.+)(?<![._-]hap)[._-](?P<haplotype>hap(?:lotype)?[._-]?[012AB]|[AB]|[012]$)(?P<rest>[._-].*)?",
    re.IGNORECASE,
)


class BedName(NamedTuple):
    sample: str
    haplotype: str
    rest: str


def without_extensions(path: Path) -> str:
    return _EXTENSIONS.sub("", plain_name(path))


def _haplotype_in_name(path: Path) -> re.Match[str] | None:
    return _HAPLOTYPE.fullmatch(without_chromosome(without_extensions(path)))


def names_a_haplotype(path: Path) -> bool:
    return _haplotype_in_name(path) is not None


def bed_name(path: Path) -> BedName:
    match = _haplotype_in_name(path)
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
