import numpy as np
import pytest

from analysis.runtime.scratch import Scratch


@pytest.mark.parametrize("is_writable", [True, False])
def test_scratch_needs_no_disk_and_leaves_no_file(tmp_path, monkeypatch, is_writable):
    monkeypatch.setenv("CLINAL_CACHE", str(store := tmp_path / "cache"))
    monkeypatch.setattr("analysis.runtime.scratch.HELD_BYTES", 0)
    if not is_writable:
        store.write_text("a file, not a folder")
    scratch, arrays = Scratch(), [np.arange(count) for count in (5, 1_000)]
    kept = [(scratch.put(array), scratch.put_bytes(array)) for array in arrays]
    for (load, read), array in zip(kept, arrays, strict=True):
        assert (load() is array) != is_writable and (load() == array).all()
        assert read(8, 24) == array[1:3].tobytes()
    assert not list(store.glob("*/*"))
