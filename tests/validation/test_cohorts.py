import pytest

from analysis.review.study_review import review_of
from analysis.study.study import open_study


def review(tmp_path, folder, rows):
    lines = [f"{cohort},{group},{folder / file}" for cohort, group, file in rows]
    (tmp_path / "cohorts.csv").write_text("\n".join(["cohort,group,file", *lines]))
    (tmp_path / "study.toml").write_text('cohorts = "cohorts.csv"')
    return review_of(open_study(tmp_path), "")


def test_metals_three_layouts_align_with_no_fault_of_alleles(shared, tmp_path):
    files = {
        "DGI": "DGI_three_regions.txt",
        "FUSION": "MAGIC_FUSION_Results.txt.gz",
        "SardiNIA": "magic_SARDINIA.tbl",
    }
    rows = [(name, "EUR", file) for name, file in files.items()]
    found, backwards = (
        review(tmp_path, shared / "formats/sumstats/metal-glucose", r) for r in (rows, rows[::-1])
    )
    for name, fit in backwards.comparison.frequencies.items():
        assert fit.correlation == pytest.approx(found.comparison.frequencies[name].correlation, abs=1e-3)
    assert all(fit.correlation > 0.94 and not fit.is_misfit for fit in found.comparison.frequencies.values())
    # They are three regions only, and DGI's standard errors are on another scale than FUSION's.
    assert {flag.check.value for flag in found.flags} == {"coverage", "trait scale"}


def test_height_results_of_two_ancestries_are_flagged_only_under_one_label(shared, tmp_path):
    folder = shared / "formats/sumstats/cross-ancestry"
    for label, expected in (("EAS", set()), ("EUR", {"a, EUR", "b, EUR"})):
        rows = [("a", "EUR", "yengo_2022_height_eur.txt.gz"), ("b", label, "yengo_2022_height_eas.txt.gz")]
        assert {f.name for f in review(tmp_path, folder, rows).flags if f.check != "coverage"} == expected
