import sys
import tomllib

import pytest

from analysis.errors import InputError
from analysis.runtime.progress import listening
from analysis.simulation.study import simulate_study


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def test_a_seed_fixes_every_byte(tmp_path, tiny_design):
    fractions = []
    with listening(lambda _step, fraction: fractions.append(fraction)):
        for name, seed in (("first", 1), ("again", 1), ("other", 2)):
            simulate_study(tmp_path / name, seed=seed, design=tiny_design)
    first, again, other = (contents(tmp_path / name) for name in ("first", "again", "other"))
    assert first == again
    assert first["genotypes/demo.vcf.gz"] != other["genotypes/demo.vcf.gz"]
    assert all(data[4:8] == bytes(4) for name, data in first.items() if name.endswith(".gz"))
    assert {entry["path"] for entry in tomllib.loads(first["study.toml"].decode())["file"]} <= set(first)
    assert min(fractions) == 0 and max(fractions) == fractions[-1] == 1


def test_existing_files_are_never_overwritten(tmp_path, tiny_design):
    (tmp_path / "samples.tsv").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        simulate_study(tmp_path, design=tiny_design)
    with pytest.raises(InputError, match="cannot be used as a folder"):
        simulate_study(tmp_path / "samples.tsv", design=tiny_design)
    assert contents(tmp_path) == {"samples.tsv": b"mine"}


def test_a_negative_seed_is_refused(tmp_path):
    with pytest.raises(InputError, match="seed is -1"):
        simulate_study(tmp_path, seed=-1)


def test_missing_msprime_is_explained(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "msprime", None)
    with pytest.raises(InputError, match="needs msprime"):
        simulate_study(tmp_path)
