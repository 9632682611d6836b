import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from analysis.errors import InputError
from analysis.structure.assignment import assign
from analysis.structure.differentiation import differentiation
from analysis.structure.distance import ibs_distances, scale_and_cluster
from analysis.structure.folder import study_and_recipe
from analysis.structure.options import Options
from analysis.structure.study_ancestry import proportions_of
from analysis.structure.study_diagnosis import axes_of
from analysis.structure.study_structure import structure_of
from analysis.structure.tracy_widom import shrinkage
from tests.planted import drifted, populations, sites, with_missing, write_bed, write_columns

NAMES = np.array(["A", "B", "C"])


@pytest.fixture
def project(tmp_path, rng):
    """Projects people with the given shares onto a panel of three groups. Both files have one name."""

    def run(shares, fst=0.1, edit=lambda counts, variants: (counts, variants), name="study"):
        own = np.random.default_rng(3)
        frequency, group = drifted(own, 4000, 3, fst), np.repeat([0, 1, 2], 50)
        panel = write_bed(tmp_path / "panel/data.bed", own.binomial(2, frequency[:, group]), prefix="r")
        labels = write_columns(tmp_path / "labels.tsv", "r", group=NAMES[group])
        bed = write_bed(
            tmp_path / name / "data.bed", *edit(own.binomial(2, frequency @ shares.T), sites(4000))
        )
        return study_and_recipe(bed, Options(4), reference=panel, labels=labels)

    return run


def test_corrected_projections_land_on_the_reference(project):
    structure = structure_of(*project(np.eye(3).repeat(60, axis=0), fst=0.01))
    centres = [
        t[["PC1", "PC2"]].to_numpy().reshape(3, -1, 2).mean(axis=1)
        for t in (structure.table, structure.reference)
    ]
    assert (shrinkage(structure.fit.test)[:2] < 0.7).all()
    assert (centres[0] * centres[1]).sum() / (centres[1] ** 2).sum() == pytest.approx(1, abs=0.06)


def test_alleles_strands_and_order_do_not_move_anyone(project, rng):
    def scramble(counts, variants):
        counts[::2], variants.loc[::2, ["alt", "ref"]] = 2 - counts[::2], ["G", "A"]
        variants.loc[::3, ["alt", "ref"]] = variants.loc[::3, ["alt", "ref"]].replace({"A": "T", "G": "C"})
        order = rng.permutation(len(counts))
        return counts[order], variants.iloc[order].assign(id=".")

    shares = rng.dirichlet([1, 1, 1], 20)
    plain, scrambled = (
        structure_of(*project(shares)),
        structure_of(*project(shares, edit=scramble, name="other")),
    )
    pd.testing.assert_frame_equal(plain.table, scrambled.table, atol=1e-5)


def test_nobody_is_forced_into_a_group(project, rng):
    def damage(counts, variants):
        counts[:, 1], counts[:, 4] = with_missing(rng, counts[:, 1], 0.6), -1
        return counts, variants

    shares = np.vstack([np.eye(3), [0.5, 0.5, 0], np.eye(3).repeat(30, axis=0)])
    similar = structure_of(*project(shares, edit=damage)).similarity
    found = assign(similar)
    assert found["most_similar"][:5].tolist() == ["A", "B", "C", "unassigned", "unassigned"]
    assert found["reason"][3:5].tolist() == ["between groups", "too few calls"]
    assert (assign(similar, 1.1)["most_similar"] == "unassigned").all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": ".", "pos": lambda v: v["pos"] + 7}, "share no variants"),
        ({"pos": lambda v: v["pos"] + 7}, "builds differ"),
    ],
)
def test_a_study_that_does_not_fit_the_panel_is_refused(project, change, message):
    with pytest.raises(InputError, match=message):
        structure_of(*project(np.eye(3), edit=lambda counts, variants: (counts, variants.assign(**change))))


