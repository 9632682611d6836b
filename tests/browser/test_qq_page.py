import gzip
import re
from pathlib import Path

from playwright.sync_api import expect


def drag_across(dashboard, card, low, high):
    dashboard.card(card).scroll_into_view_if_needed()
    dashboard.drag(card, [(low, 3), (high, 3)])


def test_the_manhattan_plot_zooms_in_twice_and_out_again(demo):
    dashboard = demo("/qq?tab=loci")
    dashboard.settle()
    whole = dashboard.sentence("genome")
    drag_across(dashboard, "genome", 0.01, 0.3)
    dashboard.says("genome", "Every variant in view is drawn")
    drag_across(dashboard, "genome", 0.02, 0.1)
    dashboard.says("genome", "Position on chromosome 1")
    expect(dashboard.control("Zoom to")).to_have_value(re.compile(r"1:\d+-\d+"))
    dashboard.card("genome").locator(".nsewdrag").dblclick(position={"x": 3, "y": 3}, force=True)
    expect(dashboard.card("genome").locator(".sentence")).to_have_text(whole)


def test_a_point_and_a_lead_each_open_their_region(demo):
    dashboard = demo("/qq")
    dashboard.settle()
    dashboard.card("manhattan").scroll_into_view_if_needed()
    x, y, label = dashboard.plot(
        "manhattan",
        """plot => {
            const trace = plot._fullData.findLast((t) => t.customdata);
            const i = trace.y.indexOf(Math.max(...trace.y));
            return [trace.x[i], trace.y[i], trace.customdata[i]];
        }""",
    )
    dashboard.page.mouse.move(*dashboard.pixel("manhattan", x, y), steps=3)
    dashboard.says("manhattan", label)
    dashboard.page.mouse.click(*dashboard.pixel("manhattan", x, y))
    dashboard.says("region", f"Region of {label.split()[0]}")
    cell = dashboard.card("leads").locator("[row-index='3'] [col-id='c0']")
    cell.click()
    dashboard.says("region", f"Region of {cell.inner_text()}")


def test_the_threshold_is_typed_and_a_second_set_is_mirrored(demo):
    dashboard = demo("/qq?tab=loci")
    dashboard.control("Threshold p").fill("1e-90")
    dashboard.page.keyboard.press("Enter")
    dashboard.says("leads", "No variant with a position passes p < 1×10⁻⁹⁰")
    dashboard.choose("Mirror with (Miami)", "EUR biobank")
    dashboard.says("genome", "▼ EUR biobank")
    drag_across(dashboard, "genome", 0.01, 0.1)
    dashboard.says("genome", "Double-click to zoom out")


def test_known_loci_are_typed_in_carried_to_the_splits_and_taken_out(demo):
    dashboard = demo("/qq?tab=filters")
    dashboard.control("Known loci").fill("chr2")
    dashboard.page.keyboard.press("Enter")
    dashboard.says("filtered", "left out (known loci")
    dashboard.tab("Splits")
    dashboard.choose("Split by", "Chromosome")
    dashboard.says("split-table", "in 21 groups")
    dashboard.tab("Filters")
    dashboard.says("filtered", "left out (known loci")
    dashboard.control("Known loci").press("Backspace")
    dashboard.says("filtered", "No filter is set")


def test_corrected_statistics_download(demo):
    dashboard = demo("/qq?tab=control&manhattan=All groups, without PCs")
    dashboard.says("corrected", "After: λ = 1.000")
    with dashboard.page.expect_download() as download:
        dashboard.page.get_by_role("button", name="Corrected statistics").click()
    header, *rows = gzip.decompress(Path(download.value.path()).read_bytes()).decode().splitlines()
    assert "gc_lambda" in header and f"{len(rows):,} markers" in dashboard.sentence("corrected")
