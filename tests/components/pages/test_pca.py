import numpy as np
import pytest

from analysis.study.study import open_study
from components.figures.thinning import MAX_DRAWN, points_to_draw
from components.pages.pca import PAGE
from components.spec.form import Form
from components.spec.page import NothingToShow, Visit
from tests.planted import populations, write_bed, write_columns


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genotypes")
    counts, group = populations(np.random.default_rng(4), [40, 40, 40], 2200, 0.1)
    counts[:, -1] = -1
    write_bed(folder / "cohort.bed", counts)
    write_columns(
        folder / "samples.tsv", group=np.array(["<b>A</b>", "B", "C"])[group], age=np.arange(120) / 2
    )
    return Visit(open_study(folder))


def pressed(visit, **settings):
    query = {name: np.atleast_1d(value).tolist() for name, value in settings.items()}
    PAGE.view(visit, form := Form(query, "compute"))
    return query | {"run": list(form.controls[-1].options)}


def test_without_pcs_the_first_tab_offers_to_compute_them(visit):
    PAGE.view(visit, form := Form({}, "people"))
    assert [control.label for control in form.controls] == ["Compute PCs"]
    assert list(form.controls[0].options) == pressed(visit)["run"]
    with pytest.raises(NothingToShow, match="Compute PCs"):
        PAGE.exhibit(PAGE.cards["pca"], visit, {})


@pytest.mark.parametrize(
    "settings",
    [{"hardy_weinberg": "groups", "regress": "true"}, {"reference": "cohort", "panel": ["<b>A</b>", "B"]}],
)
def test_every_card_of_every_tab_shows_its_numbers(visit, settings):
    query = pressed(visit, **settings)
    for tab in PAGE.tabs:
        for card in tab.cards:
            if card.name != "assignment" or "reference" in settings:
                exhibit = PAGE.exhibit(card, visit, query | {"tab": [tab.name]})
                assert exhibit.sentence and exhibit.tsv().count(b"\n") > 1
                assert all(file.content() for file in exhibit.files)
                assert exhibit.figure is None or "<b>A</b>" not in str(exhibit.figure.to_dict())


@pytest.mark.parametrize("layout", ["2d", "3d", "grid"])
@pytest.mark.parametrize("colour", ["group", "age", "Role in the fit", "Estimated share of K2", "(none)"])
def test_everyone_with_a_call_is_drawn_in_each_view(visit, layout, colour):
    query = pressed(visit, layout=layout, colour=colour)
    exhibit = PAGE.exhibit(PAGE.cards["pca"], visit, query)
    assert set(np.concatenate([trace.customdata for trace in exhibit.figure.data])) == set(range(119))
    assert "1 person with no calls" in exhibit.notes[0]
    assert colour == "(none)" or colour.encode() in exhibit.tsv().splitlines()[0]


def test_a_found_ancestry_has_the_colour_of_the_group_that_carries_it(visit):
    query = pressed(visit)
    points = PAGE.exhibit(PAGE.cards["pca"], visit, query).figure.data
    bars = PAGE.exhibit(PAGE.cards["proportions"], visit, query | {"tab": ["ancestry"]})
    shares = bars.numbers().set_index("sample")
    colours = {trace.name: trace.fillcolor for trace in bars.figure.data}
    assert [colours[shares.loc[trace.text[0]].idxmax()] for trace in points] == [
        trace.marker.color for trace in points
    ]


def test_thinning_keeps_every_outlier():
    x, y = np.random.default_rng(0).normal(size=(2, 300_000))
    x[:3], y[:3] = 9, 9
    drawn = points_to_draw(x, y)
    assert len(drawn) < 1.1 * MAX_DRAWN and np.isin(np.flatnonzero(np.hypot(x, y) > 4), drawn).all()
