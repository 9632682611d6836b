"""The teacher's class: every lesson, step by step."""

import pytest
from playwright.sync_api import expect

from components.lessons.files import as_query, read_course
from components.lessons.takes import take

LESSONS = read_course().lessons
TABLET = {"width": 768, "height": 1024}


def sentence_of(step, values, seed, *, revealed):
    return take(step, as_query(values)).run(seed, revealed=revealed).exhibit.sentence


def shows(dashboard, sentence):
    expect(dashboard.page.locator(".card.ready .sentence")).to_have_text(sentence)


def move(dashboard, control):
    """Moves it by keyboard to another value, which is returned."""
    panel = dashboard.page.locator(".panel")
    if control.style == "switch":
        panel.get_by_role("switch", name=control.label).press("Space")
        return not control.value
    if control.style == "slider":
        low, high, _ = control.limits
        panel.get_by_role("slider", name=control.label).press("Home" if control.value == high else "End")
        return low if control.value == high else high
    options = list(control.options)
    following = options[(options.index(control.value) + 1) % len(options)]
    if control.style == "segments":
        panel.get_by_role("radiogroup", name=control.label).locator(":checked").press("ArrowRight")
    else:
        dashboard.choose(control.label, control.options[following])
    return following


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_is_walked_through_by_keyboard(demo, name):
    lesson, dashboard = LESSONS[name], demo("/learn")
    page = dashboard.page
    page.locator(f".lessons a[href='/learn/{name}']").press("Enter")
    for number, step in enumerate(lesson.steps, 1):
        expect(page.locator(".tab.current")).to_have_text(f"{number} {step.title}")
        shows(dashboard, sentence_of(step, {}, lesson.seed, revealed=False))
        expect(page.locator(".truth.hidden")).to_be_visible()
        assert "Simulated data" in dashboard.plot("experiment", "plot => plot.textContent")
        if step.answer:
            guess = step.answer if number % 2 else step.answer % len(step.options) + 1
            page.get_by_role("radio", name=step.options[guess - 1], exact=True).press("Space")
        values = {control.name: move(dashboard, control) for control in take(step, {}).controls}
        shows(dashboard, sentence_of(step, values, lesson.seed, revealed=False))
        page.get_by_role("switch", name="Reveal the truth").press("Space")
        verdict = ("You were right" if number % 2 else "Not quite") if step.answer else "The truth"
        expect(page.locator(".truth")).to_contain_text(verdict)
        shows(dashboard, sentence_of(step, values, lesson.seed, revealed=True))
        expect(page.locator(".truth .prose")).not_to_contain_text("$")
        expect(page.locator(".truth mjx-container")).to_have_count(
            step.reveal.replace("$$", "$").count("$") // 2
        )
        expect(page.locator(".truth [data-mjx-error]")).to_have_count(0)
        if number < len(lesson.steps):
            page.get_by_role("button", name="Next step").press("Enter")
    page.get_by_role("link", name="Open the full").press("Enter")
    page.wait_for_url(f"**{step.page}")
    expect(page.locator(".card.ready").first).to_be_visible()


def test_a_link_gives_another_browser_the_same_numbers_and_reset_starts_again(demo, open_browser):
    step, student = LESSONS["stratification"].steps[0], demo("/learn/stratification")
    student.page.get_by_role("button", name="New seed").click()
    expect(student.control("Seed")).not_to_have_value(str(LESSONS["stratification"].seed))
    seed, control = int(student.control("Seed").input_value()), take(step, {}).controls[0]
    moved = sentence_of(step, {control.name: move(student, control)}, seed, revealed=False)
    shows(student, moved)
    projector = open_browser(student.page.url)
    shows(projector, moved)
    assert projector.download("experiment", "Numbers (TSV)") == student.download(
        "experiment", "Numbers (TSV)"
    )
    student.page.get_by_role("button", name="Reset", exact=True).click()
    shows(student, sentence_of(step, {}, seed, revealed=False))
    shows(projector, moved)


