"""The form in which a reviewer keeps, queries or excludes a submission."""

import dash_mantine_components as dmc
from dash import html

from analysis.review.cohorts import Submission
from analysis.review.decisions import MAX_REASON, MAX_REVIEWER, Verdict
from analysis.runtime.cache import digest

_COLOURS = {Verdict.KEEP: "#087f5b", Verdict.QUERY: "#a3570f", Verdict.EXCLUDE: "#b3261e"}


def token(submission: Submission) -> str:
    """Ties a button to the submission that it was drawn for, whatever the URL says later."""
    return digest(submission.cell, submission.freeze, submission.file, submission.part)


def decision_form(submission: Submission) -> html.Div:
    own = token(submission)
    reason = dmc.TextInput(
        id={"decision": "reason", "of": own}, label="Reason", size="xs", inputProps={"maxLength": MAX_REASON}
    )
    reviewer = dmc.TextInput(
        id="decision-reviewer",
        label="Your name",
        size="xs",
        value="",
        inputProps={"maxLength": MAX_REVIEWER},
        persistence=True,
    )
    buttons = [
        dmc.Button(
            verdict.capitalize(),
            id={"verdict": verdict.value, "of": own},
            color=colour,
            variant="filled",
            size="xs",
            px=4,
        )
        for verdict, colour in _COLOURS.items()
    ]
    return html.Div([reason, reviewer, html.Div(buttons, className="verdicts")], className="decision-form")
