import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.study import variables
from analysis.study.study import DEMO, NamedSelection, open_study
from components.figures.scores import MEANS_CAUTION
from components.pages.prs import PAGE
from components.spec.page import NothingToShow, Visit


def visit_to(*names):
    return Visit(open_study([DEMO / name for name in names]))


def exhibits(visit, tabs=PAGE.tabs, **query):
    """By card; a card with nothing to show is left out."""
    found = {}
    for tab in tabs:
        for card in tab.cards:
            try:
                asked = {name: [value] for name, value in query.items()} | {"tab": [tab.name]}
                found[card.name] = PAGE.exhibit(card, visit, asked)
            except NothingToShow:
                continue
    return found


def test_every_card_of_the_demo_has_a_sentence_and_its_numbers():
    shown = exhibits(Visit(open_study(DEMO)))
    assert shown.keys() == PAGE.cards.keys()
    assert all(each.sentence and "nan" not in each.sentence and each.tsv() for each in shown.values())
    assert all(MEANS_CAUTION in shown[name].figure.to_json() for name in ("raw", "adjusted", "high-risk"))
    drawn = shown["segments"].numbers().set_index(["group", "part"])["relative_r"]
    assert f"{drawn['ADMIX2', 'EUR segments']:.2f} (" in shown["segments"].sentence
    loss = shown["loss"].numbers().set_index("group").loc["AFR"]
    assert loss["relative_r2"] < loss["both"] < loss["frequency"] < 1


def test_without_phenotypes_there_are_distributions_and_no_accuracy():
    shown = exhibits(visit_to("scores/quantitative_EUR.sscore", "samples.tsv", "pca"))
    assert set(shown) == {"accuracy", "raw", "adjusted", "score-cards", "high-risk", "expected", "included"}
    assert shown["accuracy"].title.startswith("Distribution") and "r2" not in shown["accuracy"].tsv().decode()
    assert set(shown["score-cards"].table.iloc[0, 1:]) == {"not provided"}


def test_weights_and_genotypes_alone_give_the_same_accuracy_as_the_file_of_scores():
    computed, read = (
        exhibits(visit_to(*names, "phenotypes.tsv"), PAGE.tabs[:1])["accuracy"].numbers()["incremental_r2"][0]
        for names in (
            ["genotypes/demo.vcf.gz", "scores/weights/quantitative_EUR.txt"],
            ["scores/quantitative_EUR.sscore"],
        )
    )
    assert computed == pytest.approx(read, rel=1e-4)


def test_tiny_groups_and_markup_in_labels_break_no_card(tmp_path):
    shutil.copy(DEMO / "scores/quantitative_EUR.sscore", tmp_path)
    shutil.copy(DEMO / "scores/quantitative_AFR.sscore", tmp_path)
    people = pd.read_csv(DEMO / "phenotypes.tsv", sep="\t")
    people.assign(group=["one"] + ["few"] * 12 + ["<i>x"] * 1000 + ["y"] * 1487).to_csv(
        tmp_path / "p.tsv", sep="\t", index=False
    )
    for trait in ("quantitative", "binary"):
        shown = exhibits(Visit(open_study(tmp_path)), trait=trait)
        assert {"paired", "combined", "calibration", "continuum", "power"} <= shown.keys()
        assert ("parity" in shown) == (trait == "quantitative")  # the scores do not predict the other
        assert not any("<i>x" in str(each.figure.to_dict()) for each in shown.values() if each.figure)
        assert "Too few people" in shown["accuracy-table"].table["Note"].iloc[-1]


def test_a_published_table_opens_in_the_same_cards(tmp_path):
    (tmp_path / "paper.csv").write_text(
        "score,trait,ancestry,n,incremental_r2\n"
        "h,height,EUR,900,0.2\nh,height,AFR,500,0.05\nb,BMI,EUR,900,0.1\nb,BMI,AFR,500,0.035\n"
    )
    shown = exhibits(Visit(open_study(tmp_path)))
    assert shown["accuracy"].sentence == "The published incremental R² is 0.2 in EUR and 0.05 in AFR."
    assert shown["relative"].sentence.startswith("AFR has 25% of")
    assert "AFR has 30%" in shown["over-traits"].sentence and "heat-map" in shown


def test_a_panels_labels_and_mere_covariates_are_no_default_group_or_trait(tmp_path):
    rows = [("reference" if i % 2 else "cohort", f"p{i}", i % 7, i % 11) for i in range(200)]
    people = pd.DataFrame(rows, columns=["sampleset", "IID", "PC1", "PC2"])
    people.assign(RF_P_EUR=people.index / 200, MostSimilarPop="EUR", SuperPop=[None, "EUR"] * 100).to_csv(
        tmp_path / "a_popsimilarity.txt", sep="\t", index=False
    )
    people[["sampleset", "IID"]].assign(PGS="PGS1", SUM=people.index % 13).to_csv(
        tmp_path / "a_pgs.txt", sep="\t", index=False
    )
    visit = Visit(open_study(tmp_path))
    assert variables.default_grouping(visit.people) == "MostSimilarPop"
    assert variables.grouping_names(visit.people, with_panel=True)[0] == "SuperPop"
    shown = exhibits(visit, axes="2")
    assert shown["accuracy"].title == "Distribution of a_pgs" and shown["accuracy"].numbers()[
        "n"
    ].tolist() == [100]
    assert shown["adjusted"].notes == ["Fitted in 100 people of the reference panel."]


def test_a_saved_selection_is_a_group_and_a_changed_one_is_measured_afresh():
    study = open_study([DEMO / "scores/quantitative_EUR.sscore", DEMO / "phenotypes.tsv"])
    trait = pd.read_csv(DEMO / "phenotypes.tsv", sep="\t", index_col=0)["quantitative"].dropna()
    score = pd.read_csv(DEMO / "scores/quantitative_EUR.sscore", sep="\t", index_col="IID").iloc[:, -1]
    for size in (300, 700):
        members = trait.index[:size]
        saved = replace(study, selections=(NamedSelection("mine", f"first {size}", members.copy),))
        shown = exhibits(Visit(saved), PAGE.tabs[:1], group="mine", trait="quantitative")
        table = shown["accuracy"].numbers().set_index("group")
        assert table["n"].to_dict() == {"mine": size, "not mine": len(trait) - size}
        assert table["incremental_r2"]["mine"] == pytest.approx(trait[members].corr(score) ** 2)


def test_without_groups_ancestry_does_not_pass_for_accuracy_nor_a_name_for_the_trait(tmp_path):
    generator, ids = np.random.default_rng(0), [f"p{i}" for i in range(400)]
    ancestry = np.repeat([-1.0, 1.0], 200)
    score, trait, other = generator.normal(size=(3, 400))
    for name, columns in {
        "average.sscore": {"ALLELE_CT": 10, "SCORE1_SUM": score + ancestry},
        "people.tsv": {"age": np.arange(400) % 50 + 20, "height": trait + ancestry},
        "a.eigenvec": {"PC1": ancestry + other / 100, "PC2": other},
    }.items():
        pd.DataFrame({"#IID": ids, **columns}).to_csv(tmp_path / name, sep="\t", index=False)
    shown = exhibits(Visit(open_study(tmp_path)), PAGE.tabs[:1])["accuracy"]
    assert "for height" in shown.sentence and shown.numbers()["incremental_r2"][0] < 0.01
