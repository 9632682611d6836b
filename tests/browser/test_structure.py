import numpy as np
from playwright.sync_api import expect

from tests.browser.driver import serving
from tests.planted import populations, write_bed


def press(dashboard, name):
    dashboard.page.get_by_role("button", name=name, exact=True).click()


def test_a_named_selection_is_a_private_group_that_can_be_undone(demo):
    mine = demo("/pca")
    mine.settle()
    mine.drag("pca", [(-0.01, -0.02), (0.01, -0.02), (0.01, 0.02), (-0.01, 0.02), (-0.01, -0.02)])
    mine.says("people", "selected, on every page")
    count = int(mine.sentence("people").split()[0])
    with mine.page.expect_download() as download:
        press(mine, "PLINK keep file")
    lines = [line.split("\t") for line in download.value.path().read_text().splitlines()]
    assert len(lines) == count and all(family == person for family, person in lines)

    mine.page.get_by_label("Selection name").fill("middle")
    press(mine, "Save selection")
    expect(mine.page.locator("#saved-selections")).to_contain_text("1 saved")
    press(mine, "Clear the selection")
    mine.says("people", "Draw a lasso")
    press(mine, "Undo selection")
    mine.says("people", f"{count} people selected")

    mine.go("/prs")
    mine.choose("Group by", "middle")
    mine.says("accuracy", "not middle")
    theirs = demo(mine.page.url.split("/", 3)[3])
    theirs.says("accuracy", "ADMIX3")
    expect(theirs.page.locator("#saved-selections")).to_be_hidden()

    mine.page.get_by_text("1 saved").click()
    press(mine, "Remove middle")
    mine.says("accuracy", "ADMIX3")


def test_genotypes_alone_lead_to_pcs_that_can_be_lassoed_in_the_grid(open_browser, tmp_path):
    write_bed(tmp_path / "cohort.bed", populations(np.random.default_rng(1), [100, 60, 30], 1500, 0.2)[0])
    with serving(tmp_path) as url:
        dashboard = open_browser(url)
        dashboard.follow("PCA")
        dashboard.says("pca", "Compute PCs")
        press(dashboard, "Compute PCs")
        dashboard.says("pca", "190 people on PC1 and PC2")
        dashboard.page.get_by_text("Grid", exact=True).click()
        dashboard.says("pca", "6 pairs of axes")
        dashboard.page.wait_for_selector("[data-card='pca'] .draglayer .x2y2")
        box = dashboard.card("pca").locator(".draglayer .x2y2 .nsewdrag").bounding_box()
        # The left of the second panel: the largest group, which is low on PC1.
        corners = [(0.3, 0.01), (0.01, 0.01), (0.01, 0.99), (0.3, 0.99), (0.3, 0.01)]
        for number, (x, y) in enumerate(corners):
            dashboard.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
            if number == 0:
                dashboard.page.mouse.down()
        dashboard.page.mouse.up()
        expect(dashboard.page.locator("#selection-chip")).to_contain_text("100 people selected")
        dashboard.tab("Compute")
        dashboard.says("tracy-widom", "2 axes")
        dashboard.page.goto("about:blank")
