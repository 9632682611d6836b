import gzip
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.local_ancestry.painting import paint
from analysis.readers.source import Kind
from analysis.study.study import open_study
from tests.mosaics import (
    calls_at,
    mosaics,
    read,
    restored,
    switched,
    with_visible_switches_undone,
    write_map,
    write_vcf,
)


@pytest.fixture
def painted(cohort, tmp_path):
    """Paints the cohort, or other alleles at its positions."""

    def run(
        alleles=None, *, vcf=(), reference=cohort.reference, genetic_map=cohort.map, labels=None, **options
    ):
        query = cohort.query
        if alleles is not None:
            query = write_vcf(
                tmp_path / "q.vcf",
                alleles=alleles,
                **{"samples": cohort.samples, "pos": cohort.pos, **dict(vcf)},
            )
        labels = pd.Series({member: member[:3] for member in cohort.members}) if labels is None else labels
        genotypes = (read(Kind.GENOTYPES, path) for path in (query, reference))
        return paint(*genotypes, labels, read(Kind.MAP, genetic_map), **options)

    return run


def with_switches(cohort, per_cm):
    toggles = np.random.default_rng(1).random((len(cohort.pos), len(cohort.samples))) < per_cm * 0.04
    return np.logical_xor.accumulate(toggles)


def test_recovers_ancestry_and_parameters_and_leaves_good_phase_alone(cohort, painted):
    result = painted()
    right = np.mean(calls_at(result.tracts, cohort.samples, cohort.pos) == cohort.truth)
    frame = result.tracts.frame
    assert right > 0.97
    assert np.average(frame["confidence"], weights=frame["end"] - frame["start"]) == pytest.approx(
        right, abs=0.015
    )
    assert result.model.generations == pytest.approx(8, rel=0.2)
    assert result.model.proportions == pytest.approx(
        np.bincount(cohort.truth.ravel()) / cohort.truth.size, abs=0.01
    )
    assert result.model.switches_per_cm == 0 and result.switches.empty
    pd.testing.assert_frame_equal(result.repaired.frame, frame)


@pytest.mark.parametrize("second_pass", [False, True])
def test_repairs_three_ancestries(cohort, painted, second_pass):
    crossed = with_switches(cohort, 0.05)
    result = painted(switched(cohort.alleles, crossed), second_pass=second_pass)
    before, after = (calls_at(own, cohort.samples, cohort.pos) for own in (result.tracts, result.repaired))
    assert np.mean(before == switched(cohort.truth, crossed)) > 0.95
    assert result.model.switches_per_cm == pytest.approx(0.05, rel=0.3)
    best = restored(with_visible_switches_undone(cohort.truth, crossed), cohort.truth)
    assert restored(after, cohort.truth) > (restored(before, cohort.truth) + best) / 2
    well_phased = len(painted().tracts.frame)
    assert len(result.tracts.frame) > 1.3 * well_phased
    assert len(result.repaired.frame) == pytest.approx(well_phased, rel=0.1)


def test_allele_coding_the_order_of_rows_and_people_and_threads_change_nothing(cohort, painted):
    columns = np.arange(120).reshape(-1, 2)[::-1].ravel()
    vcf = {"letters": ("G", "A"), "samples": cohort.samples[::-1], "pos": cohort.pos[::-1]}
    results = painted(), painted(1 - cohort.alleles[::-1, columns], vcf=vcf, threads=2)
    assert np.array_equal(*(calls_at(result.tracts, cohort.samples, cohort.pos) for result in results))


def test_missing_alleles_and_a_gap_without_markers(cohort, painted):
    alleles = np.where(
        np.random.default_rng(0).random((2_500, 60)).repeat(2, axis=1) < 0.05, -1, cohort.alleles
    )
    kept = np.r_[:1_000, 1_100:2_500]
    result = painted(alleles[kept], vcf={"pos": cohort.pos[kept]})
    calls = calls_at(result.tracts, cohort.samples, cohort.pos)
    assert (calls[1_000:1_100] == -1).all() and (calls[kept] >= 0).all()
    assert np.mean(calls[kept] == cohort.truth[kept]) > 0.96


