"""Selected people as a file for PLINK's --keep and --remove."""

import pandas as pd

from analysis.readers.genotypes import Genotypes
from analysis.readers.people import PeopleTable
from analysis.readers.source import Kind
from analysis.study.people import ids_in, join_people, readable
from analysis.study.study import Study


def keep_file(study: Study, keys: pd.Index) -> bytes:
    """FID and IID. The FID comes from the first file that gives the person one, and is otherwise 0."""
    people = join_people(study)
    lines = pd.Series(pd.NA, keys, dtype="str")
    for kind in (Kind.GENOTYPES, Kind.PCS, Kind.SAMPLES):
        for _, data in readable(study.of_kind(kind) if lines.isna().any() else []):
            if isinstance(data, Genotypes) and "family" in data.samples:
                families, ids = data.samples["family"].fillna("0"), pd.Index(data.samples["sample"])
            elif isinstance(data, PeopleTable) and data.families is not None:
                families, ids = data.families, data.frame.index
            else:
                continue
            own = pd.Series((pd.Index(families) + "\t" + ids).array, ids_in(data, people))
            lines = lines.fillna(own.reindex(keys))
    return "".join(lines.fillna("0\t" + keys.to_series()) + "\n").encode()
