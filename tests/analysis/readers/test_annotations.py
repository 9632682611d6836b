import pytest

from analysis.errors import FileError
from analysis.readers.registry import recognise
from analysis.readers.source import Kind
from analysis.study.study import open_study
from tests.files import read, write

TAGGING = """
Predictor A1 A2 Neighbours Tagging Weight MAF Categories Exp_Heritability Annotation_1 Base
rs1 A G 5 4.4 1 0.1 2 1 1.5 4.4
rs2 C T 5 2.0 1 0.2 1 1 0.5 2.0
The relative contribution of Annotation 1 to each category 30 30
The relative contribution of the Base to each category 30 100
There are 100 reference 2 regression 100 heritability predictors 30 100
"""


@pytest.mark.parametrize("top", ["", "track name=peaks\n", "chrom start end name score strand\n"])
def test_bed_regions_become_one_based(tmp_path, top):
    rows = "chr1 0 10 p1 5 +\nchr2 99 200 p2 7 -\nchrUn_1 5 9 p3 1 +\nchr2 7 7 p4 1 +"
    found = read(write(tmp_path / "peaks_A.bed.gz", top + rows))
    assert found.names == ("peaks_A",) and found.places.to_numpy().tolist() == [[1, 1, 10], [2, 100, 200]]
    assert found.account.dropped == {"not on a human chromosome": 1, "region of no length": 1}


def test_ancestry_tracts_are_never_annotations(tmp_path):
    rows = "1 0 5000 AFR\n1 5000 9000 EUR"
    assert recognise(write(tmp_path / "person_A.bed", rows))[0].kind is Kind.TRACTS
    with pytest.raises(FileError):
        recognise(write(tmp_path / "person.bed", rows))


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.bed", "1 5 9\n1 20 10", "line 2: a region needs"),
        ("a.annot", "CHR BP SNP CM x\n1 5 a 0 1\n1 6 b 0 NA", "line 3: x has no value"),
        ("a.tagging", TAGGING.partition("The")[0], "closing lines"),
    ],
)
def test_faults_are_named(tmp_path, name, text, problem):
    with pytest.raises(FileError, match=problem):
        read(write(tmp_path / name, text))


def test_a_table_for_each_chromosome_is_one_input(tmp_path):
    for chrom in (1, 2):
        write(
            tmp_path / f"baseline.{chrom}.annot.gz", f"CHR BP SNP CM base x\n{chrom} 5 v{chrom} 0 1 0.{chrom}"
        )
    found = open_study(tmp_path).only(Kind.ANNOTATIONS)
    assert found.label == "baseline" and list(found.dataset().values[:, 1]) == pytest.approx([0.1, 0.2])


def test_tagging_is_parted_from_its_totals(tmp_path):
    found = read(write(tmp_path / "a.tagging", TAGGING, " "))
    assert found.values.tolist() == [[1.5, 4.4], [0.5, 2.0]] and list(found.overcount) == [4.4, 2.0]
    assert found.contributions.tolist() == [[30, 30], [30, 100]] and found.reference_variants == 100
