from dataclasses import replace

import pandas as pd
import pytest

from analysis.review.cohorts import freezes, traits
from analysis.review.study_review import review_of
from analysis.simulation.writers.consortium import SHEET, write_consortium
from analysis.study.study import DEMO, open_study


def check_against_truth(folder):
    study, truth = open_study(folder), pd.read_csv(folder / "truth/cohort_faults.tsv", sep="\t")
    for freeze in freezes(study):
        standing = truth[truth["freeze"] <= freeze].drop_duplicates(["cohort", "group"], keep="last")
        # A duplicate is none until its copy arrives.
        is_alone = (standing["fault"] == "duplicate") & ~standing.duplicated("fault", keep=False)
        faulty = standing[(standing["fault"] != "none") & ~is_alone]
        planted = {(f"{row.cohort}, {row.group}", row.fault) for row in faulty.itertuples()}
        review = review_of(study, "disease", freeze)
        assert len(review.profiles) == len(standing) > len(planted) >= 5
        assert {(flag.name, flag.check.value) for flag in review.flags} == planted
    return review


def test_the_demo_has_every_fault_found_and_no_clean_cohort_flagged():
    review = check_against_truth(DEMO)
    assert len({entry.submission.cohort for entry in review.entries}) == 12
    assert "poorly imputed" in review.named("Juniper, EUR").flags[0].sentence
    assert {entry.intercept.panel for entry in review.entries} == {f"{g} LD scores" for g in review.groups}


def test_the_demos_other_cohorts_are_clean_however_polygenic():
    study = open_study(DEMO)
    reviews = [review_of(study, trait) for trait in traits(study) if trait != "disease"]
    assert max(profile.lambda_gc for review in reviews for profile in review.profiles.values()) > 2
    assert [flag for review in reviews for flag in review.flags] == []


@pytest.fixture(scope="module")
def small_sample(tiny_design):
    from analysis.simulation.sample import simulate_sample

    design = replace(tiny_design, chromosomes=tuple(range(9, 23)), segment_share=0.025, variant_share=0.03)
    return simulate_sample(design, 2)


@pytest.mark.parametrize("seed", range(4))
def test_so_does_a_smaller_study_with_other_seeds(tmp_path, small_sample, seed):
    assert write_consortium(tmp_path, small_sample, seed) == {"cohorts": SHEET}
    (tmp_path / "study.toml").write_text(f'cohorts = "{SHEET}"\nignore = ["truth/*"]')
    check_against_truth(tmp_path)
