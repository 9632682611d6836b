import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.writing import output_paths, together, tsv_bytes, write_tsv


def test_text_cannot_become_a_formula_or_a_new_cell():
    cells = ["=1+1", "@A1", "-2+cmd|x", "+A1", "a\tb", "-1.5e-3", "+-?", None]
    lines = tsv_bytes(pd.DataFrame({"=head": cells})).decode().splitlines()
    assert lines == ["'=head", "'=1+1", "'@A1", "'-2+cmd|x", "'+A1", "a b", "-1.5e-3", "+-?", "NA"]


def test_blocks_make_one_table_with_every_digit(tmp_path):
    frame = pd.DataFrame({"id": ["007", "b"], "x": [np.pi * 1e-300, np.nan], "n": [1, 2]})
    write_tsv(tmp_path / "t.tsv.gz", [frame[:1], frame[1:]])
    back = pd.read_csv(tmp_path / "t.tsv.gz", sep="\t", dtype={"id": str})
    pd.testing.assert_frame_equal(back, frame, check_exact=True)


def test_a_failed_write_leaves_the_old_file_and_an_input_is_never_a_target(tmp_path):
    def blocks():
        yield pd.DataFrame({"x": [1]})
        raise OSError

    (tmp_path / "t.tsv").write_text("old")
    with pytest.raises(OSError):
        write_tsv(tmp_path / "t.tsv", blocks())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(InputError, match="one of the inputs"):
        output_paths(tmp_path, ["t.tsv"], [tmp_path / "t.tsv"])


def test_files_written_together_appear_all_or_not_at_all(tmp_path):
    def write(run, *, fail):
        with together():
            for name in "ab":
                with together():
                    write_tsv(tmp_path / name, pd.DataFrame({"run": [run]}))
            assert not any(f"{run}\n" in path.read_text() for path in tmp_path.glob("[ab]"))
            if fail:
                raise KeyboardInterrupt

    write(1, fail=False)
    with pytest.raises(KeyboardInterrupt):
        write(2, fail=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys("ab", "run\n1\n")
