import pytest

from analysis.errors import ColumnError, FileError
from analysis.readers import weights
from analysis.readers.head import read_head
from analysis.readers.registry import KNOWN_NAMES, recognise
from analysis.readers.source import Choices, Kind

CATALOG = """#pgs_id=PGS9
#trait_reported=Height, standing
#genome_build=hg19
#variants_number=3
#HmPOS_build=GRCh38
rsID,chr_name,chr_position,effect_allele,effect_weight,hm_rsID,hm_chr,hm_pos,hm_inferOtherAllele
rs1,1,100,A,0.5,rs11,1,150,G
rs2,1,200,C,-0.25,,,,A/T
,1,300,C,0.25,,,,
"""


def load(path, text, choices=None):
    path.write_text(text)
    sources = recognise(path, choices)
    assert sources[0].kind is Kind.WEIGHTS
    return weights.read(sources)


def rows(found):
    return found.variants.fillna("").to_numpy().tolist()


def test_harmonised_positions_are_never_mixed_with_the_authors(tmp_path):
    found = load(tmp_path / "w.csv", CATALOG)
    assert rows(found) == [["rs11", 1, 150, "A", "G", 0.5], ["rs2", 0, 0, "C", "", -0.25]]
    assert (found.account.build, found.unused_weight) == ("GRCh38", {"no ID or position": 0.25})
    assert found.metadata == {"id": "PGS9", "trait": "Height, standing"}
    chosen = load(tmp_path / "w.csv", CATALOG, Choices(columns={"chrom": "chr_name", "pos": "chr_position"}))
    assert (chosen.account.build, chosen.variants["pos"].tolist()) == ("GRCh37", [100, 200, 300])


def test_a_catalog_file_cut_between_rows_is_refused(tmp_path):
    with pytest.raises(FileError, match="2 of its 3 variants"):
        load(tmp_path / "w.csv", CATALOG.removesuffix(",1,300,C,0.25,,,,\n"))


@pytest.mark.parametrize(
    "text",
    [
        "22\trs1\t100\tA\tG\t5.0e-01\n22\trs2\t200\tC\tT\t-2.5e-01\n",
        "rs1,A,0.5,\nrs2,C,-0.25,\n",
        "rs1 A 0.5\nrs2 C -0.25\n",
        "ID;A1;BETA\nrs1;a;0,5\nrs2;c;-0,25\n",
        "Id Name Chrom Position A1 A2 A1Effect SE PIP\n1 rs1 1 5 A G .5 1 1\n2 rs2 1 6 C T -.25 1 1\n",
    ],
)
def test_other_tools_weights(tmp_path, text):
    found = load(tmp_path / "w.txt", text).variants[["id", "effect_allele", "weight"]]
    assert found.to_numpy().tolist() == [["rs1", "A", 0.5], ["rs2", "C", -0.25]]


def test_unused_rows_are_counted_by_number_and_by_weight(tmp_path):
    lines = ["rs1 A 2 False", "rs2 A -4 True", "rs3 HLA-A*24 1 False", "rs4 A NA False", "rs1 A 2 False"]
    lines += ["rs5 C 0.25 False", "rs5 C 0.75 False"]
    found = load(tmp_path / "w.txt", "rsID effect_allele effect_weight is_recessive\n" + "\n".join(lines))
    assert found.variants["id"].tolist() == ["rs1"]
    assert found.account.rows + sum(found.account.dropped.values()) == len(lines)
    assert found.unused_weight == {
        "recessive model": 0.4,
        "effect allele is not a sequence": 0.1,
        "no weight": 0,
        "repeated row": 0.2,
        "variant repeated with different weights": 0.1,
    }


@pytest.mark.parametrize(
    "header",
    ["SNP A1 BETA P", "SNP A1 BETA SE", "MarkerName Allele1 Weight Zscore", "SNP A1 BETA P_BOLT_LMM"],
)
def test_summary_statistics_are_weights_only_on_request(tmp_path, header):
    assert (
        len(load(path := tmp_path / "s.txt", f"{header}\nrs1 A 0.5 0.1\n", Choices(Kind.WEIGHTS)).variants)
        == 1
    )
    assert weights.recognise(read_head(path, KNOWN_NAMES), Choices()) == []


def test_ambiguous_tables_are_refused(tmp_path):
    with pytest.raises(ColumnError, match="could each be"):
        load(tmp_path / "w.txt", "SNP A1 weight weight\nrs1 A 0.5 0.7\n")
    with pytest.raises(FileError, match="several scores"):
        load(tmp_path / "w.txt", "rsID effect_allele effect_weight accession\nrs1 A 0.5 PGS1\nrs2 A 1 PGS2\n")
