import pandas as pd
import pytest

from analysis.errors import FileError
from analysis.readers import ld_scores
from analysis.readers.registry import recognise
from analysis.readers.variant_keys import name_keys


def write(folder, chrom, text, counts=None):
    (path := folder / f"{chrom}.l2.ldscore").write_text(text)
    if counts:
        (folder / f"{chrom}.l2.M_5_50").write_text(counts)
    return recognise(path)[0]


def test_chromosomes_are_joined_and_their_counts_summed(tmp_path):
    header = "CHR SNP BP baseL2 CodingL2\n"
    sources = [
        write(tmp_path, 10, header + "10 rs3 5 3.5 -0.1\n10 rs4 6 NA 1\n", "10\t2\n"),
        write(tmp_path, 2, header + "2 rs1 7 1.5 0.5\n2 rs2 8 1 1\n2 rs2 9 2 2\n", "30\t4\n"),
    ]
    found = ld_scores.read(sources)
    assert found.annotations == ("base", "Coding")
    assert found.keys.tolist() == name_keys(pd.Series(["rs1", "rs3"])).tolist()
    assert (found.chrom.tolist(), found.pos.tolist()) == ([2, 10], [7, 5])
    assert found.values.tolist() == [[1.5, 0.5], [3.5, -0.1]]
    assert (found.m, found.m_5_50.tolist()) == (None, [40, 6])
    assert found.account.dropped == {"no LD score": 1, "repeated variant ID": 2}


def test_counts_of_only_some_chromosomes_are_not_used(tmp_path):
    text = "CHR SNP BP CM MAF L2\n{0} rs{0} 5 0.1 0.3 3.5\n"
    found = ld_scores.read([write(tmp_path, 1, text.format(1), "9"), write(tmp_path, 2, text.format(2))])
    assert found.m_5_50 is None and "M_5_50" in found.account.notes[0]
    assert found.values.tolist() == [[3.5], [3.5]]


def test_files_that_do_not_belong_together_are_refused(tmp_path):
    plain = write(tmp_path, 1, "CHR SNP BP L2\n1 rs1 5 3.5\n", "10 2\n")
    with pytest.raises(FileError, match="one count per"):
        ld_scores.read([plain])
    with pytest.raises(FileError, match="annotations"):
        ld_scores.read([plain, write(tmp_path, 2, "CHR SNP BP aL2 bL2\n2 rs2 5 3.5 1\n")])
