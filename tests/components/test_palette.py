from components.figures.palette import palette

GROUPS = ["AFR", "AMR", "EAS", "EUR", "SAS"]


def test_an_ancestry_keeps_its_usual_colour_unless_its_namesake_is_shown_too():
    groups, tracts = palette(GROUPS, GROUPS), palette(["AFR", "EUR", "NAT"], GROUPS)
    assert [tracts[name] for name in ("AFR", "EUR", "NAT")] == [
        groups[name] for name in ("AFR", "EUR", "AMR")
    ]
    both = palette([*GROUPS, "NAT"], GROUPS)
    assert len({look.colour for look in both.values()}) == 6 and both.items() > groups.items()
