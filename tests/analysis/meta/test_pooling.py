import hashlib

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.meta import stretches
from analysis.meta.concordance import concordance
from analysis.meta.export import export
from analysis.meta.forest import forest
from analysis.meta.loci import loci
from analysis.meta.pooling import MetaAnalysis
from analysis.meta.scan import scan
from analysis.meta.selection import open_pool
from analysis.readers.source import Kind
from analysis.review.cohorts import submissions
from analysis.review.decisions import Verdict, decide
from analysis.runtime import cache
from analysis.study.study import open_study

GROUPS = ["EUR", "EUR", "AFR", "AFR", "EAS", "EAS"]


@pytest.fixture
def six(simulate):
    return [simulate(seed, ancestry=seed // 2) for seed in range(6)]


def with_z(table, scores):
    for row, z in scores.items():
        table.loc[row, "BETA"] = z * table.SE[row]
    return table.drop(columns="P")


def listed(paths, rows):
    entries = [
        f'[[file]]\npath = "{path.name}"\n'
        + "".join(f'{k} = "{v}"\n' for k, v in zip(("cohort", "group", "trait"), row, strict=True) if v)
        for path, row in zip(paths, rows, strict=True)
    ]
    (paths[0].parent / "study.toml").write_text("\n".join(entries))
    return paths[0].parent


def test_blocks_and_a_lost_cache_change_nothing(six, pool, results, monkeypatch, tmp_path):
    tables = [table.sample(frac=0.9, random_state=seed) for seed, table in enumerate(six)]
    want = results(pool(*tables, groups=GROUPS))
    monkeypatch.setattr(stretches, "BLOCK_VARIANTS", 300)
    analysis = pool(*tables, groups=GROUPS)
    assert len(analysis.found.blocks) == 4
    monkeypatch.setenv("CLINAL_CACHE", str(tmp_path))
    cache._recent.clear()
    pd.testing.assert_frame_equal(results(analysis), want)
    assert want.set_index(["chrom", "pos"]).index.is_monotonic_increasing


def test_loci_found_jointly_or_in_one_group(six, pool):
    planted = [
        {10: 3, 110: 7 * (g == "AFR"), 210: 7, 310: {"EUR": 5, "AFR": -3, "EAS": -2}[g]} for g in GROUPS
    ]
    analysis = pool(*map(with_z, six, planted), groups=GROUPS)
    found = loci(analysis, scan(analysis).strong, "fixed").set_index("variant")["found"]
    assert found["rs111"].startswith("only in AFR")
    assert found.drop("rs111").to_dict() == {
        "rs11": "only jointly",
        "rs211": "in EUR, AFR, EAS",
        "rs311": "only in EUR, not jointly",
    }
    assert loci(analysis, scan(analysis).strong, "regression").set_index("variant").loc["rs311", "joint"]


def test_forest_leaves_out_each_cohort_and_group(six, pool, results):
    six[5] = six[5].drop(41)
    analysis = pool(*six, groups=GROUPS)
    found = forest(analysis, "RS42")
    pd.testing.assert_frame_equal(found.rows, forest(analysis, "chr1:42,000,000").rows)
    rows, without = found.rows.set_index("label"), found.left_out.set_index("label")
    np.testing.assert_allclose(
        rows.loc[list("abcde"), "frequency"], [table.EAF[41] for table in six[:5]], rtol=1e-6
    )
    assert np.isnan(rows.loc["f", "beta"])
    assert rows.loc["EUR", "beta"] == pytest.approx(results(pool(*six[:2])).loc["rs42", "beta"], abs=1e-7)
    for label, rest in (("a", six[1:]), ("EUR", six[2:])):
        assert without.loc[label, "beta"] == pytest.approx(results(pool(*rest)).loc["rs42", "beta"], abs=1e-7)
    with pytest.raises(InputError, match="No cohort has"):
        forest(analysis, "rs0")


def test_effects_in_one_group_against_another(simulate, pool):
    effects = np.where(np.arange(1200) % 10 == 0, 0.2, 0) * np.random.default_rng(0).choice([-1, 1], 1200)
    analysis = pool(simulate(0, effects), simulate(1, effects / 2, ancestry=1), groups=["EUR", "AFR"])
    found = concordance(scan(analysis).strong, "EUR", "AFR", 7.3, 500_000)
    assert found.slope.value == pytest.approx(0.5, abs=0.03)
    assert found.slope.high - found.slope.low < 0.1


def test_genomic_control_deflates_and_never_inflates(simulate, pool, results):
    tables = [
        simulate(seed).drop(columns="P").assign(BETA=lambda t, k=k: k * t.BETA)
        for seed, k in enumerate((1.4, 0.8))
    ]
    analysis = pool(*tables, genomic_control=True)
    inflation = np.median((tables[0].BETA / tables[0].SE) ** 2) / 0.454936
    assert analysis.lambdas == pytest.approx([inflation, 1], rel=1e-4)
    want = results(pool(tables[0].assign(SE=tables[0].SE * inflation**0.5), tables[1]))
    columns = ["beta", "se", "z_sample_size"]
    pd.testing.assert_frame_equal(results(analysis)[columns], want[columns], atol=1e-4)


def test_z_scores_alone_are_pooled_by_sample_size(simulate, pool, results):
    first, second = simulate(0), simulate(1, n=3_000)
    analysis = pool(first, second.assign(Z=second.BETA / second.SE).drop(columns=["BETA", "SE"]))
    assert analysis.fitted == ["sample_size"]
    np.testing.assert_allclose(
        results(analysis)["z"], results(pool(first, second))["z_sample_size"], atol=1e-5
    )
    assert list(scan(analysis).tracks) == ["neglog10p_sample_size"]


def test_cases_and_controls_weigh_by_effective_size(simulate, pool, results):
    tables = [
        simulate(seed).assign(N_CASES=cases, N_CONTROLS=10_000 - cases)
        for seed, cases in enumerate((5000, 100))
    ]
    z = [table.BETA / table.SE for table in tables]
    want = (z[0] * 10_000**0.5 + z[1] * 396**0.5) / 10_396**0.5
    np.testing.assert_allclose(results(pool(*tables))["z_sample_size"], want, atol=1e-5)


def test_repeated_results_are_left_out_and_faults_are_named(six, pool):
    assert pool(*six).found.alerts == ()
    wrong = six[2].assign(A1=six[2].A2, A2=six[2].A1), six[3].assign(BETA=10 * six[3].BETA, SE=10 * six[3].SE)
    found = pool(six[0], six[1], six[0].round(4), *wrong).found
    assert [entry.label for entry in found.entries] == list("abde")
    for alert, words in zip(
        found.alerts, ("c is left out", "d's frequencies", "e's effects are on about 10"), strict=True
    ):
        assert alert.startswith(words)


def test_traits_are_never_mixed_by_accident(six, saved, pool):
    paths = saved(*six[:4])
    with pytest.raises(InputError, match="Name the files"):
        open_pool([paths[0].parent])
    folder = listed(
        paths, [("a", "EUR", "height"), ("b", "AFR", "height"), ("c", "EUR", "BMI"), ("d", "AFR", "BMI")]
    )
    with pytest.raises(InputError, match="--trait: height, BMI"):
        open_pool([folder])
    with pytest.raises(InputError, match="Different traits"):
        open_pool(paths)
    assert [member.label for member in open_pool([folder], "BMI")[1].members] == ["c", "d"]
    with pytest.raises(InputError, match="look like different traits"):
        pool(six[0], six[1].assign(OR=np.exp(six[1].BETA)).drop(columns="BETA")).found  # noqa: B018


def test_nobody_counts_twice_and_decisions_are_followed(six, saved):
    paths = saved(*six)
    rows = [("a", "EUR"), ("b", "EUR"), ("c", "AFR"), ("c", "AFR"), ("all", ""), ("all", "")]
    folder = listed(paths, [(*row, "height") for row in rows])
    assert [member.label for member in open_pool([folder])[1].members] == ["a", "b", "c"]
    with pytest.raises(InputError, match="count twice"):
        open_pool(paths[4:])
    study = open_study(folder)
    decide(study, submissions(study)[0], Verdict.QUERY, "Asked")
    decide(study, submissions(study)[1], Verdict.EXCLUDE, "Wrong build")
    for asked in ([folder], paths[:3]):
        found = open_pool(asked)[1]
        assert [member.label for member in found.members] == ["a", "c"]
        assert "b, EUR is excluded: Wrong build." in found.notes


def test_a_bad_file_fails_alone_but_stops_an_export(six, pool, tmp_path):
    analysis = pool(six[0], six[1].drop(columns=["A1", "A2"]), six[2])
    assert [entry.label for entry in analysis.found.entries] == ["a", "c"]
    with pytest.raises(InputError, match=r"b failed.*effect allele"):
        export(analysis, tmp_path, [])
    assert not list(tmp_path.iterdir())


def test_files_of_one_name_in_two_folders_stay_apart(six, saved, results):
    paths = [saved(table)[0] for table in six[:2]]
    assert (results(MetaAnalysis(open_pool(paths)[1]))["cohorts"] == 2).all()


def test_export_is_gwas_ssf_and_opens_as_a_study(six, pool, tmp_path):
    for table in six:
        table.loc[0, ["A1", "A2"]] = ["I", "D"]
        table.loc[1, "SNP"] = "=1+1"
        table["CHR"] = table["CHR"].astype(str).replace({"11": "X", "12": "MT"})
    written = export(pool(*six, groups=GROUPS), tmp_path, [])
    main, ssf = (pd.read_csv(tmp_path / name, sep="\t") for name in ("meta.tsv.gz", "meta.ssf.tsv.gz"))
    assert list(ssf)[:8] == [
        *("chromosome", "base_pair_location", "effect_allele", "other_allele", "beta", "standard_error"),
        *("effect_allele_frequency", "neg_log_10_p_value"),
    ]
    assert set(ssf["chromosome"]) == {*range(1, 11), 23, 25}
    assert ssf.iloc[:, :8].notna().all(axis=None)
    assert ssf["rsid"].isna().sum() == 1
    assert list(ssf["beta"]) == list(main["beta"][1:])
    assert main["variant"][1] == "'=1+1"
    assert written.notes[0].startswith("Variants that are not in meta.ssf.tsv.gz: 1.")
    checksum = hashlib.md5((tmp_path / "meta.ssf.tsv.gz").read_bytes()).hexdigest()
    assert checksum in (tmp_path / "meta.ssf.tsv.gz-meta.yaml").read_text()
    items = open_study(tmp_path).of_kind(Kind.SUMSTATS)
    assert [item.label for item in items] == ["Meta-analysis", "EUR", "AFR", "EAS"]
    np.testing.assert_allclose(items[0].dataset().variants.neglog10p, main["neglog10p"], rtol=1e-6)

    (tmp_path / "study.toml").write_text('title = "Mine"\n')
    assert "groups/AFR.tsv.gz" in export(pool(*six), tmp_path, []).notes[-1]
    assert (tmp_path / "study.toml").read_text() == 'title = "Mine"\n'


def test_too_small_a_cache_is_refused_at_once(six, pool, monkeypatch):
    monkeypatch.setenv("CLINAL_CACHE_GB", "0.0001")
    with pytest.raises(InputError, match="Set CLINAL_CACHE_GB=1,"):
        scan(pool(*six))


def test_variants_without_positions_are_pooled_and_found_by_name(six, pool, tmp_path):
    analysis = pool(*(table.drop(columns=["CHR", "BP"]) for table in six[:2]))
    assert forest(analysis, "rs7").variant["cohorts"] == 2
    assert scan(analysis).tracks["neglog10p"].manhattan.placed == 0
    assert "meta.ssf.tsv.gz" not in export(analysis, tmp_path, []).files
    assert pd.read_csv(tmp_path / "meta.tsv.gz", sep="\t")["pos"].isna().sum() == 1200


def test_a_minor_allele_frequency_decides_no_strand(simulate, pool, results):
    first, second = simulate(0), simulate(1)
    minor = second.assign(EAF=np.minimum(second["EAF"], 1 - second["EAF"])).rename(columns={"EAF": "MAF"})
    is_palindrome = (second["A1"] + second["A2"]).isin(["AT", "TA", "CG", "GC"])
    # The other variants agree, so that the frequencies look comparable.
    minor = minor[is_palindrome | (second["EAF"] < 0.5)]
    found = results(pool(first, minor)).loc[minor["SNP"]]
    assert found["direction"].str[1].tolist() == np.where(minor["BETA"] > 0, "+", "-").tolist()


def test_a_small_first_file_leaves_blocks_small(six, pool, results, monkeypatch):
    tables = six[0].iloc[500:600], six[1].iloc[::2], *six[2:]
    whole = results(pool(*tables))
    monkeypatch.setattr(stretches, "BLOCK_VARIANTS", 70)
    analysis = pool(*tables)
    assert max(analysis.each_block(lambda block: len(block.table))) <= 3 * 70
    pd.testing.assert_frame_equal(results(analysis), whole)
    assert forest(analysis, "rs551").variant["beta"] == whole.loc["rs551", "beta"]


def test_a_row_without_an_se_adds_nothing_to_n(six, pool, results):
    analysis = pool(six[0].assign(SE=six[0]["SE"].mask(six[0]["SNP"] == "rs1")), six[1])
    assert results(analysis).loc["rs1", ["n", "cohorts"]].tolist() == [10_000, 1]
    assert analysis.found.entries[0].counts["no effect or allele"] == 1


def test_percentages_are_not_taken_for_frequencies(six, pool, results):
    analysis = pool(six[0], six[1].assign(EAF=(100 * six[1]["EAF"]).mask(six[1]["SNP"] == "rs1", 0.9)))
    assert results(analysis).loc["rs1", "frequency"] == pytest.approx(six[0]["EAF"][0])
    assert "not from 0 to 1" in analysis.notes[0]
