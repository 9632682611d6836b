"""/qq: are the p-values calibrated, what is the cause if not, and where are the signals?"""

from components.pages.common import result_sets
from components.pages.qq import calibration, control, loci, splits
from components.pages.qq.controls import view
from components.spec.form import Query
from components.spec.page import Page, Visit


def report_queries(visit: Visit) -> list[Query]:
    return [{"sets": [label]} for label in result_sets(visit)]


TABS = [calibration.TAB, splits.SPLITS, splits.FILTERS, control.TAB, loci.TAB]
PAGE = Page("/qq", "QQ", "qq", view, TABS, calibration.headline, report_queries)
