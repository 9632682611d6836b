import numpy as np
import pytest

from analysis.errors import InputError
from analysis.readers import genetic_maps
from analysis.readers.head import read_head
from analysis.readers.registry import recognise
from analysis.readers.source import Choices

POINTS = [(1_000_000, 0.0), (2_000_000, 1.5), (4_000_000, 2.5)]


def load(path, text):
    path.write_text(text)
    return genetic_maps.read(recognise(path))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "7\t.\t{cm}\t{pos}"),
        ("", "chr7 {pos} {cm}"),
        ("", "{pos} 7 {cm}"),
        ("", "7,{pos},{cm},"),
        ("chr,pos,cM,remark\n", "7,{pos},{cm},checked"),
        ("pos chr cM\n", "{pos} 7 {cm}"),
        ("#CHROM,ID,CM,POS\n", "7,rs1,{cm},{pos}"),
        ("Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\n", "chr7\t{pos}\t9.1\t{cm}"),
        ("position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n", "{pos} 9.1 {cm}"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_every_layout_gives_the_same_map(tmp_path, header, row, step):
    rows = "".join(row.format(pos=pos, cm=cm) + "\n" for pos, cm in POINTS[::step])
    found = load(tmp_path / "map_chr7_b37.txt", header + rows)
    assert found.cm_at(7, np.array([5, 1_500_000, 3_000_000, 9_000_000])).tolist() == [0, 0.75, 2, 2.5]
    assert (found.span(7), found.account.build) == ((1_000_000, 4_000_000), "GRCh37")
    with pytest.raises(InputError, match="no chromosome 8"):
        found.cm_at(8, np.array([1]))


def test_unusable_rows_are_counted(tmp_path):
    rows = [f"1 {10_000 * i} {i / 100}" for i in range(1, 201)]
    rows += ["1 10000 0.01", "1 1500001 0.2", "1 5 NA", "chrUn 5 1"]
    account = load(tmp_path / "m.txt", "chr pos cM\n" + "\n".join(rows)).account
    assert account.rows == 200
    assert list(account.dropped.values()) == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 a 0 10000\n1 b 0 20000\n", "no row has a genetic position"),
        ("1 a 0 10000\n1 b 2.8 240000000\n", "morgans"),
        ("chr pos cM\n1 10000 3.5\n1 20000 0.5\n", "falls"),
        ("pos cM\n10000 0.5\n20000 0.7\n", "no chromosome column"),
    ],
)
def test_maps_that_would_mislead_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path / "m.map", text)


@pytest.mark.parametrize(
    "text",
    ["1 10000 20000\n1 20000 30000\n", "1 10000 0.9\n1 20000 0.1\n", "chr pos cM p\n1 10000 0.1 0.5\n"],
)
def test_intervals_and_p_values_are_not_maps(tmp_path, text):
    (path := tmp_path / "t.txt").write_text(text)
    assert genetic_maps.recognise(read_head(path), Choices()) == []
