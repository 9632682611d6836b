"""Telling a file's genome build from what it says and from where its positions end."""

import re
from collections.abc import Iterable

import numpy as np

from analysis.arrays import Ints
from analysis.genome import BUILDS, MT, Build, chromosomes

_MENTIONS: dict[Build, re.Pattern[str]] = {
    "GRCh37": re.compile(
        r"grch_?37|hg19|(?<![a-z0-9])(b|build[ _]?)37(?!\d)|length=249250621", re.IGNORECASE
    ),
    "GRCh38": re.compile(
        r"grch_?38|hg38|(?<![a-z0-9])(b|build[ _]?)38(?!\d)|length=248956422", re.IGNORECASE
    ),
}


def mentioned_build(*texts: Iterable[str]) -> Build | None:
    """The build named by the first group of texts that names exactly one. Put the surest group first."""
    for group in map("\n".join, texts):
        named = [build for build, pattern in _MENTIONS.items() if pattern.search(group)]
        if len(named) == 1:
            return named[0]
    return None


def build_that_fits(chrom: Ints, pos: Ints) -> Build | None:
    """The only build on which no position lies past its chromosome's end, if there is just one."""
    fitting = []
    for build in BUILDS:
        ends = np.full(MT + 1, np.iinfo(np.int32).max, np.int32)
        for code, chromosome in chromosomes(build).items():
            ends[code] = chromosome.length
        if not (pos > ends[chrom]).any():
            fitting.append(build)
    return fitting[0] if len(fitting) == 1 else None
