import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import orth
from scipy.special import expit
from scipy.stats import mannwhitneyu, norm

from analysis.errors import InputError
from analysis.scores.accuracy import accuracies, score_accuracy
from analysis.scores.binary import binary_accuracy
from analysis.scores.design import Sample
from analysis.scores.quantitative import quantitative_accuracy
from analysis.scores.relative import relative_accuracy
from analysis.scores.resampling import Resamples

both_traits = pytest.mark.parametrize("binary", [False, True])


def cohort(effects, n=400, binary=False, seed=0):
    """`n` people for each group, whose score has the given effect. Scores are coarse, so many tie."""
    generator = np.random.default_rng(seed)
    size = n * len(effects)
    people = pd.DataFrame(
        {
            "group": np.repeat(list(effects), n),
            "score": generator.standard_normal(size).round(1),
            "age": generator.normal(50, 10, size),
            "site": generator.choice(["a", "b", "c"], size),
        }
    )
    signal = people.group.map(effects) * people.score + (people.age - 50) / 20 + (people.site == "b") / 2
    trait = generator.random(size) < expit(signal - 1) if binary else signal + generator.standard_normal(size)
    return people.assign(trait=trait.astype(float))


def measure(people, binary=False, covariates=("age", "site"), resamples=200):
    return score_accuracy(
        people.score, people.trait, people[list(covariates)], people.group, binary=binary, resamples=resamples
    )


def plain_metrics(score, trait, covariates, binary):
    with_score = np.column_stack([covariates, (score - score.mean()) / score.std(ddof=1)])
    if not binary:
        null, full = (sm.OLS(trait, columns).fit().rsquared for columns in (covariates, with_score))
        return {"incremental_r2": full - null, "partial_r2": (full - null) / (1 - null)}
    intercept, null, full = (
        sm.GLM(trait, columns, sm.families.Binomial()).fit()
        for columns in (np.ones(len(trait)), covariates, with_score)
    )
    cox_snell = [1 - np.exp(2 * (intercept.llf - fit.llf) / len(trait)) for fit in (null, full)]
    cases, controls = score[trait == 1], score[trait == 0]
    return {
        "auc": mannwhitneyu(cases, controls).statistic / len(cases) / len(controls),
        "or_per_sd": np.exp(full.params[-1]),
        "incremental_nagelkerke_r2": np.diff(cox_snell)[0] / (1 - np.exp(2 * intercept.llf / len(trait))),
    }


@both_traits
def test_estimates_match_statsmodels(binary):
    people = cohort({"A": 0.8, "B": 0.3}, binary=binary)
    table = measure(people, binary).table.set_index("group")
    for name, part in people.groupby("group"):
        covariates = np.column_stack([part.age, pd.get_dummies(part.site, dtype=float)])
        for metric, value in plain_metrics(part.score.values, part.trait.values, covariates, binary).items():
            assert table.loc[name, metric] == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize(
    ("binary", "n", "tolerance"),
    [(False, 700, 0.002), (True, 80, 0.03), (True, 700, 0.01), (True, 1600, 0.1)],
)
def test_resamples_match_refitting_each_one(binary, n, tolerance):
    """With rare sites, which a resample may miss or leave without cases. The tolerance is in SEs."""
    people = cohort({"A": 0.7}, n, binary)
    people.loc[people.index[people.trait <= 0][:3], "site"] = "rare, no cases"
    people.loc[10:14, "site"] = "rare"
    people["score"] = people.score.where(people.score.abs() > 0.8, 0)  # a tie that spans several blocks
    design = Sample(people.trait.values, people[["age", "site"]]).design(people.score.values)
    resamples = Resamples(n, 100, np.random.SeedSequence(0))
    found = (binary_accuracy if binary else quantitative_accuracy)(design, resamples)
    counts = np.concatenate([block for _, block in resamples]).astype(int)
    for resample in range(15):
        rows = np.repeat(np.arange(n), counts[:, resample])
        covariates = orth(design.columns[rows, :-1])
        for metric, value in plain_metrics(
            design.score[rows], design.trait[rows], covariates, binary
        ).items():
            assert abs(found[metric][1 + resample] - value) < tolerance * found[metric].std(), metric


