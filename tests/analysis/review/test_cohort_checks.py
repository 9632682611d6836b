import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.meta import pieces
from analysis.readers.sumstats.dataset import Variants
from analysis.review import sketch
from analysis.review.effect_checks import Direction
from analysis.review.frequency_checks import hudson_fst
from analysis.review.profile import relative_lambda_se
from analysis.review.study_review import review_of
from analysis.review.tables import freeze_changes, overview_table
from analysis.runtime.codec import encode
from tests.consortium import Consortium, with_p


@pytest.fixture
def consortium(tmp_path):
    return Consortium(tmp_path)


def other_alleles(t):
    return t.assign(A1=t["A2"], A2=t["A1"])


def noisy(t, scale):
    return with_p(t.assign(BETA=t["BETA"] * scale))


FAULTS = {
    "swapped alleles": other_alleles,
    "reversed effects": lambda t: t.assign(BETA=-t["BETA"]),
    "frequencies": lambda t: t.assign(EAF=1 - t["EAF"]),
    "trait scale": lambda t: t.assign(BETA=t["BETA"] / 4, SE=t["SE"] / 4),
    "inflation": lambda t: noisy(t, 1.2),
    "deflation": lambda t: noisy(t, 0.8),
    "p against beta/SE": lambda t: t.assign(SE=t["SE"] * 1.06),
    "coverage": lambda t: t[t["CHR"] < 21],
    "build": lambda t: t.assign(BP=t["BP"] + 1234),
    "no effects": lambda t: t.drop(columns=["A1", "A2"]),
}


def test_each_fault_gets_its_own_flag_and_no_other_cohort_gets_any(consortium):
    consortium.clean(4)
    for number, spoil in enumerate(FAULTS.values()):
        consortium.add(f"bad{number}", table=spoil(consortium.draw("EUR")))
    consortium.add("mislabelled", "AFR", consortium.draw("EAS"))
    review = consortium.review()
    planted = {(f"bad{number}, EUR", fault) for number, fault in enumerate(FAULTS)}
    assert {(f.name, f.check) for f in review.flags} == planted | {("mislabelled, AFR", "ancestry")}
    assert "close to EAS" in review.named("mislabelled, AFR").flags[0].sentence
    assert "linear model" in review.named("bad3, EUR").flags[0].sentence


def test_naming_the_other_allele_or_strand_and_the_order_of_rows_change_nothing(consortium):
    consortium.clean(2)
    table = consortium.add("same")
    before = consortium.review()
    consortium.rows.pop()
    turned = other_alleles(table).assign(BETA=-table["BETA"], EAF=1 - table["EAF"])
    strand = dict(zip("ACGT", "tgca", strict=True))
    consortium.add("same", table=turned.replace({"A1": strand, "A2": strand}).sample(frac=1, random_state=1))
    after = consortium.review()
    assert before.flags == after.flags == []
    fits = [review.comparison.frequencies["same, EUR"] for review in (before, after)]
    assert fits[1].correlation == pytest.approx(fits[0].correlation, abs=1e-3)
    assert after.scale_ratios == pytest.approx(before.scale_ratios, rel=1e-4)
    swapped, other_strand, _ = after.comparison.turned["same, EUR"]
    assert swapped > 0.9 and other_strand > 0.9


def test_the_numbers_match_a_direct_calculation(consortium):
    table = consortium.add("only", size=4_000, cases=1_000, controls=3_000)
    profile = consortium.review().entries[0].profile
    expected = np.median((table["BETA"] / table["SE"]) ** 2) / stats.chi2.median(1)
    assert profile.lambda_gc == pytest.approx(expected, rel=1e-3)
    assert profile.n_effective == pytest.approx(3_000)
    assert profile.lambda_1000 == pytest.approx(1 + (expected - 1) * 2_000 / 3_000, rel=1e-3)
    assert profile.unit_se == pytest.approx(2 / np.sqrt(4_000), rel=1e-3)


def test_one_large_reversed_cohort_does_not_condemn_the_others(consortium):
    consortium.add("giant", size=200_000, table=FAULTS["reversed effects"](consortium.draw("EUR", 200_000)))
    assert consortium.clean(3, ["EUR"]).found() == {("giant, EUR", "reversed effects")}


