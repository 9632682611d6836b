"""The group that the others are compared with."""

from analysis.scores.study_scores import accuracy_of
from components.pages.prs.measures import strength
from components.pages.prs.view import PrsView
from components.spec.page import NothingToShow, Visit


def reference_of(visit: Visit, view: PrsView) -> str:
    """The one that was chosen or that the score was trained in; else the most accurate."""
    if view.reference:
        return view.reference
    judged = strength(accuracy_of(visit.study, view.score, view.question)).dropna()
    if judged.empty:
        raise NothingToShow("No group can be judged.")
    return str(judged.idxmax())


def stand_in_note(view: PrsView, reference: str) -> list[str]:
    text = f"The most accurate group, {reference}, stands in for the training group."
    return [text] * (view.reference is None and view.grouping is not None)
