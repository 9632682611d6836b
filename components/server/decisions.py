"""Saving a reviewer's decision."""

from dash import ALL, Dash, Input, State, ctx, set_props

from analysis.errors import InputError
from analysis.review.cohorts import every_submission
from analysis.review.decisions import Verdict, decide, read_decisions
from components.server.cards import notify
from components.server.state import current_visit
from components.widgets.decision_form import token


def register_decisions(app: Dash) -> None:
    @app.callback(
        Input({"verdict": ALL, "of": ALL}, "n_clicks"),
        State({"decision": "reason", "of": ALL}, "value"),
        State("decision-reviewer", "value", allow_optional=True),
        prevent_initial_call=True,
    )
    def save(_clicks: list[int | None], reasons: list[str | None], reviewer: str | None) -> None:
        if not isinstance(button := ctx.triggered_id, dict) or not ctx.triggered[0]["value"]:
            return
        study = current_visit().study
        submission = next((each for each in every_submission(study) if token(each) == button["of"]), None)
        if submission is None:
            raise InputError("The study has changed since this page was drawn. Reload it, and decide again.")
        decision = decide(
            study, submission, Verdict(button["verdict"]), str(reasons[0] or ""), str(reviewer or "")
        )
        notify(f"{submission.name} is marked {decision.verdict}.")
        # An empty change to the URL makes the card ask again.
        set_props("link", {"data": {"path": "", "query": {}, "decisions": len(read_decisions(study))}})
