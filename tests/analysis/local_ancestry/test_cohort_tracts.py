"""What is worked out from tracts alone: look-up, repair, dating and the cohort's checks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.local_ancestry.cohort import MegabaseAxis, mean_ancestry, painted_rows
from analysis.local_ancestry.comparison import agreement, ancestry_changes, switches_between
from analysis.local_ancestry.concordance import against_components, against_proportions
from analysis.local_ancestry.genetic_scale import NO_MAP, implied_map, with_centimorgans
from analysis.local_ancestry.lengths import fit_pulse
from analysis.local_ancestry.lookup import AncestryLookup
from analysis.local_ancestry.repair import repair_tracts
from analysis.local_ancestry.study_tracts import among
from analysis.local_ancestry.switches import crossed_at
from analysis.readers.source import Kind
from components.cli.commands.paint import Export
from components.cli.commands.repair import repair
from tests.mosaics import (
    STEP_BP,
    calls_at,
    pulse,
    read,
    restored,
    switched,
    with_visible_switches_undone,
    write_map,
    write_tracts,
)

CM = np.arange(1_000) / 10
POS = np.arange(1_000) * STEP_BP + 1
SHARES = [0.5, 0.2, 0.3]


def simulated(seed, people=100, generations=9, shares=SHARES, cm=CM):
    return pulse(cm, shares, generations, people, np.random.default_rng(seed))[0]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 1_000))
def test_lookup_matches_by_name_and_takes_variants_in_any_order(tracts_of, seed):
    rng, codes = np.random.default_rng(seed), np.stack([simulated(seed + c, 3, 100)[:50] for c in (0, 1)])
    codes[rng.random(codes.shape) < 0.1] = -1
    chrom, pos = rng.integers(1, 4, 300), rng.integers(1, 55, 300) * STEP_BP + rng.integers(2, size=300)
    lookup = AncestryLookup(tracts_of(*codes), ["P2", "absent", "P0"])
    padded = np.pad(codes, ((0, 1), (0, 5), (0, 1)), constant_values=-1)
    assert np.array_equal(
        lookup.at(chrom, pos), padded[chrom - 1, (pos - 1) // STEP_BP][:, [4, 5, 6, 6, 0, 1]]
    )
    assert lookup.found.tolist() == [True, False, True]


def test_repair_undoes_blurred_switches_among_three_ancestries(tracts_of):
    truth = simulated(1)
    crossed = np.logical_xor.accumulate(np.random.default_rng(2).random((1_000, 100)) < 0.003)
    kinked = switched(truth, crossed)
    kinked[3:, 1::2] = kinked[:-3, 1::2].copy()  # The second haplotype is called 0.3 cM late.
    called = tracts_of(kinked)
    result = repair_tracts(called)
    mended = calls_at(result.tracts, called.samples, POS)
    assert result.reach_cm >= 0.5
    best = restored(with_visible_switches_undone(truth, crossed), truth)
    assert restored(mended, truth) > (restored(kinked, truth) + best) / 2
    assert fit_pulse(called).low > 10 and fit_pulse(result.tracts).generations == pytest.approx(9, rel=0.1)
    assert np.mean(switched(kinked, crossed_at(result.switches, called.samples, 1, POS)) == mended) > 0.99
    assert agreement(result.tracts, tracts_of(truth, name="t.tsv")).haploid == pytest.approx(
        restored(mended, truth)
    )
    assert len(switches_between(called, result.tracts)) == len(result.switches)


@pytest.mark.parametrize("generations", [5, 50])
def test_repair_leaves_good_phase_alone(tracts_of, generations):
    called = tracts_of(simulated(3, generations=generations))
    result = repair_tracts(called)
    assert result.tracts is called and result.switches.empty and result.reach_cm is None


def test_dating_by_hand(tracts_of):
    codes = np.zeros((100, 24), np.int8)
    codes[75:, ::2] = 2
    # 12 changes in 2.4 Morgans, of which an eighth is the second ancestry.
    assert fit_pulse(tracts_of(codes)).generations == pytest.approx(12 / (2.4 * 2 * 1 / 8 * 7 / 8))


def test_the_interval_covers_and_the_test_holds_its_level_on_short_chromosomes(tracts_of):
    fits = [
        fit_pulse(tracts_of(simulated(seed, 60, cm=CM[:400]), simulated(seed + 99, 60, cm=CM[:200])), 2)
        for seed in range(60)
    ]
    assert np.mean([fit.generations for fit in fits]) == pytest.approx(9, rel=0.04)
    assert sum(fit.low < 9 < fit.high for fit in fits) >= 53
    assert sum(fit.neglog10p > -np.log10(0.05) for fit in fits) <= 7
    totals = sum(fit.histogram[["observed", "expected"]].sum() for fit in fits)
    assert totals["observed"] == pytest.approx(totals["expected"], rel=0.02)


def test_two_dates_are_rejected_but_two_sets_of_proportions_are_not(tracts_of):
    dates = np.hstack([simulated(1, generations=3), simulated(2, generations=30)])
    assert fit_pulse(tracts_of(dates)).neglog10p > 10
    mixes = [
        np.hstack([simulated(c, 20, shares=[0.8, 0.1, 0.1]), simulated(c + 50, 20, shares=[0.1, 0.1, 0.8])])
        for c in range(12)
    ]
    fit = fit_pulse(tracts_of(*mixes))
    assert fit.low < 9 < fit.high and fit.neglog10p < 2


def test_an_uncalled_stretch_is_not_a_change_of_ancestry(tracts_of):
    codes = simulated(4, 300)
    codes[200:210] = codes[600:700] = -1
    assert fit_pulse(tracts_of(codes)).generations == pytest.approx(9, rel=0.06)
    with pytest.raises(InputError, match="Dating needs 10 changes"):
        fit_pulse(tracts_of(codes[:2, :4]))


def test_centimorgans_come_from_a_map_or_an_even_rate_that_is_noted(tmp_path):
    path = tmp_path / "tracts.tsv"
    path.write_text("sample haplotype chrom start end ancestry\nS 0 1 1000000 3000000 AFR\n")
    tracts = read(Kind.TRACTS, path)
    mapped = with_centimorgans(tracts, read(Kind.MAP, write_map(tmp_path / "a.map", POS, CM * 2)), "GRCh37")
    assert mapped.frame["end_cm"].item() == pytest.approx(6) and NO_MAP not in mapped.account.notes
    assert NO_MAP in with_centimorgans(tracts, None, "GRCh37").account.notes


def test_one_set_of_tracts_lends_its_centimorgans_to_another(tracts_of):
    assert implied_map(tracts_of(simulated(6))).cm_at(1, POS) == pytest.approx(CM, abs=1e-3)


def test_mean_ancestry_finds_a_planted_excess_and_nothing_else(tracts_of):
    chromosomes = [simulated(seed, 200) for seed in range(5)]
    assert mean_ancestry(tracts_of(*chromosomes), "EUR").regions.empty
    chromosomes[2][500:530, :120] = 2
    result = mean_ancestry(tracts_of(*chromosomes), "EUR")
    ((chrom, start, end),) = result.regions[["chrom", "start", "end"]].to_numpy()
    assert chrom == 3 and 50e6 <= start < end <= 53e6
    table = result.table.dropna()
    direct = (np.stack(chromosomes)[table["chrom"] - 1, (table["pos"] - 1) // STEP_BP] == 2).mean(axis=1)
    assert table["mean"].to_numpy() == pytest.approx(direct)


def test_the_painting_follows_the_order_and_the_selection(tracts_of):
    codes = simulated(5, 6)
    tracts = among(tracts_of(codes), pd.Index(["P4", "P1", "nobody"]))
    rows = painted_rows(tracts, pd.Index(["P4", "P1"]), MegabaseAxis.of(tracts.frame), 1_000, 0.9)
    assert tracts.samples == ("P1", "P4") and np.array_equal(rows.T, codes[:, [8, 9, 2, 3]] + 1)


def test_proportions_are_compared_by_id_and_a_swapped_sample_stands_out():
    rng = np.random.default_rng(0)
    own = pd.DataFrame(rng.dirichlet([1, 1, 1], 100), [f"P{i}" for i in range(100)], ["AFR", "EAS", "EUR"])
    own.iloc[:2] = [[1, 0, 0], [0, 1, 0]]
    other = own.rename(index={"P0": "P1", "P1": "P0"})[::-1]
    result = against_proportions(own, other.set_axis(["K3", "K1", "K2"], axis=1))
    assert result.sources == {"AFR": "K3", "EAS": "K1", "EUR": "K2"}
    assert set(result.gaps.index[result.gaps > 0.1]) == {"P0", "P1"}
    components = other.iloc[:, :2] @ rng.normal(size=(2, 2))
    assert set(against_components(own, components).gaps.nlargest(2).index) == {"P0", "P1"}


@pytest.mark.parametrize("layout", ["flare", "posteriors", "bed"])
def test_confidence_is_the_mean_posterior_of_each_tract(tmp_path, layout):
    first = [0.9, 0.7, 0.4, 0.0]
    if layout == "flare":
        name, lines = "a.anc.vcf", ["##fileformat=VCFv4.2", "##contig=<ID=1>", "##ANCESTRY=<AFR=0,EUR=1>"]
        fields = {"GT": "1,Type=String", "AN1": "1,Type=Integer", "AN2": "1,Type=Integer"}
        fields |= dict.fromkeys(["ANP1", "ANP2"], "2,Type=Float")
        lines += [f'##FORMAT=<ID={field},Number={kind},Description="">' for field, kind in fields.items()]
        lines += ["#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT S"]
        lines += [
            f"1 {100 * i + 100} . A G . . . {':'.join(fields)} 0|0:{int(p < 0.5)}:0:{p},{1 - p:.1f}:1,0"
            for i, p in enumerate(first)
        ]
    elif layout == "posteriors":
        columns = " ".join(f"S:::hap{h}:::{a}" for h in (1, 2) for a in ("AFR", "EUR"))
        name, lines = (
            "a.fb.tsv",
            [f"chromosome physical_position genetic_position genetic_marker_index {columns}"],
        )
        lines += [f"1 {100 * i + 100} 0.{i} {i} {p} {1 - p:.1f} 1 0" for i, p in enumerate(first)]
    else:
        name, lines = "S_A.bed", ["Chr Start(bp) End(bp) Vit Confidence"]
        lines += [
            f"1 {100 * i + 1} {100 * i + 100} {'AFR' if p > 0.5 else 'EUR'} {max(p, 1 - p)}"
            for i, p in enumerate(first)
        ]
    (tmp_path / name).write_text("\n".join(lines).replace(" ", "\t") + "\n")
    frame = read(Kind.TRACTS, tmp_path / name).frame
    assert frame["confidence"].tolist() == pytest.approx([0.8, 0.8, 1][: 2 if layout == "bed" else 3])


@pytest.mark.parametrize("early", [0, 1])
def test_a_switch_inside_uncalled_gaps_leaves_no_sliver(tracts_of, early):
    codes = np.tile(np.where(np.arange(100)[:, None] < 50, [0, 2], [2, 0]), 20)
    codes[48:50, early::2] = codes[50:53, 1 - early :: 2] = -1
    called = tracts_of(codes)
    result = repair_tracts(called)
    assert (ancestry_changes(called.frame), ancestry_changes(result.tracts.frame)) == (40, 0)
    assert result.switches["position"].tolist() == [50 * STEP_BP + 1] * 20


@pytest.mark.parametrize("at_once", [1, 700])
def test_repair_is_the_same_in_blocks_of_people(tracts_of, monkeypatch, at_once):
    crossed = np.logical_xor.accumulate(np.random.default_rng(2).random((1_000, 100)) < 0.003)
    kinked = switched(simulated(1), crossed)
    kinked[:, 7] = -1
    called = tracts_of(kinked, simulated(2))
    whole = repair_tracts(called)
    monkeypatch.setattr("analysis.readers.tracts.by_person.BLOCK_ROWS", at_once)
    blocks = repair_tracts(called)
    assert whole.reach_cm and (blocks.reach_cm, blocks.opposite) == (whole.reach_cm, whole.opposite)
    pd.testing.assert_frame_equal(blocks.tracts.frame, whole.tracts.frame)
    pd.testing.assert_frame_equal(blocks.switches, whole.switches)


@pytest.mark.parametrize("rate", [0, 0.003])
def test_the_command_writes_the_same_files_in_blocks_of_people(tmp_path, monkeypatch, rate):
    crossed = np.logical_xor.accumulate(np.random.default_rng(2).random((1_000, 100)) < rate)
    path = write_tracts(tmp_path / "a.tsv", [switched(simulated(1), crossed)], ("AFR", "EAS", "EUR"))
    table = pd.read_table(path)
    # Only the last person has a confidence, or lacks centimorgans; another's tracts all clash.
    table.loc[table["sample"] == "P99", ["confidence", "end_cm"]] = 0.9, np.nan
    clash = table[table["sample"] == "P50"].assign(ancestry="NAT")
    pd.concat([table, clash]).to_csv(path, sep="\t", index=False, na_rep="NA")
    genetic_map, found = write_map(tmp_path / "a.map", POS, CM), []
    for rows in (10**6, 1):
        monkeypatch.setattr("analysis.readers.tracts.by_person.BLOCK_ROWS", rows)
        monkeypatch.setattr("analysis.runtime.scratch.HELD_BYTES", rows)
        repair(path, tmp_path / str(rows), genetic_map, export=[Export.MSP])
        found.append({file.name: file.read_bytes() for file in (tmp_path / str(rows)).rglob("*.tsv")})
    assert len(found[0]) == 5 and found[0] == found[1]
    assert (found[0]["tracts.tsv"] == found[0]["tracts_repaired.tsv"]) == (not rate)


def test_a_chromosome_without_centimorgans_gets_none_from_repair(tracts_of):
    crossed = np.logical_xor.accumulate(np.random.default_rng(2).random((1_000, 100)) < 0.003)
    called = tracts_of(switched(simulated(1), crossed), simulated(2))
    frame = called.frame.copy()
    frame.loc[frame["chrom"] == 2, ["start_cm", "end_cm"]] = np.nan
    result = repair_tracts(replace(called, frame=frame))
    own = result.tracts.frame
    assert result.undone and own.loc[own["chrom"] == 2, ["start_cm", "end_cm"]].isna().all(axis=None)
