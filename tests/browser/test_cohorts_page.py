import tomllib

from playwright.sync_api import expect

from tests.browser.driver import serving
from tests.consortium import Consortium


def test_the_demo_leads_from_the_worst_cell_to_its_evidence(demo):
    dashboard = demo("/cohorts")
    dashboard.says("cohort-grid", "7 flagged and none failed")
    dashboard.says("cohort-decisions", "gone when it stops")
    dashboard.card("cohort-grid").locator("a").first.click()
    dashboard.says("cohort-summary", "Likely cause: swapped alleles")
    assert dashboard.plot("cohort-effects", "plot => Math.max(...plot._fullData[0].y)") < 0
    for tab, card, text in (
        ("QQ wall", "cohort-wall", "16 QQ plots on common axes"),
        ("Checks", "check-frequencies", "Cedar, EUR; Hazel, AFR"),
        ("Files", "cohort-files", "daner"),
        ("Freezes", "cohort-freezes", "3 new, 1 resubmitted, 1 flag resolved"),
    ):
        dashboard.tab(tab)
        dashboard.says(card, text)


def test_a_decision_is_saved_and_reaches_every_reviewer_and_the_meta_analysis(open_browser, tmp_path):
    consortium = Consortium(tmp_path).clean(3, ["EUR"])
    consortium.rows += [
        {"cohort": "<b>lost", "group": "EUR", "file": "no.tsv"},
        {"cohort": "late", "group": "EUR"},
    ]
    consortium.study()
    with serving(tmp_path) as url:
        chair, analyst = open_browser(url), open_browser(url)
        chair.go("/cohorts")
        expect(chair.card("cohort-grid").locator("tbody tr").first).to_have_text("<b>lostfailed")
        expect(chair.card("cohort-grid").locator("tbody tr").last).to_have_text("latenot submitted")
        chair.says("cohort-decisions", "No cohort has a decision")
        chair.go("/meta")
        chair.settle()

        analyst.go("/cohorts?tab=cohort&cohort=clean1,+EUR")
        form = analyst.card("cohort-decision")
        form.get_by_role("button", name="Exclude").click()
        expect(analyst.page.get_by_text("Give a reason to exclude")).to_be_visible()
        form.get_by_label("Reason").fill("Withdrew consent")
        form.get_by_label("Your name").fill("analyst")
        form.get_by_role("button", name="Exclude").click()
        analyst.says("cohort-decision", "Marked exclude by analyst: Withdrew consent")
        analyst.choose("Cohort", "clean2, EUR")
        analyst.says("cohort-decision", "Undecided")
        expect(form.get_by_label("Reason")).to_have_value("")
        expect(form.get_by_label("Your name")).to_have_value("analyst")

        chair.go("/meta")
        expect(chair.page.locator(".cards")).to_contain_text("Withdrew consent")
        chair.go("/cohorts")
        chair.says("cohort-decisions", "1 excluded")
        chair.says("cohort-composition", "Exclusions remove 33.3%")
    (saved,) = tomllib.loads((tmp_path / "decisions.toml").read_text())["decision"]
    assert (saved["cohort"], saved["verdict"]) == ("clean1", "exclude")
