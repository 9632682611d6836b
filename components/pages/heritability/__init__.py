"""/heritability: is the inflation polygenicity or confounding, and where does the heritability lie?"""

from collections.abc import Sequence

from analysis.heritability.references import scores_for
from components.pages.heritability import annotations, cohorts, fit, models
from components.pages.heritability.controls import largest_first, view
from components.spec.form import Query
from components.spec.page import Page, Visit


def report_queries(visit: Visit) -> Sequence[Query]:
    """The largest result set that has LD scores. Measuring LD from genotypes would slow the report."""
    pairs = ((item, scores_for(visit.study, item)) for item in largest_first(visit))
    return [{"results": [item.label], "reference": [scores.name]} for item, scores in pairs if scores][:1]


TABS = [fit.TAB, models.TAB, annotations.TAB, cohorts.COHORTS, cohorts.CORRELATION]
PAGE = Page("/heritability", "Heritability", "heritability", view, TABS, report_queries=report_queries)
