"""/coverage: a locus's credible set, and how often such a set really holds the causal variant."""

from typing import Any

from analysis.finemapping.study_loci import study_loci
from components.pages.coverage import all_loci, ancestries, diagnostics, locus, signals, trust
from components.pages.coverage.controls import locus_view
from components.spec.form import Form, Query
from components.spec.page import Page, Visit

_OWN_VIEWS = {module.TAB.name: module.view for module in (signals, ancestries, all_loci, diagnostics)}


def view(visit: Visit, form: Form) -> Any:
    return _OWN_VIEWS.get(form.tab, locus_view)(visit, form)


def report_queries(visit: Visit) -> list[Query]:
    return [{"locus": [own.label]} for own in study_loci(visit.study)]


_TABS: list[Any] = [module.TAB for module in (locus, trust, signals, ancestries, all_loci, diagnostics)]
PAGE = Page("/coverage", "Coverage", "coverage", view, _TABS, locus.headline, report_queries)