def click_point(dashboard, value):
    """Clicks the point whose customdata holds this value, on whichever panel it is drawn first."""
    dashboard.card("experiment").locator(".js-plotly-plot").scroll_into_view_if_needed()
    find = f"""plot => {{
        const at = trace => [...trace.customdata ?? []].findIndex(each => [each].flat()[0] === {value});
        const trace = plot._fullData.find(each => at(each) >= 0), box = plot.getBoundingClientRect();
        const axis = id => plot._fullLayout[id[0] + "axis" + id.slice(1)];
        const x = axis(trace.xaxis), y = axis(trace.yaxis);
        return [
            box.left + x._offset + x.d2p(trace.x[at(trace)]),
            box.top + y._offset + y.d2p(trace.y[at(trace)]),
        ];
    }}"""
    place = None
    while place != (place := dashboard.plot("experiment", find)):  # A new plot is still fitting its margins.
        dashboard.page.mouse.move(*place)
        dashboard.page.wait_for_timeout(300)
    expect(dashboard.card("experiment").locator(".hovertext")).to_be_visible()
    dashboard.page.mouse.click(*place)


def test_clicking_a_person_shows_their_mosaic(demo):
    lesson, dashboard = LESSONS["admixture"], demo("/learn/admixture")
    shows(dashboard, sentence_of(lesson.steps[0], {}, lesson.seed, revealed=False))
    click_point(dashboard, 3)
    shows(dashboard, sentence_of(lesson.steps[0], {"person": 3}, lesson.seed, revealed=False))
    expect(dashboard.page.get_by_role("slider", name="Person")).to_have_attribute("aria-valuenow", "3")
    expect(dashboard.card("experiment").locator(".legend")).to_contain_text("Person 3")


def test_clicking_a_variant_guesses_it_and_the_reveal_says_whether_that_was_right(demo):
    lesson, dashboard = LESSONS["coverage"], demo("/learn/coverage")
    step = lesson.steps[0]
    causal = int(take(step, {}).run(lesson.seed, revealed=True).facts["causal"])
    shows(dashboard, sentence_of(step, {}, lesson.seed, revealed=False))
    click_point(dashboard, causal)
    shows(dashboard, sentence_of(step, {"guess": causal}, lesson.seed, revealed=False))
    expect(dashboard.card("experiment").locator(".annotation", has_text="Your guess")).to_be_visible()
    dashboard.page.get_by_role("switch", name="Reveal the truth").press("Space")
    dashboard.says("experiment", f"The causal variant is {causal}, as you guessed.")


def test_a_dragged_slider_ends_on_the_figure_of_its_last_value(demo):
    lesson, dashboard = LESSONS["stratification"], demo("/learn/stratification?gap=1")
    page, step = dashboard.page, lesson.steps[0]
    shows(dashboard, sentence_of(step, {"gap": 1}, lesson.seed, revealed=False))
    thumb = page.get_by_role("slider", name="Frequency difference")
    thumb.hover()
    track = page.locator(".mantine-Slider-track", has=thumb).bounding_box()
    page.mouse.down()
    for share in (1, 0.4):
        page.mouse.move(track["x"] + share * track["width"], track["y"], steps=15)
    page.mouse.up()
    expect(thumb).to_have_attribute("aria-valuenow", "0.02")
    last = take(step, as_query({"gap": 1, "fst": 0.02})).run(lesson.seed, revealed=False)
    page.wait_for_url("**fst=0.02")
    expect(page.locator("[data-dash-is-loading]")).to_have_count(0)
    shows(dashboard, last.exhibit.sentence)
    expect(dashboard.card("experiment").locator(".js-plotly-plot")).to_contain_text(
        f"λ = {last.facts['lambda_gc']}"
    )


def test_a_lesson_fits_a_tablet(demo):
    dashboard = demo("/learn/portability?reveal=true")
    dashboard.page.set_viewport_size(TABLET)
    expect(dashboard.page.locator(".truth .prose")).to_be_visible()
    dashboard.page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
    assert dashboard.card("experiment").bounding_box()["width"] > 600


def test_a_term_on_a_page_leads_to_its_entry_with_a_typeset_formula(demo):
    dashboard = demo("/coverage")
    dashboard.page.locator("a.term", has_text="coverage").first.click()
    expect(dashboard.page.locator(".glossary .chosen dt")).to_have_text("Coverage")
    dashboard.choose("Term", "Fst")
    expect(dashboard.page.locator(".glossary .chosen mjx-container svg")).to_be_visible()
    expect(dashboard.page.locator("[data-mjx-error]")).to_have_count(0)
