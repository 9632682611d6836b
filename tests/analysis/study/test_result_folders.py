from analysis.study.manifest import read_manifest
from analysis.study.result_folders import any_simulated, describe_results


def test_a_second_run_describes_its_own_data_but_a_users_file_is_kept(tmp_path):
    path, result = tmp_path / "study.toml", tmp_path / "deeper/tracts.tsv"
    describe_results(tmp_path, "paint", [], simulated=True, build="GRCh37")
    assert any_simulated([result]) and read_manifest(path).build == "GRCh37"
    describe_results(tmp_path, "paint", [], simulated=False)
    assert not any_simulated([result]) and read_manifest(path).build is None
    path.write_text('title = "Mine"')
    describe_results(tmp_path, "paint", [], simulated=True)
    assert path.read_text() == 'title = "Mine"'
