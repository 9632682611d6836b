"""How /association's cards fill in, and what they compute again."""

import numpy as np

from analysis.gwas import power
from analysis.study.study import open_study
from components.pages.association import PAGE, compare
from components.pages.association import power as power_tab
from components.spec.page import Visit
from tests.analysis.gwas.cohorts import write_bed, write_traits


def exhibit(card, folder, **query):
    query = {name: [value] for name, value in query.items()}
    return PAGE.exhibit(PAGE.cards[card], Visit(open_study(folder)), query)


def small_study(folder):
    rng = np.random.default_rng(0)
    write_bed(folder, rng.binomial(2, 0.3, (600, 120)).astype(np.int8), chromosomes=3)
    write_traits(folder, y=rng.normal(size=120))
    return folder


def test_the_comparison_fills_in_only_while_something_is_computed(tmp_path, monkeypatch):
    shared, study = [], small_study(tmp_path)
    monkeypatch.setattr(compare, "share_so_far", shared.append)
    whole = exhibit("hits", study, clusters="2")
    assert len(shared[-1].table) == len(whole.table) - 1
    shared.clear()
    exhibit("hits", study, clusters="2", threshold="0.05")
    assert not shared


def test_another_threshold_reuses_the_simulated_studies(tmp_path, monkeypatch):
    study = small_study(tmp_path)
    strict = exhibit("power-differ", study, tab="power", people="500").numbers()
    monkeypatch.delattr(power, "simulate_tests")
    lax = exhibit("power-differ", study, tab="power", people="500", threshold="0.05").numbers()
    assert (lax["power"] >= strict["power"]).all() and lax["power"].mean() > strict["power"].mean() + 0.1


def test_an_unfinished_power_curve_draws_no_conclusion(tmp_path, monkeypatch):
    shared = []
    monkeypatch.setattr(power_tab, "share_so_far", shared.append)
    monkeypatch.setattr(power_tab, "_SHARE_EVERY_SECONDS", -1)
    whole = exhibit("power-differ", small_study(tmp_path), tab="power", people="1000").numbers()
    assert shared[0].sentence == "2 of 10 points so far."
    assert shared[-1].numbers().equals(whole[:-4])
