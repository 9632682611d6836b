import pytest

from analysis.errors import FileError
from analysis.readers import accuracy_tables
from analysis.readers.head import read_head
from analysis.readers.registry import KNOWN_NAMES, recognise
from analysis.readers.source import Choices

CATALOG = (
    "Evaluated Score,PGS Sample Set (PSS),Reported Trait,Covariates Included in the Model,Odds Ratio (OR),"
    "Area Under the Receiver-Operating Characteristic Curve (AUROC),Other Metric(s)\n"
    'PGS1,PSS1,Gout,"age, sex","1.55 [1.52,1.58]",0.62,\n'
    'PGS1,PSS2,Gout,,,,"R² = 0.1 [0.05,0.15]; Nagelkerke R2 = 0.2"\n'
    "PGS2,PSS2,Gout,,,,\n"
)


def load(path, text):
    path.write_text(text)
    return accuracy_tables.read(recognise(path))


def rows(found, *columns):
    return found.frame[list(columns)].astype(object).fillna("").to_numpy().tolist()


def test_each_kind_of_r2_keeps_its_name(tmp_path):
    text = "score ancestry N incremental_r2 incremental_r2_low incremental_r2_high h2l R2\n"
    found = load(tmp_path / "a.txt", text + "s AFR 90 0.1 0.05 0.2 0.3 0.4\ns EUR 80 NA NA NA NA NA\n")
    assert rows(found, "metric", "estimate", "low", "high", "n") == [
        ["incremental R²", 0.1, 0.05, 0.2, 90],
        ["liability R²", 0.3, "", "", 90],
        ["R² (definition not given)", 0.4, "", "", 90],
    ]
    assert (found.account.rows, found.account.dropped) == (1, {"no estimate": 1})


def test_a_long_table_reads_back_as_it_was_written(tmp_path):
    found = load(tmp_path / "a.csv", "score,ancestry,metric,estimate,low,high\ns,AFR,AUC,0.6,0.5,0.7\n")
    assert rows(found, "ancestry", "metric", "estimate", "low", "high") == [["AFR", "AUC", 0.6, 0.5, 0.7]]


def test_pgs_catalog_metrics_take_their_samples_from_the_file_beside_them(tmp_path):
    (tmp_path / "x_evaluation_sample_sets.csv").write_text(
        "PGS Sample Set (PSS),Number of Individuals,Broad Ancestry Category,Cohort(s)\n"
        "PSS1,100,European,UKB\nPSS2,20,East Asian,\nPSS2,30,South Asian,\n"
    )
    found = load(tmp_path / "x_performance_metrics.csv", CATALOG)
    assert rows(found, "metric", "estimate", "high", "ancestry", "n", "detail") == [
        ["AUC", 0.62, "", "European", 100, "covariates: age, sex"],
        ["odds ratio per SD", 1.55, 1.58, "European", 100, "covariates: age, sex"],
        ["R² (definition not given)", 0.1, 0.15, "East Asian; South Asian", 50, ""],
        ["Nagelkerke R2", 0.2, "", "East Asian; South Asian", 50, ""],
    ]
    with pytest.raises(FileError, match=r"line 2.*about 0\.6"):
        load(tmp_path / "bad.csv", CATALOG.replace("0.62", "about 0.6"))


def test_prsice_r2_is_on_the_liability_scale_only_with_a_prevalence(tmp_path):
    text = "Phenotype Set Threshold PRS.R2 Prevalence P Num_SNP\n"
    text += "x Base 0.5 0.1 - 1e-5 9\ny Base 0.5 0.2 0.01 1e-5 9\n"
    metrics = load(tmp_path / "a.summary", text).frame["metric"].tolist()
    assert metrics == ["PRSice R² (incremental; Nagelkerke if binary)", "liability R²"]


@pytest.mark.parametrize(
    "text", ["IID ancestry AUC\na EUR 3.5\n", "SNP ancestry R2 OR P\nrs1 EUR 0.9 1.1 0.5\n"]
)
def test_people_and_variants_are_not_accuracy(tmp_path, text):
    (path := tmp_path / "t.txt").write_text(text)
    assert accuracy_tables.recognise(read_head(path, KNOWN_NAMES), Choices()) == []