# With no labels, nothing says that the panel's people are unmixed, so the corners are less certain.
@pytest.mark.parametrize(("ancestries", "error"), [(None, 0.035), (3, 0.05)])
def test_proportions_recover_the_truth(project, rng, ancestries, error):
    truth = rng.dirichlet([0.5] * 3, 60)
    given = project(truth, edit=lambda counts, variants: (with_missing(rng, counts, 0.05), variants))
    found = proportions_of(*given, ancestries).frame.to_numpy()
    found = found[:, cdist(truth.T, found.T).argmin(axis=1)] if ancestries else found
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert np.sqrt(np.mean((found - truth) ** 2)) < error


def test_fst_is_unbiased_in_small_groups_and_finds_the_planted_marker(genotypes, rng):
    counts, group = populations(rng, [8, 60, 30], 6000, 0.04)
    counts[17] = 2 * (group == 1)
    counts[18:] = with_missing(rng, counts[18:], 0.05)
    found = differentiation(genotypes(counts), np.arange(6000), pd.Series(NAMES[group]))
    pairs = found.pairs()
    assert (np.abs(pairs["fst"] - 0.04) < 3 * pairs["se"]).all() and pairs["se"].max() < 0.003
    assert found.markers.loc[0, ["id", "informativeness"]].tolist() == [
        "rs17",
        pytest.approx(np.log(3) - 2 / 3 * np.log(2)),
    ]


def test_distances_are_shares_of_differing_alleles_and_cluster_by_group(genotypes, rng):
    counts, group = populations(rng, [30, 21, 10], 2500, 0.15)
    counts = with_missing(rng, counts, 0.05)
    doses = np.where(counts < 0, np.nan, counts)
    distances = ibs_distances(genotypes(counts), np.arange(2500), np.ones(61, bool))
    np.testing.assert_allclose(
        distances, np.nanmean(np.abs(doses[:, :, None] - doses[:, None]), axis=0) / 2, atol=1e-6
    )
    assert scale_and_cluster(distances).clusters(3).tolist() == (group + 1).tolist()


def test_scaling_recovers_a_layout(rng):
    points = rng.normal(size=(450, 4)) * [4, 3, 2, 1]
    found = scale_and_cluster(cdist(points, points)).coordinates
    np.testing.assert_allclose(cdist(found, found), cdist(points, points), atol=1e-3)


def test_planted_axes_are_each_named(tmp_path, rng):
    counts, group = populations(rng, [250, 250], 6000, 0.1)
    variants, batch = sites(6000), rng.integers(0, 2, 500)
    inversion = variants.query("chrom == 8 and 8e6 < pos < 12e6").index
    counts[inversion] = rng.binomial(2, 0.4, 500)
    faulty = rng.choice(np.delete(np.arange(6000), inversion), 200, replace=False)
    counts[np.ix_(faulty, batch == 1)] = rng.binomial(2, rng.uniform(0.1, 0.9, (200, 1)), (200, batch.sum()))
    counts[:, :3] = 2 * rng.binomial(1, 0.5, (6000, 1))
    table = write_columns(tmp_path / "samples.tsv", group=NAMES[group], batch=batch)
    bed = write_bed(tmp_path / "data.bed", counts, variants)
    named = axes_of(*study_and_recipe(bed, Options(5, as_is=True), [table])).table().set_index("looks_like")
    assert set(named.index) == {
        "genome-wide structure",
        "one region",
        "batch effect",
        "a few outliers",
        "noise",
    }
    assert named.loc["genome-wide structure", "axis"] == "PC1"
    assert "the 8p23 inversion" in named.loc["one region", "evidence"]
    assert "three clusters" in named.loc["one region", "evidence"]


def test_an_unlisted_inversion_is_removed_even_without_pruning(tmp_path, rng):
    counts = populations(rng, [150, 150], 3000)[0]
    counts[100:130] = rng.binomial(2, 0.4, 300)
    fit = structure_of(
        *study_and_recipe(write_bed(tmp_path / "data.bed", counts), Options(3, prune="none"))
    ).fit
    assert not np.isin(np.arange(100, 130), fit.pca.rows).any()
    assert fit.steps["step"].str.contains("chr1:40").any() and fit.test.useful == 1
