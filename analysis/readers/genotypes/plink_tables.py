"""The .bim, .pvar, .fam and .psam files that say what a PLINK file's rows and columns are.

Their rows are matched to genotypes by order, so none may be dropped, and an ID or allele written as NA
or - is taken literally. That is why they do not go through the general table reader.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.errors import FileError
from analysis.readers.table import chromosome_codes
from analysis.readers.text import read_lines

_BIM = ("CHROM", "ID", "CM", "POS", "ALT", "REF")
_FAM = ("FID", "IID", "PAT", "MAT", "SEX")
_MISSING = {"ID": ["."], "REF": [".", "0"], "ALT": [".", "0"]}
_SEXES = {"1": "male", "M": "male", "2": "female", "F": "female"}


def read_variants(path: Path) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A row per site, with its ALT alleles joined by commas; and the `##` lines."""
    header: list[str] = []
    parts = []
    for columns in _read_columns(path, _BIM, {"CHROM", "ID", "POS", "REF", "ALT"}, header):
        try:
            numbers = {"pos": np.asarray(pc.cast(columns["POS"], pa.int32()))}
            if "CM" in columns:
                numbers["cm"] = np.asarray(pc.cast(columns["CM"], pa.float64()))
        except pa.ArrowInvalid as error:
            raise FileError(
                path, f"a position is not a number ({error}). Write it again with PLINK."
            ) from None
        text = {name.lower(): _without(columns[name], codes) for name, codes in _MISSING.items()}
        parts.append(pd.DataFrame({"chrom": chromosome_codes(columns["CHROM"]), **numbers, **text}))
    variants = pd.concat(parts, ignore_index=True)
    has_map = "cm" in variants and variants["cm"].any()
    return variants[["chrom", "pos", "id", "ref", "alt", *(["cm"] if has_map else [])]], tuple(header)


def _without(cells: pa.Array, missing: list[str]) -> pd.Series:
    words: pd.Series = pc.if_else(pc.is_in(cells, pa.array(missing)), None, cells).to_pandas()
    return words


def read_samples(path: Path) -> pd.DataFrame:
    table = pd.concat(pa.table(columns).to_pandas() for columns in _read_columns(path, _FAM, {"IID"}, []))
    samples = pd.DataFrame({"sample": table["IID"]})
    for column, name in (("FID", "family"), ("PAT", "father"), ("MAT", "mother")):
        if column in table:
            samples[name] = table[column].mask(table[column] == "0")
    if "SEX" in table:
        samples["sex"] = table["SEX"].str.upper().map(_SEXES).astype("str")
    return samples.dropna(axis=1, how="all").reset_index(drop=True)


def _read_columns(
    path: Path, unnamed: Sequence[str], required: Collection[str], header: list[str]
) -> Iterator[dict[str, pa.Array]]:
    """Blocks of the columns in `unnamed`, which is also their order where no `#` line names them."""
    names, rows = list(unnamed), 0
    for lines in read_lines(path):
        text = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([lines.decode(path)]), "\n").flatten())
        is_comment = pc.starts_with(text, "#")
        for comment in text.filter(is_comment).to_pylist():
            if comment.startswith(("#CHROM", "#FID", "#IID")):
                names = comment[1:].split()
            else:
                header.append(comment)
        if absent := sorted(set(required) - set(names)):
            raise FileError(path, f"the header has no {absent[0]} column. Write it again with PLINK.")
        wanted = {name: names.index(name) for name in unnamed if name in names}
        width = max(wanted.values()) + 1
        is_row = pc.and_not(pc.not_equal(text, ""), is_comment)
        fields = pc.ascii_split_whitespace(text.filter(is_row), max_splits=width)
        for short in np.flatnonzero(np.asarray(pc.list_value_length(fields)) < width)[:1]:
            line = lines.first + int(np.flatnonzero(np.asarray(is_row))[short])
            raise FileError(path, f"this row has fewer than {width} fields. Is the file cut short?", line)
        if len(fields):
            rows += len(fields)
            yield {name: pc.list_element(fields, index) for name, index in wanted.items()}
    if not rows:
        raise FileError(path, "the file has no rows. Did the job that wrote it finish?")
