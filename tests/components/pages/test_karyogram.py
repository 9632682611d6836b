import numpy as np
import pytest

from analysis.study.study import open_study
from components.pages.karyogram import PAGE, lengths
from components.spec.page import Visit
from tests.mosaics import pulse, switched, write_tracts


def lengths_of(folder, files):
    for name, codes in files.items():
        write_tracts(folder / f"{name}.tsv", [codes], ("AFR", "EUR"))
    return PAGE.exhibit(lengths.TAB.cards[0], Visit(open_study(folder)), {"tab": ["lengths"]})


@pytest.fixture
def truth():
    return pulse(np.arange(1_000) / 10, [0.7, 0.3], 9, 150, np.random.default_rng(0))[0]


def test_only_true_tracts_get_an_interval_from_sampling_alone(tmp_path, truth):
    crossed = np.logical_xor.accumulate(np.random.default_rng(1).random((1_000, 150)) < 0.01)
    exhibit = lengths_of(tmp_path, {"calls": switched(truth, crossed), "truth": truth})
    called, repaired, true = (stat.detail for stat in exhibit.stats)
    assert called.startswith("inflated by phase switches") and true.startswith("95% interval")
    assert "allowing for errors" in repaired and "errors in the calls" in exhibit.sentence
    row = exhibit.numbers().query("version == 'Repaired'").iloc[0]
    assert row["high"] == pytest.approx(2 * row["sampling_high"])


def test_a_repair_that_changed_nothing_is_not_drawn_twice(tmp_path, truth):
    exhibit = lengths_of(tmp_path, {"tracts": truth, "tracts_repaired": truth})
    assert [stat.label for stat in exhibit.stats] == ["As called"]


def test_a_truth_that_follows_the_inputs_phase_switches_still_gives_the_true_date(tmp_path, truth):
    kinked = switched(truth, np.logical_xor.accumulate(np.random.default_rng(1).random((1_000, 150)) < 0.01))
    dates = []
    for name, codes in (("kinked", kinked), ("sound", truth)):
        (tmp_path / name).mkdir()
        numbers = lengths_of(tmp_path / name, {"calls": kinked, "truth": codes}).numbers()
        dates.append(numbers.query("version == 'True'")["generations"].iloc[0])
    assert dates[0] == pytest.approx(dates[1], rel=0.02)
