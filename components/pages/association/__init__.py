"""/association: which correction for stratification works, and what does local ancestry add?"""

from typing import Any

from components.pages.association import controls, power
from components.pages.association.ancestry import ANCESTRY, LOCUS
from components.pages.association.compare import COMPARE, PCS
from components.pages.association.groups import GROUPS
from components.spec.form import Form
from components.spec.page import Page, Visit


def view(visit: Visit, form: Form) -> controls.Question | power.Experiment:
    return power.ask(form) if form.tab == power.POWER.name else controls.ask(visit, form)


PAGE: Page[Any] = Page[Any](
    "/association",
    "Association",
    "association",
    view,
    [COMPARE, PCS, GROUPS, ANCESTRY, LOCUS, power.POWER],
    report_queries=lambda _: [],
)
