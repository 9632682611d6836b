"""A review as tables, for pages, reports and files."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.review.cohorts import Submission
from analysis.review.decisions import Decision, is_excluded, standing
from analysis.review.study_review import Review, Reviewed

NOT_SUBMITTED, FAILED, FLAGGED, PASSED = "not submitted", "failed", "flagged", "no flags"
_MEASURES = ["Effective N", "λ", "λ1000", "Intercept", "Intercept SE"]


def status(entry: Reviewed) -> str:
    return FAILED if entry.profile is None else FLAGGED if entry.flags else PASSED


def measures(entry: Reviewed) -> dict[str, float]:
    profile, intercept = entry.profile, entry.intercept
    own = [profile.n_effective, profile.lambda_gc, profile.lambda_1000] if profile else [np.nan] * 3
    return dict(
        zip(_MEASURES, own + ([intercept.value, intercept.se] if intercept else [np.nan] * 2), strict=True)
    )


def overview_table(
    review: Review, entries: Sequence[Reviewed], decisions: Sequence[Decision]
) -> pd.DataFrame:
    """A row for each of `entries`, then for each cohort that has sent nothing at all."""
    rows: list[dict[str, object]] = []
    for each in entries:
        decision = standing(decisions, each.submission)
        rows.append(
            {"Cohort": each.submission.cohort, "Group": each.submission.group, "Status": status(each)}
            | measures(each)
            | {
                "LD panel": each.intercept.panel if each.intercept else "not available",
                "Flags": ", ".join(flag.check for flag in each.flags),
                "Decision": decision.verdict.value if decision else "",
            }
        )
    sent = {each.submission.cohort for each in review.entries}
    rows += [{"Cohort": cohort, "Status": NOT_SUBMITTED} for cohort in review.cohorts if cohort not in sent]
    return pd.DataFrame(
        rows, columns=["Cohort", "Group", "Status", *_MEASURES, "LD panel", "Flags", "Decision"]
    )


def composition(review: Review, decisions: Sequence[Decision]) -> pd.DataFrame:
    """By group. Files that failed or give no N add nothing to the sizes."""
    rows = [
        {
            "group": each.submission.group,
            "cohorts": 1,
            "n": profile.n,
            "n_effective": profile.n_effective,
            "n_effective_excluded": profile.n_effective * is_excluded(decisions, each.submission),
            "without_n": int(np.isnan(profile.n_effective)),
        }
        for each in review.entries
        if (profile := each.profile)
    ]
    return pd.DataFrame(rows).groupby("group", sort=False).sum() if rows else pd.DataFrame()


def decision_table(decisions: Sequence[Decision], listed: Sequence[Submission]) -> pd.DataFrame:
    """Every decision on these submissions, the latest first."""
    rows = []
    for decision in reversed(decisions):
        for each in filter(decision.concerns, listed):
            stands = "stands" if standing(decisions, each) is decision else "replaced"
            is_stale = stands == "stands" and decision.file not in ("", each.file)
            rows.append(
                {
                    "Cohort": each.name,
                    "Decision": decision.verdict.value,
                    "Reason": decision.reason,
                    "Reviewer": decision.reviewer,
                    "When": f"{decision.time:%Y-%m-%d %H:%M %Z}" if decision.time else "",
                    "Status": stands + ", made on another file" * is_stale,
                }
            )
    return pd.DataFrame(rows, columns=["Cohort", "Decision", "Reason", "Reviewer", "When", "Status"])


def freeze_changes(earlier: Review, later: Review) -> pd.DataFrame:
    """A row for each submission in either freeze, those that changed first."""
    before, after = ({each.name: each for each in review.entries} for review in (earlier, later))
    rows = []
    for name in after | before:
        old, new = before.get(name), after.get(name)
        had, has = (_problems(entry) for entry in (old, new))
        if old is None or new is None:
            change = "new" if old is None else "gone"
        else:
            change = "unchanged" if old.submission.file == new.submission.file else "resubmitted"
        row: dict[str, object] = {"Cohort": name, "Change": change}
        for measure, short in (("Effective N", "N"), ("λ", "λ")):
            for entry, when in ((old, "before"), (new, "now")):
                row[f"{short} {when}"] = measures(entry)[measure] if entry else np.nan
        row["Resolved"] = ", ".join(problem for problem in had if problem not in has)
        row["New flags"] = ", ".join(problem for problem in has if problem not in had)
        rows.append(row)
    return pd.DataFrame(sorted(rows, key=lambda row: (row["Change"] == "unchanged", not row["New flags"])))


def _problems(entry: Reviewed | None) -> list[str]:
    return (
        [] if entry is None else [FAILED] if entry.profile is None else [f.check.value for f in entry.flags]
    )