def test_a_mislabelled_cohort_does_not_condemn_its_only_peer(consortium):
    consortium.clean(1, ["AFR"]).clean(2, ["EUR"]).add("wrong", "AFR", consortium.draw("EUR"))
    assert consortium.found() == {("wrong, AFR", "ancestry")}


def test_a_polygenic_trait_gives_a_large_cohort_a_high_lambda_and_no_flag(consortium):
    consortium.effects = consortium.rng.normal(0, 0.008, len(consortium.effects))
    for size in (5_000, 10_000, 20_000, 40_000, 300_000, 400_000):
        consortium.add(f"n{size}", size=size)
    review = consortium.review()
    assert review.entries[-1].profile.lambda_gc > 2
    assert review.flags == []


def test_duplicates_and_shared_people_are_told_apart(consortium):
    first, second = consortium.clean(2).add("first"), consortium.add("second")
    consortium.add("copy", table=first.sample(frac=0.8, random_state=1))
    noise = 0.8 * (second["BETA"] - consortium.effects) + 0.6 * second["SE"] * consortium.rng.standard_normal(
        len(second)
    )
    consortium.add("overlap", table=with_p(second.assign(BETA=consortium.effects + noise)))
    pairs = {"duplicate": ("first", "copy"), "shared people": ("second", "overlap")}
    assert consortium.found() == {(f"{name}, EUR", flag) for flag, names in pairs.items() for name in names}


def test_a_quantitative_trait_in_other_units_is_found_against_the_rest(tmp_path):
    consortium = Consortium(tmp_path, binary=False).clean(3, ["EUR"])
    table = consortium.draw("EUR")
    consortium.add("inches", table=table.assign(BETA=table["BETA"] / 2.54, SE=table["SE"] / 2.54))
    assert consortium.found() == {("inches, EUR", "trait scale")}
    assert consortium.review().scale_ratios["inches, EUR"] == pytest.approx(1 / 2.54, rel=0.01)


def test_a_column_of_minor_frequencies_and_a_declared_build_are_no_faults(consortium):
    table = consortium.clean(3, ["EUR"]).draw("EUR")
    consortium.add(
        "minor", table=table.assign(MAF=np.minimum(table["EAF"], 1 - table["EAF"])).drop(columns="EAF")
    )
    consortium.add("newer", table=FAULTS["build"](consortium.draw("EUR")), build="hg38")
    assert consortium.found('build = "GRCh37"') == set()


def test_a_reference_judges_a_cohort_that_has_no_peer(consortium, tmp_path):
    panel = consortium.variants.rename(columns={"A1": "REF", "A2": "ALT"})
    panel.assign(**{g: 1 - f for g, f in consortium.frequencies.items()}).to_csv(
        tmp_path / "panel.csv", index=False
    )
    consortium.add("wrong", "AFR", consortium.draw("EUR"))
    consortium.add("right", "EUR")
    assert consortium.found() == set()
    settings = '[frequencies]\nAFR = "panel.csv"\nEUR = "panel.csv"\nEAS = "panel.csv"'
    assert consortium.found(settings) == {("wrong, AFR", "ancestry")}
    assert all(file.error is None for file in consortium.study(settings).files)
    assert "gone.csv" in consortium.review('[frequencies]\nEUR = "gone.csv"').faults[0]


def test_failed_differs_from_not_submitted(consortium, tmp_path):
    consortium.clean(2, ["EUR"]).add("cut")
    (tmp_path / "cut_EUR.tsv").write_text("CHR\tBP\tP\n")
    consortium.rows += [
        {"cohort": "lost", "group": "EUR", "file": "lost.tsv"},
        {"cohort": "late", "group": "AFR"},
    ]
    review = consortium.review()
    assert overview_table(review, review.entries, []).set_index("Cohort")["Status"].to_dict() == {
        "clean0": "no flags",
        "clean1": "no flags",
        "cut": "failed",
        "lost": "failed",
        "late": "not submitted",
    }
    assert review.groups == ("EUR", "AFR")


