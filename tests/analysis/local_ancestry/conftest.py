"""Simulated panels, mosaics and tracts, written to files so that the real readers are used."""

from types import SimpleNamespace

import numpy as np
import pytest

from analysis.readers.source import Kind
from tests.mosaics import mosaics, read, write_map, write_tracts, write_vcf

NAMES = ("AFR", "EAS", "EUR")


def population(frequency, size, rng):
    """Haplotypes in linkage disequilibrium: each is a patchwork of a few founders."""
    founders = (rng.random((len(frequency), 30)) < frequency[:, None]).astype(np.int8)
    donors = rng.integers(30, size=(len(frequency) // 25 + 2, size))
    patch = (np.arange(len(frequency))[:, None] + rng.integers(25, size=size)) // 25
    return np.take_along_axis(founders, np.take_along_axis(donors, patch, 0), 1)


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """60 three-way people, 8 generations on, over 100 cM of chromosome 1."""
    folder, rng = tmp_path_factory.mktemp("cohort"), np.random.default_rng(3)
    pos = 1_000_000 + 40_000 * np.arange(2_500)
    shared = rng.uniform(0.1, 0.9, len(pos))
    sources = [population(rng.beta(shared * 8, (1 - shared) * 8), 260, rng) for _ in NAMES]
    alleles, truth = mosaics([s[:, 60:] for s in sources], pos / 1e6, [0.5, 0.2, 0.3], 8, 60, rng)
    samples, members = [f"Q{i:02}" for i in range(60)], [f"{name}{i}" for name in NAMES for i in range(30)]
    panel = np.hstack([source[:, :60] for source in sources])
    (folder / "labels.tsv").write_text("".join(f"{member}\t{member[:3]}\n" for member in members))
    return SimpleNamespace(
        folder=folder,
        pos=pos,
        alleles=alleles,
        truth=truth,
        samples=samples,
        members=members,
        panel=panel,
        query=write_vcf(folder / "query.vcf", samples, pos, alleles),
        reference=write_vcf(folder / "reference.vcf", members, pos, panel),
        map=write_map(folder / "genetic.map", pos, pos / 1e6),
    )


@pytest.fixture
def tracts_of(tmp_path):
    """Tracts from codes shaped (positions, haplotypes), on a grid of 0.1 Mb and 0.1 cM."""

    def make(*chromosomes, name="tracts.tsv"):
        return read(Kind.TRACTS, write_tracts(tmp_path / name, chromosomes, NAMES))

    return make
