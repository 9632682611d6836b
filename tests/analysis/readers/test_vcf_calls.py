import cyvcf2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.readers.vcf_calls import plain_records

HEADER = '##fileformat=VCFv4.2\n##contig=<ID=7>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
CALL = st.tuples(st.sampled_from("01."), st.sampled_from("/|"), st.sampled_from("01.")).map("".join)


@given(
    st.lists(CALL, min_size=1, max_size=9),
    st.sampled_from([".", "rs1", "a;b"]),
    st.sampled_from([".", "PASS", "q10"]),
)
def test_a_plain_record_is_what_htslib_reads(tmp_path_factory, calls, name, verdict):
    line = "\t".join(["7", "12", name, "AC", "t", ".", verdict, ".", "GT", *calls]) + "\n"
    path = tmp_path_factory.mktemp("vcf") / "one.vcf"
    path.write_text(HEADER + COLUMNS + "".join(f"\tp{n}" for n in range(len(calls))) + "\n" + line)
    ours, theirs = plain_records([line.encode()], len(calls))[0], next(cyvcf2.VCF(path))
    for field in ("CHROM", "POS", "ID", "REF", "ALT", "FILTER"):
        assert getattr(ours, field) == getattr(theirs, field)
    assert np.array_equal(ours.alleles, theirs.genotype.array())


@pytest.mark.parametrize(
    "rest",
    [
        "G . . . GT 0|2 0|1",
        "G,T . . . GT 0|1 0|1",
        ". . . . GT 0|1 0|1",
        "G . . . GT 0 0|1|1",
        "G . . . GT 0|1",
        "G . . . GT 0|1 0|1 0|1",
        "G . . . GT 0-1 0|1",
        "G . . . GT /|1 0|1",
        "G . . . GT 0|1:0|1",
        "G . . . GT:DS 0:1 1:1",
    ],
)
def test_any_other_record_is_left_to_htslib(rest):
    lines = [f"7 12 . A {own}\n".replace(" ", "\t").encode() for own in ("G . . . GT 1|0 ./1", rest) * 2]
    found = [record and record.alleles.tolist() for record in plain_records(lines, 2)]
    assert found == [[[1, 0, 1], [-1, 1, 0]], None] * 2