def test_counts_are_multinomial_and_the_same_whether_kept_or_redrawn():
    kept = np.concatenate([block for _, block in Resamples(600, 2000, np.random.SeedSequence(0))])
    assert (kept.sum(axis=0) == 600).all()
    assert np.abs(kept.mean(axis=1) - 1).max() < 0.1
    assert kept[:256].sum(axis=0).var() == pytest.approx(256 * (1 - 256 / 600), rel=0.1)
    redrawn = Resamples(600, 2000, np.random.SeedSequence(0), keep=False)
    for _ in range(2):
        np.testing.assert_array_equal(np.concatenate([block for _, block in redrawn]), kept)


@both_traits
def test_intervals_hold_the_truth_95_times_in_100(binary):
    generator = np.random.default_rng(0)
    names = np.repeat([f"{number:03}" for number in range(200)], 300)
    if binary:
        # Normal scores 0.8 apart have log odds 0.8 per unit, and a known AUC.
        trait = (generator.random(len(names)) < 0.3).astype(float)
        score = 0.8 * trait + generator.standard_normal(len(names))
        truths = {"auc": norm.cdf(0.8 / np.sqrt(2)), "or_per_sd": np.exp(0.8 * np.sqrt(1 + 0.64 * 0.21))}
        covariates = None
    else:
        score, age, noise = generator.standard_normal((3, len(names)))
        trait, covariates = 0.5 * score + age + noise, pd.DataFrame({"age": age})
        truths = {"incremental_r2": 0.25 / 2.25, "partial_r2": 0.25 / 1.25}
    table = score_accuracy(
        pd.Series(score), pd.Series(trait), covariates, pd.Series(names), binary=binary, resamples=400
    ).table
    for metric, truth in truths.items():
        assert 0.9 <= ((table[f"{metric}_low"] < truth) & (truth < table[f"{metric}_high"])).mean() <= 0.99


@given(seed=st.integers(0, 1000), binary=st.booleans())
def test_row_order_and_other_groups_change_nothing(seed, binary):
    people = cohort({"A": 0.5, "B": 0.5}, 120, binary, seed)
    alone = people[people.group == "B"].sample(frac=1, random_state=seed).reset_index(drop=True)
    together = measure(people, binary, resamples=100).table.iloc[1:].reset_index(drop=True)
    pd.testing.assert_frame_equal(measure(alone, binary, resamples=100).table, together)


@both_traits
def test_units_change_nothing(binary):
    people = cohort({"A": 0.5}, binary=binary)
    rescaled = people.assign(score=people.score * 1e-9 + 1e-5)
    pd.testing.assert_frame_equal(measure(rescaled, binary).table, measure(people, binary).table, rtol=1e-4)


@both_traits
def test_a_negative_association_is_flagged(binary):
    accuracy = measure(cohort({"A": 0.8, "B": -0.8}, binary=binary), binary)
    assert accuracy.table.negative.tolist() == [False, True]
    assert "lower" in accuracy.table.note[1]
    relative = relative_accuracy(accuracy, "A")
    assert relative.table.relative_r_high[1] < 0
    assert "opposite" in relative.notes[0]


def test_everyone_left_out_is_counted():
    people = cohort({"A": 0.5, "B": 0.5, "C": 0.5}, 100)
    people.loc[0, "score"], people.loc[1, "age"], people.loc[2, "site"] = np.nan, np.inf, None
    people.loc[100:104, "group"] = None
    people.loc[200:, "trait"] = np.nan
    accuracy = measure(people.astype({"site": "category", "group": "category", "trait": "Float64"}))
    assert accuracy.table[["n", "left_out"]].values.tolist() == [[97, 3], [95, 0], [0, 100]]
    assert accuracy.without_group == 5


@both_traits
def test_constant_and_collinear_covariates_are_dropped(binary):
    people = cohort({"A": 0.5}, binary=binary).assign(
        months=lambda table: 12 * table.age + 3, sex="F", zero=0
    )
    found = measure(people, binary, ["age", "months", "sex", "zero", "site"])
    metrics = list(found.metrics)
    pd.testing.assert_frame_equal(found.table[metrics], measure(people, binary).table[metrics])
    assert found.table.note[0].endswith("months, sex, zero.")


