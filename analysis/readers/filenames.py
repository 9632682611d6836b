"""What a file's name says: its chromosome, and the name that it shares with its siblings."""

import re
from pathlib import Path

from analysis.genome import UNPLACED, chromosome_code
from analysis.readers.source import plain_name

_NUMBER = r"(0?[1-9]|1\d|2[0-6]|XY|X|Y|MT?)(?![\dA-Za-z])"
_MARKED = re.compile(rf"[._-]?(?:chromosome|chrom|chr)[._-]?{_NUMBER}", re.IGNORECASE)
# LDSC's --ref-ld-chr joins the number straight onto any prefix.
_BARE = re.compile(rf"(?:(?:^|[._-])c?|(?<=[A-Za-z])(?=\d+\.(?:l2\.ldscore|annot))){_NUMBER}")
_CHUNK = re.compile(r"[._-](?:part|chunk|block)[._-]?\d+(?![\dA-Za-z])", re.IGNORECASE)
_PC_WORDS = re.compile(r"eigenval(ue)?s?|eigenvec(tor)?s?|(?<![a-z])pcs(?![a-z])")
_EXTENSIONS = re.compile(
    r"(\.(txt|tsv|csv|tab|tbl|xlsx|out|h|vcf|bcf|bed|pgen|sumstats|stats|regenie|glm|linear|logistic|hybrid|firth"
    r"|q?assoc|fastgwa|eigenvec|eigenval|evec|eval|pcs|mds|sscore|profile|z|zscores?|ld|gwas|snp|q|l2|ldscore"
    r"|annot|tagging))+$",
    re.IGNORECASE,
)


def stem(path: Path) -> str:
    """The name without the extensions that only say what the format is."""
    return _EXTENSIONS.sub("", plain_name(path)) or plain_name(path)


def pairing_stem(path: Path) -> str:
    """The same for `locus.z` and `locus.ld`, and for flashpca's `pcs.txt` and `eigenvalues.txt`."""
    return _PC_WORDS.sub("", stem(path).lower()).strip("._-")


def last_number_in_name(path: Path) -> int:
    """The chromosome that `scores.7.sscore` would hold, if its number is one; or `UNPLACED`."""
    return next((chromosome_code(number) for number in reversed(_BARE.findall(path.name))), UNPLACED)


def without_chunk(name: str) -> str:
    return _CHUNK.sub("", name)


def chromosome_in_name(path: Path) -> int:
    """The chromosome in a name such as `gwas_chr7.txt` or `chr7/gwas.txt`, or `UNPLACED`."""
    match = _MARKED.search(path.name) or _MARKED.fullmatch(path.parent.name)
    return chromosome_code(match[1]) if match else UNPLACED


def without_chromosome(name: str, bare_number_of: int = UNPLACED) -> str:
    """`gwas_chr7` gives `gwas`. So does `gwas_7`, if the file is known to hold chromosome 7."""
    if _MARKED.search(name):
        return _MARKED.sub("", name, count=1).strip("._-")
    for match in reversed(list(_BARE.finditer(name))):
        if chromosome_code(match[1]) == bare_number_of:
            return (name[: match.start()] + name[match.end() :]).strip("._-")
    return name