def test_a_later_freeze_replaces_only_what_was_sent_again(consortium):
    for name in ("a", "b"):
        consortium.add(name, freeze="df9")
    consortium.add("c", table=other_alleles(consortium.draw("EUR")), freeze="df9")
    consortium.add("c", size=20_000, freeze="df10")
    consortium.add("d", freeze="df10")
    changes = freeze_changes(consortium.review(freeze="df9"), consortium.review()).set_index("Cohort")
    assert changes["Change"].tolist() == ["resubmitted", "new", "unchanged", "unchanged"]
    assert changes.loc["c, EUR", ["N before", "N now", "Resolved"]].tolist() == [
        10_000,
        20_000,
        "swapped alleles",
    ]


@pytest.mark.parametrize("differing", ["id", "pos"])
def test_large_files_sample_the_same_variants_by_name_or_by_position(monkeypatch, differing):
    monkeypatch.setattr(sketch, "SAMPLED", 100)
    whole = pd.DataFrame(
        {"id": [f"rs{n + 1}" for n in range(5_000)], "chrom": 1, "pos": np.arange(5_000) + 1}
    )
    other = whole.assign(**{differing: "x" if differing == "id" else whole["pos"] + 10**6}).iloc[::-2]
    own, theirs = (set(sketch.sampled([t.assign(frequency=np.nan)]).index) for t in (whole, other))
    assert len(own) <= 200 and len(own & theirs) > 35


def test_the_error_of_lambda_matches_its_spread_under_ld():
    rng, pos = np.random.default_rng(1), np.arange(2_000) * 500_000
    lambdas, errors = [], []
    for _ in range(300):
        z = 0.9 * np.repeat(rng.standard_normal(200), 10) + np.sqrt(0.19) * rng.standard_normal(2_000)
        variants = Variants(-stats.chi2.logsf(z**2, 1) / np.log(10), np.ones(2_000, int), pos, pos[:0], ())
        lambdas.append(np.median(z**2) / stats.chi2.median(1))
        errors.append(relative_lambda_se(variants))
    assert np.mean(errors) == pytest.approx(np.std(lambdas), rel=0.12)


@given(st.integers(0, 10_000))
def test_fst_is_that_of_the_model_whichever_allele_is_counted(seed):
    rng = np.random.default_rng(seed)
    ancestral = rng.uniform(0.1, 0.9, 5_000)
    first, second = rng.beta(9 * ancestral, 9 * (1 - ancestral), (2, 5_000))
    assert hudson_fst(first, second) == pytest.approx(0.1, abs=0.01)
    assert hudson_fst(1 - second, 1 - first) == pytest.approx(hudson_fst(first, second))


@given(st.integers(0, 40), st.integers(1, 40))
def test_weak_effects_are_judged_by_the_sign_test(agreeing, opposed):
    own = np.repeat([1.0, -1.0], [agreeing, opposed])
    expected = stats.binomtest(agreeing, len(own), alternative="less").pvalue < 0.005
    assert Direction(own, np.abs(own)).is_reversed == expected


def test_faults_are_found_from_sketches_of_files_too_large_to_compare_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(sketch, "SAMPLED", 1_000)
    monkeypatch.setattr(sketch, "STRONGEST", 300)
    consortium = Consortium(tmp_path, variants=12_000).clean(3, ["EUR"])
    consortium.add("swapped", table=other_alleles(consortium.draw("EUR")).iloc[::-2])
    consortium.add("reversed", table=FAULTS["reversed effects"](consortium.draw("EUR")).drop(columns="SNP"))
    assert consortium.found() == {("swapped, EUR", "swapped alleles"), ("reversed, EUR", "reversed effects")}


def test_the_size_of_pieces_changes_no_check(tmp_path, monkeypatch):
    monkeypatch.setattr(sketch, "SAMPLED", 200)
    monkeypatch.setattr(sketch, "_HELD_SAMPLES", 3)
    reviews = []
    for rows in (1 << 16, 450):
        monkeypatch.setattr(pieces, "PIECE_ROWS", rows)
        (folder := tmp_path / str(rows)).mkdir()
        reviews.append(review_of(Consortium(folder).clean(3, ["EUR"]).study(), ""))
    whole, cut = ([each.comparison, each.profiles] for each in reviews)
    assert b"".join(encode(whole)) == b"".join(encode(cut))
