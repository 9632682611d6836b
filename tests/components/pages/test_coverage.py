from dataclasses import replace

import pytest

from analysis.finemapping import credible_sets
from analysis.finemapping.diagnostics import study_trials
from analysis.finemapping.diagnostics.trials import Design
from analysis.study.study import DEMO, open_study
from components.pages.coverage import PAGE, all_loci, diagnostics, locus
from components.spec.page import Visit


@pytest.fixture(scope="module")
def exhibit():
    visit = Visit(open_study(DEMO))
    return lambda card, **query: PAGE.exhibit(PAGE.cards[card], visit, query)


def test_the_diagnostics_fill_in_as_they_run(monkeypatch):
    shown = []
    monkeypatch.setattr(study_trials, "_AT_ONCE_SECONDS", -1)
    monkeypatch.setattr(diagnostics, "share_so_far", shown.append)
    view = PAGE.resolve(Visit(open_study(DEMO)), {"tab": ["diagnostics"]})
    view = replace(view, experiment=replace(view.experiment, design=Design(230)))
    done = PAGE.cards["errors"].build(None, view)
    assert [own.sentence.split()[0] for own in (*shown, done)] == ["200", "230"]


def test_all_loci_fill_in_as_they_run(exhibit, monkeypatch):
    shown = []
    monkeypatch.setattr(all_loci, "_REDRAW_SECONDS", -1)
    monkeypatch.setattr(all_loci, "share_so_far", shown.append)
    assert len(exhibit("loci", tab=["all"]).table) == 9
    assert [len(own.table) for own in shown] == list(range(1, 10))


def test_a_link_names_a_region_and_the_cohorts_to_join(exhibit):
    query = {"locus": ["EUR case-control"], "region": ["10:88914596"], "with": ["AFR case-control"]}
    assert exhibit("posterior", **query).title.endswith("EUR case-control, 10:88,664,596–89,164,596")
    steps = exhibit("shrinking", tab=["ancestries"], **query).numbers()
    assert steps.cohorts.tolist() == ["EUR", "AFR", "EUR + AFR"]
    assert steps.set_size[0] == int(exhibit("posterior", **query).stats[0].value.split()[0])


def test_a_coverage_that_no_threshold_reaches_is_not_promised(exhibit, monkeypatch):
    query = {"threshold": ["99.9"], "mu": ["known"], "known_mu": ["0"]}
    assert "a threshold of 99.9" in exhibit("coverage", **query).sentence
    for module in (credible_sets, locus):
        monkeypatch.setattr(module, "MAX_THRESHOLD", 0.999)
    assert exhibit("coverage", **query).sentence.startswith("No threshold reaches 99.9%")
