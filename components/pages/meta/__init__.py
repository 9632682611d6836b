"""/meta: cohorts pooled within each ancestry, then across them."""

from analysis.meta.selection import poolable_traits
from components.pages.meta import alleles, ancestries, forest, genome
from components.pages.meta.controls import UNNAMED, view
from components.spec.form import Query
from components.spec.page import Page, Visit


def report_queries(visit: Visit) -> list[Query]:
    return [{"trait": [trait or UNNAMED]} for trait in poolable_traits(visit.study)]


_TABS = [genome.TAB, forest.TAB, ancestries.TAB, alleles.TAB]
PAGE = Page("/meta", "Meta-analysis", "meta", view, _TABS, report_queries=report_queries)
