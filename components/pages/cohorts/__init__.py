"""/cohorts: every cohort's quality at a glance, the evidence for each flag, and the decisions."""

from collections import Counter

from analysis.review.cohorts import submissions, traits
from components.pages.cohorts import accounts, checks, cohort, grid, wall
from components.pages.cohorts.controls import PATH, decisions_in, view
from components.spec.form import NONE, Query
from components.spec.page import Page, Visit


def report_queries(visit: Visit) -> list[Query]:
    """The main trait, and any other with decisions or with two cohorts of one group to compare."""
    names, decided = traits(visit.study), {decision.trait for decision in decisions_in(visit)[0]}
    sizes = Counter((each.trait, each.group) for each in submissions(visit.study))
    wanted = {*names[:1], *decided, *(trait for (trait, _), size in sizes.items() if size > 1)}
    return [{"trait": [trait or NONE], "layout": ["table"]} for trait in names if trait in wanted]


TABS = [grid.TAB, wall.TAB, checks.TAB, cohort.TAB, accounts.FILES, accounts.FREEZES]
PAGE = Page(PATH, "Cohorts", "cohorts", view, TABS, report_queries=report_queries)
