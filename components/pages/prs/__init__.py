"""/prs: how well a polygenic score works, for whom, and why not better."""

from analysis.readers.source import Kind
from analysis.scores.catalog import study_scores
from components.pages.prs import accuracy, build, compare, continuum, distributions, explain
from components.pages.prs.view import view
from components.spec.form import Query
from components.spec.page import Page, Visit


def report_queries(visit: Visit) -> list[Query]:
    scores: list[Query] = [{"score": [label]} for label in study_scores(visit.study)]
    return scores + [{"source": [item.label]} for item in visit.study.of_kind(Kind.ACCURACY)]


PAGE = Page(
    "/prs",
    "Scores",
    "prs",
    view,
    [accuracy.TAB, distributions.TAB, compare.TAB, continuum.TAB, build.TAB, explain.TAB],
    accuracy.headline,
    report_queries,
)
