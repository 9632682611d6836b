import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.heritability.alpha import shares_at
from analysis.heritability.bands import correlation_bands, tagged, thinned, unbiased_squares, window_ends
from analysis.heritability.from_files import panel_at
from analysis.heritability.panel import ld_scores
from analysis.heritability.regression import regress
from analysis.heritability.setup import Model
from analysis.heritability.study_panels import StudyPanel
from analysis.heritability.tagging import Statistics, Tagging
from analysis.heritability.window import Window
from tests.analysis.heritability.cohorts import draw_dosages, panel_of, unit, variants_of, write_bed


def plain_scores(source):
    ones = np.ones((len(source.panel.rows), 1))
    return np.vstack([*ld_scores(source.genotypes, source.panel, lambda span: ones[span])])[:, 0]


@given(st.integers(1, 400), st.floats(0.1, 300), st.integers(0, 99))
def test_bands_give_the_sums_of_the_whole_matrix(count, width, seed):
    rng = np.random.default_rng(seed)
    rows, weights = unit(rng.normal(size=(count, 12))), rng.normal(size=(count, 3))
    chrom, place = np.sort(rng.integers(1, 3, count)), np.cumsum(rng.integers(0, 3, count))
    wanted, ends = rng.random(count) < 0.7, window_ends(chrom, place, width)
    squares = unbiased_squares(correlation_bands(lambda span: rows[span], ends, ""), 10)
    found = tagged(squares, ends, lambda span: weights[span], np.ones(count), wanted)
    r2, near = (rows @ rows.T) ** 2, (np.abs(place[:, None] - place) <= width) & (chrom[:, None] == chrom)
    assert found == pytest.approx((((r2 - (1 - r2) / 10) * near) @ weights)[wanted], abs=1e-4)


def test_counting_the_other_allele_or_shuffling_the_file_changes_nothing(dosages, tmp_path):
    rng, part = np.random.default_rng(0), dosages[:3000]
    order, other = rng.permutation(3000), np.where(rng.random((3000, 1)) < 0.5, 2 - part, part)
    shuffled = panel_of(tmp_path / "b", other[order], variants_of(3000).iloc[order])
    assert plain_scores(shuffled) == pytest.approx(plain_scores(panel_of(tmp_path / "a", part)), abs=1e-3)


def test_missing_calls_do_not_shrink_ld_scores(dosages, tmp_path):
    part = dosages[:2000]
    gappy = np.where(np.random.default_rng(0).random(part.shape) < 0.2, -1, part)
    whole, found = (plain_scores(panel_of(tmp_path / n, d)) for n, d in (("a", part), ("b", gappy)))
    assert whole.mean() > 2 and found.mean() == pytest.approx(whole.mean(), rel=0.02)


def test_a_map_gives_windows_in_cm(dosages, tmp_path):
    bed, path = write_bed(tmp_path / "a", dosages[:1000]), tmp_path / "a.map"
    path.write_text("1 . 0 1\n1 . 1 500001\n1 . 2 1000001\n")
    by_cm, by_kb = (
        panel_at(bed, genetic_map=path, window=Window(0.011, "cM")),
        panel_at(bed, window=Window(5.5, "kb")),
    )
    assert plain_scores(StudyPanel(*by_cm)) == pytest.approx(plain_scores(StudyPanel(*by_kb)))
    with pytest.raises(InputError, match="no centimorgans"):
        plain_scores(StudyPanel(*panel_at(bed, window=Window(1, "cM"))))


@pytest.mark.parametrize("alpha", [-1.5, -1, -0.37, 0.5])
def test_interpolated_scores_equal_those_computed_at_that_alpha(source, alpha):
    shares = shares_at(source.panel.heterozygosity, alpha)
    direct = np.vstack([*ld_scores(source.genotypes, source.panel, lambda span: shares[span, None])])[:, 0]
    assert source.measured(np.arange(len(shares))).family.at(alpha) == pytest.approx(direct, abs=2e-4)


def test_thinning_keeps_one_of_each_set_of_duplicates():
    rows = unit(np.random.default_rng(0).normal(size=(100, 50))).repeat(3, axis=0)
    ends = window_ends(np.ones(300), np.arange(300), 10)
    kept = thinned(correlation_bands(lambda span: rows[span], ends, ""), ends, 0.98)
    assert kept.tolist() == [True, False, False] * 100


def test_pcs_remove_the_bias_that_admixture_gives(tmp_path):
    rng, people, count = np.random.default_rng(2), 1500, 6000
    ancestry, middle = rng.beta(1, 1, people).repeat(2), rng.uniform(0.25, 0.75, (count, 1))
    frequency = middle + rng.uniform(-0.45, 0.45, (count, 1)) * (ancestry - 0.5)
    dosages = draw_dosages(rng, people, count, frequency)
    wide = {"variants": variants_of(count).eval("BP = BP * 10"), "window": Window(10_000, "kb")}
    unadjusted = panel_of(tmp_path / "a", dosages, pcs=0, **wide)
    adjusted = panel_of(tmp_path / "b", dosages, pcs=None, **wide)
    assert adjusted.panel.pcs == 10 and "adjusted for 10 PCs" in adjusted.panel.description

    # GWAS of these people, adjusted for their true ancestry.
    axis = unit(ancestry[None, ::2])
    rows = unit(unit(dosages) - unit(dosages) @ axis.T @ axis)
    traits = rows.T @ rng.normal(0, np.sqrt(0.5 * people / count), (count, 30)) + rng.normal(
        0, 0.5**0.5, (people, 30)
    )

    def mean_h2(source):
        scores = plain_scores(source)
        tagging = Tagging(("base",), scores[:, None], scores, np.array([count]))
        tests = (Statistics(z, np.full(count, people)) for z in (rows @ traits).T)
        return np.mean([regress(tagging, each, intercept=False).coefficients[0] * count for each in tests])

    assert mean_h2(adjusted) == pytest.approx(0.5, abs=0.05)
    assert mean_h2(unadjusted) < 0.4


def test_an_unstructured_panel_is_left_as_it_is(dosages, tmp_path):
    assert panel_of(tmp_path / "a", dosages, pcs=None).panel.pcs == 0


def test_too_few_people_are_refused(dosages, tmp_path):
    with pytest.raises(InputError, match="50 people or more, but has 30"):
        plain_scores(panel_of(tmp_path / "a", dosages[:100, :30]))


@pytest.mark.parametrize(("people", "is_noisy"), [(80, True), (300, False)])
def test_a_small_panel_is_said_to_be_noisy(dosages, tmp_path, people, is_noisy):
    notes = panel_of(tmp_path / "few", dosages[:200, :people]).panel.notes
    assert any("raises the intercept" in note for note in notes) == is_noisy


def test_one_pass_gives_the_scores_with_and_without_thinning(dosages, tmp_path):
    source, tested = panel_of(tmp_path / "a", dosages[:500].repeat(2, axis=0)), np.arange(0, 1000, 3)
    for thin, measured in enumerate(source.measured_together(tested, [False, True])):
        shares = source.shares(Model(thin=bool(thin)), -0.25)[:, None]
        direct = np.vstack([*ld_scores(source.genotypes, source.panel, shares.__getitem__)])[tested, 0]
        assert (shares == 0).any() == thin
        assert measured.family.at(-0.25) == pytest.approx(direct, abs=5e-4)
