"""Published accuracy of polygenic scores, as one long table in which each metric keeps its own name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import ColumnError, FileError
from analysis.readers import people
from analysis.readers.head import Head, read_head
from analysis.readers.names import Names, find_columns, normalise, spellings
from analysis.readers.source import Account, Choices, Kind, Source, Tally
from analysis.readers.table import read_frame

_METRICS = {
    "incremental_r2": ("incremental R²", "incremental_r2 delta_r2"),
    "partial_r2": ("partial R²", "partial_r2"),
    "nagelkerke_r2": ("Nagelkerke R²", "nagelkerke_r2"),
    "incremental_nagelkerke_r2": ("incremental Nagelkerke R²", "incremental_nagelkerke_r2"),
    "liability_r2": ("liability R²", "liability_r2 r2_liability h2l prs.r2.adj r2.adj"),
    "observed_r2": ("observed-scale R²", "r2_obs"),
    "prsice_r2": ("PRSice R² (incremental; Nagelkerke if binary)", "prs.r2"),
    "r2": ("R² (definition not given)", "r2"),
    "auc": ("AUC", "auc auroc auc_median area_under_the_receiver-operating_characteristic_curve_(auroc)"),
    "auc_score_only": ("AUC (score alone)", "auc_score_only"),
    "c_index": ("C-index", "c-index concordance_statistic_(c-index)"),
    "or_per_sd": ("odds ratio per SD", "or_per_sd odds_ratio_(or)"),
    "hr_per_sd": ("hazard ratio per SD", "hr_per_sd hazard_ratio_(hr)"),
    "or": ("odds ratio (unit not given)", "or"),
}
NAMES: Names = {
    "score": "evaluated_score predictor pgs_id score pgs prs | set",
    "trait": "reported_trait trait phenotype",
    "ancestry": "broad_ancestry_category ancestry | population group",
    "cohort": "cohort cohort(s) biobank bbid",
    "method": "method",
    "n": "n sample_size number_of_individuals",
    "split": "split",
    "threshold": "threshold",
    "covariates": "covariates_included_in_the_model covariates",
    "prevalence": "prevalence h2l_k",
    "sample_set": "pgs_sample_set_(pss)",
    "other_metrics": "other_metric(s)",
    "metric": "metric",
    "estimate": "estimate value",
    **{role: words for role, (_, words) in _METRICS.items()},
}
COLUMNS = (
    "score",
    "trait",
    "ancestry",
    "cohort",
    "method",
    "detail",
    "metric",
    "estimate",
    "low",
    "high",
    "n",
)

_CATALOG, _PRSICE, _INTERVENE = "PGS Catalog performance metrics", "PRSice fit", "pgsCompaR metrics"
_LABELS = ("score", "trait", "ancestry", "cohort", "method")
_DETAILS = ("split", "threshold", "covariates", "prevalence")
_BOUNDS = {"low": ("low", "lower", "lo", "l95"), "high": ("high", "upper", "hi", "u95")}
_PER_VARIANT = {"snp", "rsid", "variant", "variantid", "markername", "pos", "bp", "a1", "effectallele"}
_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
_VALUE = (
    rf"(?P<estimate>{_NUMBER})(?:\s*\[\s*(?P<low>{_NUMBER})\s*,\s*(?P<high>{_NUMBER})\s*\]|\s*\({_NUMBER}\))?"
)


@dataclass(frozen=True)
class AccuracyTable:
    """`frame` has a row per estimate, under `COLUMNS`. Estimates compare only within one `metric`.

    `low` and `high` are the published interval. `detail` holds what else sets a row apart, such as its
    covariates or threshold. Whatever the file does not give is missing.
    """

    account: Account
    frame: pd.DataFrame

    def facts(self) -> dict[str, object]:
        return {
            "estimates": len(self.frame),
            "scores": self.frame["score"].nunique(),
            "metrics": self.frame["metric"].unique().tolist(),
            "ancestries": self.frame["ancestry"].dropna().unique().tolist(),
        }


def recognise(head: Head, choices: Choices) -> list[Source]:
    insisted = choices.kind is Kind.ACCURACY
    if not insisted and choices.columns.keys() - NAMES.keys():
        return []
    columns = find_columns(head, NAMES, choices.columns)
    names = {normalise(name) for name in head.names[:200]}
    metrics = columns.keys() & _METRICS.keys()
    if not {"metric", "estimate"} <= columns.keys():
        columns.pop("estimate", None)
    elif columns.keys() & {"score", "ancestry"}:
        metrics.add("estimate")
    if insisted and not metrics:
        raise ColumnError(head.path, "r2", "no column is named like a measure of accuracy (R2, AUC).")
    if not insisted and (
        not metrics - {"or"}
        or not columns.keys() & {"score", "ancestry", "threshold"}
        or names & {*_PER_VARIANT, *spellings(people.NAMES)}
    ):
        return []
    name = "accuracy table"
    companions: tuple[Path, ...] = ()
    if "sample_set" in columns:
        name = _CATALOG
        samples = head.path.with_name(head.path.name.replace("performance_metrics", "evaluation_sample_sets"))
        companions = (samples,) if samples != head.path and samples.is_file() else ()
    elif {"threshold", "numsnp"} <= names:
        name, columns = _PRSICE, _renamed(columns, "r2", "prsice_r2")
    elif {"bbid", "r2obs"} <= names:
        name, columns = _INTERVENE, _renamed(columns, "or", "or_per_sd")
    return [Source(head.path, Kind.ACCURACY, name, head, columns, companions=companions)]


def _renamed(columns: Mapping[str, str], vague: str, exact: str) -> dict[str, str]:
    """A tool's own documentation says what its plain R2 or OR is."""
    return {exact if role == vague else role: name for role, name in columns.items()}


