"""What the benchmarks cover, and how their tables are computed. Nothing is timed."""

import random
from pathlib import Path
from pkgutil import iter_modules

import pytest

from analysis.study.study import DEMO, open_study
from components.cli import commands
from components.spec.page import Visit
from tests.benchmarks.cases import CASES
from tests.benchmarks.moves import controls_at, moves
from tests.benchmarks.pages import every_page
from tests.benchmarks.tables import tables, with_tables


def test_every_command_has_a_case():
    assert {case.command for case in CASES} == {
        "help",
        *(each.name for each in iter_modules(commands.__path__)),
    }


@pytest.mark.parametrize("path", ["/qq", "/pca"])
def test_each_move_changes_its_control(path):
    page, visit = next(page for page in every_page() if page.path == path), Visit(open_study([DEMO]))
    for tab in page.tabs:
        found = list(moves(page, tab, visit, random.Random(0)))
        assert found
        for control, _, after in found:
            values = {each.name: each.value for each in controls_at(page, visit, after)}
            if control.style == "button":  # Some leave once pressed.
                assert values.get(control.name, True)
            else:
                assert values[control.name] != control.value


@pytest.fixture
def made():
    def row(label, size, wall, memory, tool="Clinal"):
        figures = {"wall": wall, "cpu": 2 * wall, "peak_mb": memory, "own_mb": memory, "cache_mb": 0}
        return {"case": "gwas-linear", "label": label, "size": size, "tool": tool, "state": "cold", **figures}

    runs = [
        row("small", 2_000, 1, 100),
        row("large", 20_000, 19, 1_000),
        row("large", 20_000, 57, 50, "peer"),
        row("biobank", 100_000, 99, 1_800),
    ]
    facts = {"seed": 1, "scale": 1, "machine": "2 cores", "load": 0, "minutes": 1, "missing": []}
    return tables(facts | {"commands": runs, "pages": []})


def test_ratios_and_flags(made):
    assert "| peer | 19 | 57 | **3.0** | 3.0 | 1,000 / 50 |" in made["peers"]
    assert "time grows faster than the job; memory grows" in made["scaling"]


def test_sizing_marks_all_but_the_measured(made):
    assert made["sizing"].splitlines()[2].strip("| ").split(" | ")[1:] == [
        "4.0 s, 0.25 GB, cache 0.00 GB†",
        "49 s, 1.3 GB, cache 0.00 GB†",
        "99 s, 1.8 GB, cache 0.00 GB",
        "8.3 min, 5.8 GB, cache 0.00 GB‡",
    ]


def test_writing_replaces_the_tables(made):
    written = with_tables((Path(__file__).parents[2] / "docs/speed.md").read_text(), made)
    assert all(table in written for table in made.values())
    assert with_tables(written, made) == written
