from pathlib import Path

import pytest

from analysis.readers import companions
from analysis.readers.registry import recognise
from analysis.readers.source import Kind


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (Kind.COMPANION, "a.bim a.pvar.zst a.vcf.gz.tbi 1.l2.M 1.l2.M_5_50 a.ind2pop.txt a.log"),
        (Kind.UNSUPPORTED, "README a.PDF a.png a.R a.bgen a.bam a.rds a.tar.gz a.anc0.dosage.txt.gz"),
        (None, "a.fam a.psam a.ped a.bed a.vcf.gz a.log10.txt a.glm.linear a.Q a.xlsx a.ld"),
    ],
)
def test_names(kind, names):
    assert {getattr(companions.recognise(Path(name)), "kind", None) for name in names.split()} == {kind}


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("#CHROM POS ID REF ALT QUAL FILTER INFO\n1 5 rs1 A G . . .\n", "VCF without genotypes"),
        ("chr1\t0\t2300000\tp36.33\tgneg\nchr1\t2300000\t5400000\tp36.32\tgpos25\n", "UCSC cytobands"),
    ],
)
def test_known_tables_that_no_page_uses(tmp_path, text, description):
    (path := tmp_path / "table.txt").write_text(text)
    assert [(source.kind, source.format) for source in recognise(path)] == [(Kind.UNSUPPORTED, description)]