def test_a_males_x_is_painted_once_and_never_swapped(cohort, painted, tmp_path):
    alleles, panel = switched(cohort.alleles, with_switches(cohort, 0.1)), cohort.panel.copy()
    alleles[:, :20] = cohort.alleles[:, :20]
    alleles[:, 1:20:2] = panel[:, 1::6] = -2
    result = painted(
        alleles,
        vcf={"chrom": "X"},
        reference=write_vcf(tmp_path / "r.vcf", cohort.members, cohort.pos, panel, "X"),
        genetic_map=write_map(tmp_path / "x.map", cohort.pos, cohort.pos / 1e6, "X"),
    )
    calls = calls_at(result.repaired, cohort.samples[:10], cohort.pos, 23)
    assert (calls[:, 1::2] == -1).all() and np.mean(calls[:, ::2] == cohort.truth[:, :20:2]) > 0.96
    assert len(result.switches) and not result.switches["sample"].isin(cohort.samples[:10]).any()


def test_people_who_differ_get_their_own_proportions(cohort, painted, tmp_path):
    rng, chrom, pos = np.random.default_rng(2), np.repeat(np.arange(1, 6), 500), np.tile(cohort.pos[:500], 5)
    donors = np.split(cohort.panel, 3, axis=1)
    cm = cohort.pos / 1e6 + 1e4 * chrom
    groups = [mosaics(donors, cm, shares, 10, 30, rng)[0] for shares in ([0.8, 0.1, 0.1], [0.1, 0.1, 0.8])]
    result = painted(
        np.hstack(groups),
        vcf={"chrom": chrom, "pos": pos},
        reference=write_vcf(tmp_path / "r.vcf", cohort.members, pos, cohort.panel, chrom),
        genetic_map=write_map(tmp_path / "five.map", pos, pos / 1e6, chrom),
    )
    assert result.model.cohort_cm < 50
    # The cohort's proportions would turn the true 10 into 10 * 0.34 / 0.585, before any tract is missed.
    assert 5.8 * 1.15 < result.model.generations < 11


def test_one_person_can_be_painted(cohort, painted):
    result = painted(samples=["Q07"])
    assert np.mean(calls_at(result.tracts, ["Q07"], cohort.pos) == cohort.truth[:, 14:16]) > 0.94


def test_unusable_input_is_refused_with_its_cause(cohort, painted, tmp_path):
    with pytest.raises(InputError, match="are unphased"):
        painted(cohort.alleles, vcf={"separator": "/"})
    with pytest.raises(InputError, match="Too few variants are shared: 0 of the 2,500"):
        painted(cohort.alleles, vcf={"pos": cohort.pos + 1})
    with pytest.raises(InputError, match="map has no chromosome 1, only 2"):
        painted(genetic_map=write_map(tmp_path / "other.map", cohort.pos, cohort.pos / 1e6, 2))
    with pytest.raises(InputError, match="lie outside the genetic map"):
        painted(genetic_map=write_map(tmp_path / "short.map", cohort.pos[:900], cohort.pos[:900] / 1e6))
    with pytest.raises(InputError, match="on GRCh37, but the genetic map is on GRCh38"):
        painted(
            reference=shutil.copy(cohort.reference, tmp_path / "panel.GRCh37.vcf"),
            genetic_map=shutil.copy(cohort.map, tmp_path / "genetic.GRCh38.map"),
        )
    with pytest.raises(InputError, match="labels give 0 among"):
        painted(labels=pd.Series({"nobody": "AFR"}))


