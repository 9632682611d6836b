import tracemalloc

import numpy as np
import pandas as pd
import pytest

from analysis.heritability import observations
from analysis.heritability.from_files import results_at
from analysis.heritability.observations import described, observe
from analysis.readers.variant_keys import keyed
from analysis.writing import write_tsv

COUNT = 150_000


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    rng = np.random.default_rng(0)
    number = rng.integers(1, COUNT, COUNT)
    columns = {"SNP": np.char.add(rng.choice(["rs", "other"], COUNT, p=[0.9, 0.1]), number.astype(str))}
    columns |= {"CHR": 1, "BP": 100 * number, "A1": "A", "A2": rng.choice(["G", "C"], COUNT, p=[0.9, 0.1])}
    columns |= {"Z": rng.normal(size=COUNT), "N": 5_000, "INFO": rng.beta(20, 1, COUNT)}
    pd.DataFrame(columns).to_csv(path := tmp_path_factory.mktemp("results") / "gwas.csv", index=False)
    return results_at(path)


@pytest.mark.parametrize(
    "change",
    [{}, {"effect_allele": "G", "other_allele": "A"}, {"id": "none"}],
    ids=["name", "alleles", "place"],
)
def test_batches_give_the_whole_files_observations(results, change, monkeypatch):
    number = np.arange(1, COUNT, 2)
    reference = pd.DataFrame({"id": np.char.add("rs", number.astype(str)), "chrom": 1, "pos": 100 * number})
    reference = keyed(reference.assign(**change))
    whole = observe(results, reference)
    names = described(results, whole.own)
    written = pd.read_csv(results.paths[0]).iloc[whole.own]
    assert written["BP"].tolist() == reference["pos"][whole.rows].tolist()
    assert written["A2"].tolist() == names["other_allele"].tolist()
    monkeypatch.setattr(observations, "_BATCH", 1_000)
    monkeypatch.setattr(observations, "_MOST_CACHED", 0)
    batched = observe(results, reference)
    assert batched.dropped == whole.dropped and len(whole.dropped) == 3
    np.testing.assert_equal(
        [batched.rows, batched.own, batched.tests.z], [whole.rows, whole.own, whole.tests.z]
    )
    pd.testing.assert_frame_equal(described(results, whole.own), names)


def test_each_further_variant_takes_under_fifty_bytes(tmp_path, monkeypatch):
    """Arrow's memory is not traced, and holds only blocks."""
    monkeypatch.setattr(observations, "_MOST_CACHED", 0)

    def peak(count):
        table = pd.DataFrame({"SNP": "rs" + pd.Series(range(count)).astype(str), "Z": 1.5, "N": 5_000})
        write_tsv(path := tmp_path / f"{count}.tsv", table)
        item, reference = results_at(path), keyed(pd.DataFrame({"id": table["SNP"]}))
        item.dataset()
        tracemalloc.start()
        try:
            assert len(observe(item, reference).rows) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(2_000_000) - peak(1_000_000) < 50 * 1_000_000