def read(sources: Sequence[Source]) -> AccuracyTable:
    tally, parts, rows = Tally(), [], 0
    for source in sources:
        table = _read_table(source, tally)
        estimates = pd.concat(_estimates(source, table))
        estimates = estimates[np.isfinite(estimates["estimate"])].sort_index(kind="stable")
        used = estimates.index.nunique()
        if not used:
            raise FileError(source.path, "no row has an estimate of accuracy.")
        tally.drop("no estimate", len(table) - used)
        parts.append(estimates.join(_labels(source, table, tally)))
        rows += used
    frame = pd.concat(parts, ignore_index=True).reindex(columns=COLUMNS)
    return AccuracyTable(
        tally.account(rows), frame.astype(dict.fromkeys([*_LABELS, "detail", "metric"], "str"))
    )


def _bounds(head: Head, estimate: str) -> dict[str, str]:
    """The columns of an estimate's interval: AUC_CI_LOW beside AUC or AUC_MEDIAN, or plain `low`."""
    stem = normalise(estimate).removesuffix("median")
    stems = (stem, "") if stem in ("estimate", "value") else (stem,)
    present = {normalise(name): name for name in head.names}
    return {
        bound: present[spelling]
        for bound, words in _BOUNDS.items()
        for spelling in (f"{stem}{ci}{word}" for stem in stems for ci in ("", "ci") for word in words)
        if spelling in present
    }


def _read_table(source: Source, tally: Tally) -> pd.DataFrame:
    head, columns = source.layout, source.columns
    # The PGS Catalog writes an estimate and its interval in one cell.
    estimates = [
        name
        for role, name in columns.items()
        if role in (*_METRICS, "estimate")
        and source.format != _CATALOG
        and not any("[" in cell for cell in head.cells(name))
    ]
    numbers = {*estimates, *(bound for name in estimates for bound in _bounds(head, name).values())}
    numbers |= {columns[role] for role in ("n", "threshold", "prevalence") if role in columns}
    return read_frame(head, tally, numbers=numbers, text={*columns.values()} - numbers)


def _estimates(source: Source, table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    columns = source.columns
    for role in (role for role in (*_METRICS, "estimate") if role in columns):
        cells = table[columns[role]]
        if cells.dtype == float:
            bounds = _bounds(source.layout, columns[role])
            values = pd.DataFrame({"estimate": cells, **{end: table[name] for end, name in bounds.items()}})
        else:
            values = cells.str.extract(rf"^{_VALUE}$").astype(float)
            for line in values.index[cells.notna() & values["estimate"].isna()][:1]:
                problem = f"“{cells[line][:40]}” is not an estimate such as 0.62 or 0.62 [0.60,0.64]."
                raise FileError(source.path, problem, line)
        values["metric"] = table[columns["metric"]] if role == "estimate" else _METRICS[role][0]
        if role == "prsice_r2" and "prevalence" in columns and "liability_r2" not in columns:
            # Without a column for the adjusted value, PRSice adjusts in place when told the prevalence.
            values.loc[table[columns["prevalence"]].notna(), "metric"] = _METRICS["liability_r2"][0]
        yield values
    if "other_metrics" in columns:
        named = re.compile(rf"[\s;,]*(?P<metric>[^=;]+?)\s*=\s*{_VALUE}\s*(?=[;,]|$)")
        values = table[columns["other_metrics"]].str.extractall(named).droplevel("match")
        values["metric"] = values["metric"].replace(["R²", "R2"], _METRICS["r2"][0])
        yield values.astype(dict.fromkeys(("estimate", "low", "high"), float))


def _labels(source: Source, table: pd.DataFrame, tally: Tally) -> pd.DataFrame:
    columns = source.columns
    labels = pd.DataFrame(
        {role: table[columns[role]] for role in (*_LABELS, "n") if role in columns}, table.index
    )
    details = [(role, table[columns[role]].dropna()) for role in _DETAILS if role in columns]
    if details:
        phrases = pd.concat([f"{role}: " + cells.astype("str") for role, cells in details])
        labels["detail"] = phrases.groupby(level=0).agg("; ".join)
    if source.format == _PRSICE:
        tally.note("PRSice picks its best threshold in these same people, so the best R² is optimistic.")
    if source.format == _CATALOG:
        tally.note("A metric may be for the score together with its covariates, which are listed beside it.")
        if source.companions:
            samples = _sample_sets(source).reindex(table[columns["sample_set"]]).set_axis(table.index)
            return labels.assign(**{role: samples[role] for role in samples.columns})
        tally.note("For ancestries and sample sizes, put the evaluation_sample_sets file beside this one.")
    return labels


def _sample_sets(source: Source) -> pd.DataFrame:
    """The ancestries, cohorts and size of each of the PGS Catalog's sets of samples."""
    head = read_head(source.companions[0], set(spellings(NAMES)))
    columns = find_columns(head, NAMES, {})
    if not {"sample_set", "ancestry", "n"} <= columns.keys():
        raise FileError(head.path, "this is not the PGS Catalog's table of sample sets. Download it again.")
    text = {role: columns[role] for role in ("ancestry", "cohort") if role in columns}
    table = read_frame(head, Tally(), numbers=[columns["n"]], text=[columns["sample_set"], *text.values()])
    sets = table.groupby(columns["sample_set"])
    labels = {
        role: sets[name].agg(lambda cells: "; ".join(sorted(set(cells.dropna())))).replace("", None)
        for role, name in text.items()
    }
    return pd.DataFrame(labels).assign(n=sets[columns["n"]].sum(min_count=1))
