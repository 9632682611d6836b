import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from analysis.alleles import Outcome, match_alleles
from analysis.arrays import slices
from analysis.heritability.matching import Finder
from analysis.readers.variant_keys import keyed


def messy_variants(rng, count):
    """Names and places repeat, are missing or disagree, and alleles are of all kinds."""
    number = rng.integers(1, 150, count)
    names = pd.Series(np.char.add("rs", number.astype(str))).mask(rng.random(count) < 0.3)
    pos = np.where(rng.random(count) < 0.05, rng.integers(0, 150, count), number)
    alleles = {name: rng.choice(["A", "G", "T", "AT"], count) for name in ("effect_allele", "other_allele")}
    return pd.DataFrame({"id": names, "chrom": 1, "pos": pos, **alleles})


@given(st.integers(0, 999), st.integers(40, 200), st.booleans())
def test_batches_match_as_the_whole_table_does(seed, size, is_other_build):
    rng = np.random.default_rng(seed)
    query, target = messy_variants(rng, 200), messy_variants(rng, 300)
    query["pos"] += is_other_build
    finder, asked = Finder(keyed(target)), keyed(query)
    rows, clashes = finder.settled(np.hstack([finder.candidates(asked[span]) for span in slices(200, size)]))
    whole = match_alleles(query, target, "keep")
    assert whole.matched.any()
    np.testing.assert_array_equal([rows, clashes], [whole.rows, whole.outcomes == Outcome.OTHER_ALLELES])