@pytest.mark.parametrize(
    ("binary", "spoil", "note"),
    [
        (False, lambda part: part.head(12), "Too few people"),
        (False, lambda part: part.head(40).assign(site=list("abcdefghijklmnopqrst" * 2)), "many covariates"),
        (False, lambda part: part.assign(score=0.1), "score is the same"),
        (False, lambda part: part.assign(trait=2.0), "trait is the same"),
        (False, lambda part: part.assign(score=part.age / 7), "determine the score"),
        (False, lambda part: part.assign(trait=part.age / 7), "determine the trait"),
        (True, lambda part: part.assign(trait=1.0 * (np.arange(400) < 4)), "Too few cases"),
        (True, lambda part: part.assign(trait=1.0), "Too few controls"),
        (True, lambda part: part.assign(trait=1.0 * (part.score > 0.5)), "separate"),
        (True, lambda part: part.assign(trait=1.0 * (part.age > 55)), "separate"),
        (True, lambda part: part.assign(score=part.trait * (part.age > 50)), "separate"),
    ],
)
def test_a_group_that_cannot_be_judged_gets_a_note_and_no_numbers(binary, spoil, note):
    spoiled = spoil(cohort({"B": 0.5}, binary=binary, seed=1))
    accuracy = measure(pd.concat([cohort({"A": 0.8}, binary=binary), spoiled], ignore_index=True), binary)
    assert accuracy.table[list(accuracy.metrics)].isna().mean(axis=1).tolist() == [0, 1]
    assert accuracy.table.n[1] == len(spoiled)
    assert note in accuracy.table.note[1]
    assert relative_accuracy(accuracy, "A").table.relative_r2.isna().tolist() == [False, True]
    assert not relative_accuracy(accuracy, "B").defined


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda people: people.assign(group=people.age), "400 groups"),
        (lambda people: people.assign(site=people.age.astype(str)), "'site' has 400 categories"),
        (lambda people: people.assign(age=2 - people.trait), "'age' is the trait"),
        (lambda people: people.assign(site=people.trait.map({0: "well", 1: "ill"})), "'site' is the trait"),
        (lambda people: people.assign(age=np.nan), "Nobody"),
        (lambda people: people.head(0), "Nobody"),
        (lambda people: people.assign(trait=people.trait + 1), "coded 0"),
        (lambda people: people.assign(trait=people.site), "not numeric"),
    ],
)
def test_unusable_input_is_refused(spoil, message):
    with pytest.raises(InputError, match=message):
        measure(spoil(cohort({"A": 0.5}, binary=True)), binary=True)


def test_relative_accuracy_covers_the_true_ratio():
    held = []
    for seed in range(150):
        table = relative_accuracy(measure(cohort({"A": 1, "B": 0.5}, seed=seed)), "A").table
        # The trait's variance apart from the score: age, site and noise.
        rest = 0.25 + 1 / 18 + 1
        held.append(table.relative_r2_low[1] < 0.25 / (0.25 + rest) * (1 + rest) < table.relative_r2_high[1])
    assert 0.9 <= np.mean(held) <= 0.99
    assert table.iloc[0].filter(like="relative").tolist() == [1] * 6
    assert table.relative_r2[1] == pytest.approx(table.relative_r[1] ** 2)


@both_traits
def test_a_reference_without_accuracy_leaves_the_ratio_undefined(binary):
    people = cohort({"A": 0.8, "B": 0.8}, binary=binary)
    mirrored = people[people.group == "B"].assign(score=lambda part: 0.1 - part.score)
    accuracy = measure(pd.concat([people, mirrored], ignore_index=True), binary)
    relative = relative_accuracy(accuracy, "B")
    assert not relative.defined
    assert relative.table.relative_r2.isna().all()
    assert ("Nagelkerke" in relative.metric_name) == binary
    with pytest.raises(InputError, match="one of: A, B"):
        relative_accuracy(accuracy, "C")


@both_traits
def test_scores_judged_together_are_as_alone_in_the_people_who_have_all(binary):
    people = cohort({"A": 0.7, "B": 0.3}, 200, binary)
    scores = [people.score, (people.score + people.age**2).mask(people.index < 9), people.age * 0]
    others = people.trait, people[["age", "site"]], people.group
    together = accuracies(scores, *others, binary=binary, resamples=100)
    for score, found in zip(scores, together, strict=True):
        alone = score_accuracy(score.mask(people.index < 9), *others, binary=binary, resamples=100)
        pd.testing.assert_frame_equal(found.table, alone.table)
        np.testing.assert_array_equal(found.resampled_r, alone.resampled_r)
        assert found.notes == ("9 people left out for a missing score, trait or covariate.",)


def test_resamples_are_shared_only_with_the_same_seed():
    first, again, other = (
        np.concatenate([block for _, block in Resamples(1100, 1000, np.random.SeedSequence([seed, 2**100]))])
        for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert (first != other).mean() > 0.5