def test_the_command_writes_a_study_and_exports_that_agree_with_it(cohort, clinal, tmp_path):
    alleles = switched(cohort.alleles, with_switches(cohort, 0.1))
    query, out = write_vcf(tmp_path / "q.vcf", cohort.samples, cohort.pos, alleles, "chr1"), tmp_path / "out"
    inputs = ("--reference", cohort.reference, "--labels", cohort.folder / "labels.tsv", "--map", cohort.map)
    exports = ("--export", "msp", "--export", "vcf", "--export", "parts")
    assert "Painted 60 people" in clinal("paint", query, *inputs, "--out", out, *exports).stdout
    assert json.loads((out / "model.json").read_text())["panel"] == {"AFR": 30, "EAS": 30, "EUR": 30}
    study = open_study(out)
    assert [item.label for item in study.inputs] == ["tracts", "tracts_repaired"]
    repaired = study.inputs[1].dataset()
    assert repaired.frame["confidence"].between(0, 1).all()
    codes = calls_at(repaired, cohort.samples, cohort.pos)
    assert np.array_equal(
        calls_at(read(Kind.TRACTS, out / "export/repaired.msp.tsv"), cohort.samples, cohort.pos), codes
    )

    crossed = np.zeros((len(cohort.pos), 60), bool)
    for sample, _, position in pd.read_table(out / "switches.tsv").itertuples(index=False):
        crossed[cohort.pos >= position, cohort.samples.index(sample)] ^= True
    mended = switched(alleles, crossed)
    called = calls_at(study.inputs[0].dataset(), cohort.samples, cohort.pos)
    assert np.mean(switched(called, crossed) == codes) > 0.98
    assert np.array_equal(read(Kind.GENOTYPES, out / "export/repaired.vcf.gz").haplotypes(), mended)
    rows = [
        line.split()
        for line in gzip.decompress((out / "export/anc2.EUR.vcf.gz").read_bytes()).decode().splitlines()
    ]
    masked = np.array([[a for call in row[9:] for a in call.split("|")] for row in rows if row[0] == "chr1"])
    assert np.array_equal(masked, np.where(codes == 2, mended.astype(str), "."))
    for name, counted in (("dosage", (codes == 2) * mended), ("hapcount", (codes == 2) * 1)):
        table = pd.read_table(out / f"export/anc2.EUR.{name}.txt.gz")
        assert np.array_equal(table[cohort.samples], counted[:, ::2] + counted[:, 1::2])
    if shutil.which("bcftools"):
        subprocess.run(["bcftools", "index", "-t", out / "export/repaired.vcf.gz"], check=True)

    again = tmp_path / "again"
    said = clinal(
        "repair", out / "export/called.msp.tsv", "--genotypes", query, "--export", "vcf", "--out", again
    )
    assert "phase switches were undone" in said.stdout
    assert np.array_equal(
        *(read(Kind.GENOTYPES, path).counts() for path in (query, again / "export/repaired.vcf.gz"))
    )


def test_results_of_simulated_data_say_so_and_numbers_serve_as_labels(cohort, clinal, tmp_path):
    (home := tmp_path / "study").mkdir()
    (home / "study.toml").write_text("simulated = true\n")
    labels, out = tmp_path / "labels.txt", tmp_path / "out"
    labels.write_text("".join(f"{member} {row // 30}\n" for row, member in enumerate(cohort.members)))
    inputs = ("--reference", cohort.reference, "--labels", labels, "--map", cohort.map)
    clinal("paint", shutil.copy(cohort.query, home), *inputs, "--out", out)
    tracts = (study := open_study(out)).named(Kind.TRACTS, "tracts").dataset()
    assert study.simulated and tracts.ancestries == ("0", "1", "2")
    assert np.mean(calls_at(tracts, cohort.samples, cohort.pos) == cohort.truth) > 0.97


def test_proportions_are_those_of_everyone_painted_and_people_left_out_are_counted(cohort, painted):
    alleles = cohort.alleles.copy()
    alleles[:, :2] = -1
    result = painted(alleles)
    calls = calls_at(result.tracts, cohort.samples, cohort.pos)
    assert list(result.proportions.values()) == pytest.approx(
        np.bincount(calls[calls >= 0]) / np.sum(calls >= 0), abs=5e-4
    )
    assert "People with too many missing alleles to paint some autosome: 1." in result.account.notes


@pytest.mark.parametrize(
    "options", [{}, {"added_switches_per_cm": 0.2, "samples": ["Q03", "Q20", "Q21", "Q58"]}]
)
def test_the_sizes_of_blocks_change_nothing(cohort, painted, monkeypatch, options):
    alleles = switched(cohort.alleles, with_switches(cohort, 0.1))
    alleles[700:900, 40:44] = -1
    one = painted(alleles, **options)
    for name, size in (
        ("local_ancestry.slabs.SLAB_BYTES", 35_000),
        ("local_ancestry.windows._BYTES_AT_ONCE", 20_000),
        ("local_ancestry.windows._ALLELES_AT_ONCE", 9_000),
        ("readers.tracts.by_person.BLOCK_ROWS", 20),
        ("runtime.scratch.HELD_BYTES", 100),
    ):
        monkeypatch.setattr(f"analysis.{name}", size)
    many = painted(alleles, threads=2, **options)
    assert one.undone == len(one.switches) > 0 and many.facts() == one.facts()
    assert many.tracts.frame.equals(one.tracts.frame) and many.repaired.frame.equals(one.repaired.frame)
    assert many.switches.equals(one.switches)
