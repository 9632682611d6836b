import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import minimize_scalar
from statsmodels.stats.contingency_tables import StratifiedTable

from analysis.errors import InputError
from analysis.gwas import methods, mixed
from analysis.gwas.cohort import Cohort
from analysis.gwas.export import export_methods
from analysis.gwas.methods import inflation_by_pcs, scan_by, scans_within_groups, strata_of
from analysis.gwas.settings import Method, Settings
from analysis.gwas.tables import sumstats_table
from analysis.gwas.verdict import judge, truth_of
from analysis.readers.source import Kind
from analysis.study.study import DEMO, open_study
from tests.analysis.gwas.cohorts import cohort_in, drifted, names, offspring, write_bed, write_traits

FOUNDERS, TRIOS, VARIANTS = 900, 400, 8_000
SETTINGS = Settings(pcs=2, group="population")


@pytest.fixture(scope="module")
def confounded(tmp_path_factory):
    """Two populations that differ in both traits. Only variant 0 has an effect; 1 has missing calls."""
    rng, folder = np.random.default_rng(1), tmp_path_factory.mktemp("confounded")
    population = np.concatenate([np.arange(FOUNDERS) // 2 % 2, np.arange(TRIOS) % 2])
    counts = rng.binomial(2, drifted(rng, VARIANTS, 2, 0.02)[:, population[:FOUNDERS]]).astype(np.int8)
    counts = np.hstack([counts, offspring(rng, counts[:, : 2 * TRIOS : 2], counts[:, 1 : 2 * TRIOS : 2])])
    y = 0.8 * population + 0.6 * counts[0] + rng.normal(size=len(population))
    counts[1, rng.random(len(y)) < 0.2] = -1
    write_bed(folder, counts, {FOUNDERS + i: (2 * i, 2 * i + 1) for i in range(TRIOS)})
    case = 1 * (y > np.median(y))
    labels = np.array(["north", "south"])[population]
    write_traits(folder, y=y, case=case, age=rng.normal(size=len(y)), population=labels)
    return folder, counts, pd.DataFrame({"y": y, "case": case, "population": population})


def p_of(scan):
    return 10 ** -scan.table["neglog10p"].to_numpy(float)


@pytest.mark.parametrize("trait", ["y", "case"])
@pytest.mark.parametrize("method", list(Method))
def test_type_one_error_is_nominal_under_stratification_unless_nothing_corrects_it(confounded, method, trait):
    p = p_of(scan_by(method, cohort_in(confounded[0], trait), SETTINGS))
    if method is Method.NONE:
        assert (p[1:] < 0.05).mean() > 3 * 0.05
        return
    for level in (0.05, 0.01):
        assert (p[1:] < level).mean() == pytest.approx(level, abs=4 * np.sqrt(level / VARIANTS))
    assert p[0] < 1e-3


@pytest.mark.parametrize("method", list(Method)[2:])
def test_each_correction_recovers_the_effect(confounded, method):
    first = scan_by(method, cohort_in(confounded[0], "y", "age"), SETTINGS).table.iloc[0]
    assert first["beta"] == pytest.approx(0.6, abs=3 * first["se"])


def test_the_trend_test_is_n_r_squared_and_calibrated_without_structure(confounded):
    folder, counts, people = confounded
    scan, case = scan_by(Method.NONE, cohort_in(folder, "case"), SETTINGS), people["case"][:FOUNDERS]
    assert scan.people == FOUNDERS and f"{TRIOS}." in scan.notes[0]
    for row in range(3):
        called = counts[row, :FOUNDERS] >= 0
        chisq = called.sum() * np.corrcoef(counts[row, :FOUNDERS][called], case[called])[0, 1] ** 2
        assert p_of(scan)[row] == pytest.approx(stats.chi2.sf(chisq, 1), rel=1e-4)
    assert (p_of(scan_by(Method.NONE, cohort_in(folder, "age"), SETTINGS)) < 0.05).mean() == pytest.approx(
        0.05, abs=0.01
    )


def test_the_stratified_test_matches_statsmodels(confounded):
    folder, counts, people = confounded
    scan = scan_by(Method.STRATIFIED, cohort_in(folder, "case"), SETTINGS)
    for row in range(3):
        called = people.assign(alt=counts[row], ref=2 - counts[row])[:FOUNDERS].query("alt >= 0")
        tables = [
            own.groupby("case")[["ref", "alt"]].sum().to_numpy() for _, own in called.groupby("population")
        ]
        want = StratifiedTable(tables)
        found = p_of(scan)[row], scan.table["beta"][row], scan.table["se"][row]
        assert found == pytest.approx(
            (want.test_null_odds().pvalue, want.logodds_pooled, want.logodds_pooled_se), rel=1e-4
        )


def test_transmissions_are_counted_and_mendelian_errors_skipped(tmp_path):
    fathers, mothers, children = np.array(
        [(1, 0, 1), (1, 2, 1), (1, 1, 2), (1, 1, 1), (2, 1, 2), (0, 0, 1), (2, 1, 0), (1, -1, 1), (1, 0, 1)]
    ).T
    write_bed(tmp_path, np.int8([[*fathers, *mothers, *children]]), {18 + i: (i, 9 + i) for i in range(9)})
    write_traits(tmp_path, case=[0] * 18 + [1] * 8 + [0])
    scan = scan_by(Method.TRANSMISSION, cohort_in(tmp_path, "case"), SETTINGS)
    assert scan.table.loc[0, ["n", "transmitted", "untransmitted"]].tolist() == [5, 5, 2]
    assert p_of(scan)[0] == pytest.approx(stats.chi2.sf(9 / 7, 1), rel=1e-5)


def test_the_mixed_model_matches_dense_generalised_least_squares(tmp_path):
    rng = np.random.default_rng(2)
    counts = rng.binomial(2, drifted(rng, 600, 3, 0.1)[:, np.arange(250) % 3]).astype(np.int8)
    scaled = stats.zscore(counts, axis=1)
    y, age = rng.normal(size=600) @ scaled / 25 + rng.normal(size=250), rng.normal(size=250)
    write_bed(tmp_path, counts, chromosomes=3)
    write_traits(tmp_path, y=y, age=age)
    table = scan_by(Method.MIXED, cohort_in(tmp_path, "y", "age"), SETTINGS).table

    def solve(h, rows, *terms):
        inverse = np.linalg.inv(h * scaled[rows].T @ scaled[rows] / rows.sum() + (1 - h) * np.eye(250))
        x = np.column_stack([*terms, np.ones(250), age])
        information = x.T @ inverse @ x
        beta = np.linalg.solve(information, x.T @ inverse @ y)
        squares, freedom = (y - x @ beta) @ inverse @ (y - x @ beta), 250 - x.shape[1]
        deviance = (
            np.linalg.slogdet(information)[1] - np.linalg.slogdet(inverse)[1] + freedom * np.log(squares)
        )
        return deviance, beta[0], np.sqrt(np.linalg.inv(information)[0, 0] * squares / freedom)

    h = minimize_scalar(lambda h: solve(h, np.ones(600, bool))[0], bounds=(0, 0.99)).x
    for row in (0, 250, 599):
        _, beta, se = solve(h, np.arange(600) // 200 != row // 200, counts[row])
        assert table["beta"][row] == pytest.approx(beta, abs=0.01 * se)
        assert table["se"][row] == pytest.approx(se, rel=0.005)


def test_kinship_serves_other_covariates_and_gives_what_a_fresh_one_does(confounded, monkeypatch):
    cohort = cohort_in(confounded[0], "y", "age")
    methods._mixed(cohort_in(confounded[0], "y"))
    with monkeypatch.context() as patch:
        patch.delattr(mixed, "add_products")
        shared = methods._mixed(cohort)
    monkeypatch.setattr(mixed, "_KEPT_BYTES", 0)
    pd.testing.assert_frame_equal(shared.table, methods._mixed(cohort).table, check_exact=True)


def test_clusters_find_the_populations_and_one_pc_removes_inflation(confounded):
    folder, _, people = confounded
    cohort = cohort_in(folder, "case")
    found = strata_of(cohort, Settings(clusters=2))
    assert np.count_nonzero(pd.crosstab(found, people["population"])) == 2
    lambdas = [each.lambda_gc for each in inflation_by_pcs(cohort, SETTINGS)]
    assert len(lambdas) == 21 and lambdas[0] > 2 and lambdas[1:] == pytest.approx([1] * 20, abs=0.1)


def test_a_small_group_is_left_out_and_named(tmp_path):
    rng = np.random.default_rng(3)
    write_bed(tmp_path, rng.binomial(2, 0.4, (20, 100)).astype(np.int8), chromosomes=1)
    write_traits(tmp_path, y=rng.normal(size=100), site=["a"] * 50 + ["b"] * 40 + ["c"] * 7 + [None] * 3)
    groups = scans_within_groups(cohort_in(tmp_path, "y", "site"), Settings(group="site"))
    assert {label: scan.people for label, scan in groups.scans.items()} == {"a": 50, "b": 40}
    assert "c (7 people) is left out" in groups.notes[0]
    for method, message in {
        Method.MIXED: "two or more",
        Method.TRANSMISSION: "trios",
        Method.CONTROL: "whole",
    }.items():
        with pytest.raises(InputError, match=message):
            scan_by(method, cohort_in(tmp_path, "y"), Settings())


def test_imputed_dosages_are_tested_as_they_are(tmp_path):
    rng = np.random.default_rng(4)
    dosages, y = rng.uniform(0, 2, 50).round(2), rng.normal(size=50)
    header = '##fileformat=VCFv4.2\n##FORMAT=<ID=DS,Number=A,Type=Float,Description="Dosage">\n'
    rows = [
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT",
        *names(50),
        "\n1 5 . G A . . . DS",
        *map(str, dosages),
    ]
    (tmp_path / "imputed.vcf").write_text(
        header + " ".join(rows).replace(" \n", "\n").replace(" ", "\t") + "\n"
    )
    write_traits(tmp_path, y=y)
    cohort, want = cohort_in(tmp_path, "y"), stats.linregress(dosages, y)
    scan = scan_by(Method.REGRESSION, cohort, Settings())
    found = sumstats_table(scan, cohort.genotypes.variants, scan.common(0)).iloc[0]
    assert found["variant"] == "1:5:G:A"
    assert (found["beta"], float(found["p"])) == pytest.approx((want.slope, want.pvalue), abs=1e-3)


def test_ids_that_repeat_across_families_are_matched_within_them(tmp_path):
    write_bed(tmp_path, np.int8([[1, 0, 1] * 6]))
    rows = [(f"f{family}", *row) for family in range(6) for row in [(1, 0, 0), (2, 0, 0), (3, 1, 2)]]
    (tmp_path / "cohort.fam").write_text("".join(f"{f} {i} {p} {m} 0 -9\n" for f, i, p, m in rows))
    traits = "".join(f"{f}\t{i}\t{int(i == 3)}\n" for f, i, _, _ in reversed(rows))
    (tmp_path / "traits.tsv").write_text("FID\tIID\tcase\n" + traits)
    cohort = cohort_in(tmp_path, "case")
    assert cohort.parents[2::3].tolist() == [[3 * family, 3 * family + 1] for family in range(6)]
    assert scan_by(Method.TRANSMISSION, cohort, Settings()).table["transmitted"][0] == 6


@pytest.mark.parametrize("parents", [None, 1])
def test_a_study_of_affected_children_and_their_parents_gets_the_tdt_alone(tmp_path, parents):
    write_bed(tmp_path / "study", np.int8([[1, 0, 1] * 6]), {i + 2: (i, i + 1) for i in range(0, 18, 3)})
    write_traits(tmp_path / "study", case=[parents, parents, 2] * 6)
    cohort = cohort_in(tmp_path / "study", "case")
    (result,) = export_methods(cohort, list(Method), Settings(least_frequency=0.01), tmp_path / "out").results
    assert (result["file"], result["variants"]) == ("tdt.tsv.gz", 1)
    for method in (Method.REGRESSION, Method.STRATIFIED):
        with pytest.raises(InputError, match="is the same in all"):
            scan_by(method, cohort, Settings(group="sex"))


def test_the_demos_lactase_like_variant_survives_genomic_control_and_falls_to_pcs():
    study, settings = open_study(DEMO), Settings(pcs=10, least_frequency=0.01)
    cohort = Cohort(study, study.only(Kind.GENOTYPES), "quantitative", ("age", "sex"), study.only(Kind.PCS))
    used, truth = methods.tested_variants(cohort, settings), truth_of(cohort)
    plain, control, adjusted = (
        judge(scan_by(method, cohort, settings), cohort.genotypes.variants, used, 7.3, truth)
        for method in (Method.NONE, Method.CONTROL, Method.REGRESSION)
    )
    assert plain.swept_neglog10p > control.swept_neglog10p > 7.3 > adjusted.swept_neglog10p
    assert plain.false_hits > control.false_hits > adjusted.false_hits == 0
    assert adjusted.power > 0.1 > control.power
    assert (cohort.parents.min(axis=1) >= 0).sum() == 150


def test_a_covariate_that_differs_between_strata_is_adjusted_for_within_them(tmp_path):
    rng, site = np.random.default_rng(1), np.arange(1_000) % 2
    counts = rng.binomial(2, 0.4, (10, 1_000)).astype(np.int8)
    weight = counts[0] + 3 * site + rng.normal(size=1_000)
    write_bed(tmp_path, counts)
    write_traits(tmp_path, y=weight + 4 * site + rng.normal(size=1_000), weight=weight, site=site)
    scan = scan_by(Method.STRATIFIED, cohort_in(tmp_path, "y", "weight"), Settings(group="site"))
    assert scan.table["neglog10p"][0] < 2
