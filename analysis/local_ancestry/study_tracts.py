"""A study's tracts as they are painted, and the names by which links refer to people."""

import hashlib
from dataclasses import dataclass, replace

import pandas as pd

from analysis.genome import Build
from analysis.readers.names import normalise
from analysis.readers.samples import SEX_COLUMNS
from analysis.readers.tracts import Tracts, without_second_x
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.study.people import People
from analysis.study.study import Study

ASSUMED_BUILD: Build = "GRCh38"


@dataclass(frozen=True)
class PaintedCohort:
    """`aliases` gives each person's ID by the keyed hash that stands for them in a link."""

    tracts: Tracts
    build: Build | None
    aliases: dict[str, str]
    males: pd.Index

    def of_person(self, sample: str) -> Tracts:
        """One person's tracts, with one X if they are male."""
        own = replace(self.tracts, frame=self.tracts.of_person(sample))
        return without_second_x(own, [sample] if sample in self.males else [])


def painted_cohort(study: Study, people: People, item: Input) -> PaintedCohort:
    tracts = item.read(Tracts)
    aliases = cached(("aliases", item.key()), lambda: _aliases(tracts))
    return PaintedCohort(tracts, study.build_of(item), aliases, _males(people))


def _aliases(tracts: Tracts) -> dict[str, str]:
    """The key comes from the tracts: a link outlives the server, and means nothing without the data."""
    key = hashlib.blake2b(tracts.frame[["start", "end"]].head(1 << 20).to_numpy().tobytes()).digest()
    return {
        hashlib.blake2b(sample.encode(), key=key, digest_size=7).hexdigest(): sample
        for sample in tracts.samples
    }


def _males(people: People) -> pd.Index:
    """From words only: a 1 is male to PLINK, but female in many other tables."""
    for name, values in people.frame.items():
        if normalise(str(name)) in SEX_COLUMNS and values.dtype != float:
            return values.index[values.str.lower().isin(["male", "m"])]
    return pd.Index([])
