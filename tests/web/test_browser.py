"""The server's page, the report and the notebook drawings, in headless Chromium."""

import re

from corpora import lamps, write_examples
from playwright.sync_api import expect

import hvparse
from hvparse import Concept, Evaluation, Example, Meaning, Result, parse_meaning
from hvparse.app.server import try_it
from hvparse.trees.examples import Alternative, Stretch


def test_typing_shows_the_tree(page, port):
    page.goto(f"http://127.0.0.1:{port}/")
    page.get_by_label("Type a sentence").press_sequentially("turn off the attic lamp")
    expect(page.locator("#best code")).to_have_text('off(room="attic")')
    expect(page.locator("#best mark")).to_have_text("attic")
    intent, slot = (label.bounding_box() for label in page.locator("#best .hv-label").all())
    words = page.locator("#best mark").bounding_box()
    assert intent["y"] < slot["y"] < words["y"]
    assert abs(slot["x"] + slot["width"] / 2 - words["x"] - words["width"] / 2) < 2
    expect(page.locator("#verdict")).to_contain_text("Understood · confidence")
    page.fill("#text", "")
    expect(page.locator("#answer")).to_be_empty()


def test_the_page_says_what_the_model_understands_and_shows_no_training_text(page, port):
    page.goto(f"http://127.0.0.1:{port}/")
    expect(page.locator("h1")).to_have_text("model.hvp")
    expect(page.locator("#intents dl > div", has_text="open")).to_contain_text("room")
    assert not any(text in page.content() for text, _ in lamps())
    page.get_by_role("button", name="switch on the lamp in the [room]").click()
    expect(page.locator("#status")).to_contain_text("[room]")
    page.keyboard.type("hall")
    expect(page.locator("#text")).to_have_value("switch on the lamp in the hall")
    expect(page.locator("#best mark")).to_have_text("hall")


def test_a_text_that_is_too_long_gets_the_reason_at_the_top(page, port):
    page.goto(f"http://127.0.0.1:{port}/")
    page.fill("#text", "secret " * 600)
    expect(page.locator("#verdict")).to_contain_text("Too long")
    expect(page.locator("#verdict")).to_contain_text("over 500 words")
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)


def test_a_hung_server_gets_a_waiting_sign_a_time_out_and_a_retry(page, port):
    page.clock.install()
    page.goto(f"http://127.0.0.1:{port}/")
    page.fill("#text", "turn off the attic lamp")
    expect(page.locator("#best")).to_be_visible()
    page.route("**/drawing", lambda route: None)
    page.fill("#text", "turn on the hall lamp")
    expect(page.locator("#status")).to_contain_text("Waiting")
    expect(page.locator("#answer")).to_be_empty()
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    page.unroute("**/drawing")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#best code")).to_have_text('on(room="hall")')
    expect(page.get_by_role("alert")).to_be_hidden()


def test_each_answer_is_the_context_of_the_next(page, port):
    page.goto(f"http://127.0.0.1:{port}/")
    sent = []
    page.on("request", lambda request: sent.append(request.post_data_json))
    for turns, text in enumerate(["turn off the attic lamp", "zxq", "open the blinds"], start=1):
        page.fill("#text", text)
        page.keyboard.press("Enter")
        expect(page.locator("#turns li")).to_have_count(turns)
    assert sent[-1] == {"text": "open the blinds", "context": 'off(room="attic")'}
    page.get_by_role("button", name="Start again").click()
    page.fill("#text", "open the hall blinds")
    expect(page.locator("#best")).to_contain_text("hall")
    assert sent[-1] == {"text": "open the hall blinds"}


def show(page, result, min_confidence=0.0):
    page.set_content(
        f"<style>{try_it.style()}</style>{try_it.answer(result, min_confidence)['html']}"
    )


def test_doubt_and_refusal_are_plain(page):
    meaning = Meaning([Concept("off", None, 0, 18, (Concept("room", "hall", 14, 18),))])
    others = (Alternative(parse_meaning("on"), 0.2), Alternative(parse_meaning("open"), 0.001))
    result = Result(
        "never dim the hall", meaning, 0.62, others, unexplained=(Stretch(0, 5, "never"),)
    )
    show(page, result)
    expect(page.locator("#verdict")).to_contain_text("Unsure · confidence 0.62")
    expect(page.locator("#best u")).to_have_text("never")
    expect(page.locator("#alternatives code")).to_have_text(["on"])
    show(page, result, min_confidence=0.7)
    expect(page.locator("#verdict")).to_contain_text("refuses answers with a confidence under 0.7")
    expect(page.locator("#best")).to_be_hidden()
    result.confidence = 0.31
    show(page, result)
    expect(page.locator("#verdict")).to_contain_text("Not understood · confidence 0.31")
    expect(page.locator("#best")).to_be_hidden()
    expect(page.locator("u").first).to_be_visible()


def test_a_bare_slot_and_a_first_word_in_arabic(page):
    slots = (Concept("who", None, 11, 14), Concept("when", "noon", 18, 22))
    show(page, Result("مرحبا ring Ada at noon", Meaning([Concept("call", children=slots)]), 0.9))
    expect(page.locator(".hv-label")).to_have_text(["call", "who no value", "when"])
    expect(page.locator("mark")).to_have_text(["noon"])
    lefts = [words.bounding_box()["x"] for words in page.locator(".hv-words").all()]
    assert len(lefts) == 4 and lefts == sorted(lefts)


def test_text_stays_text_on_the_page(page, port, markup):
    page.goto(f"http://127.0.0.1:{port}/")
    page.fill("#text", f"say {markup}")
    expect(page.locator("#best .hv-label").first).to_have_text(markup)
    expect(page.locator("#best .hv")).to_contain_text("onerror=document.title")
    assert (page.locator("img").count(), page.title()) == (0, "hvparse")


def test_the_report_is_whole_and_its_text_stays_text(page, run, lamp_model, tmp_path, markup):
    examples = [
        ("turn off the attic lamp", 'off(room="attic")'),
        ("turn on the hall lamp", f'"{markup}"(where="hall")'),
        (f"</table></style>{markup}", f'on(room="{markup}")'),
    ]
    data = write_examples(tmp_path / "a&amp;b.jsonl", examples)
    report = tmp_path / "report.html"
    assert run("eval", lamp_model, data, "--html", report).exit_code == 0
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(report.as_uri())
    assert fetched == [report.as_uri()]
    assert page.locator("img, script").count() == 0 and page.title().endswith("a&amp;b.jsonl")
    expect(page.locator("#headline")).to_contain_text("33.3% exact match on 3 sentences")
    expect(page.locator("#matrix tbody th").filter(has_text=markup)).to_have_count(1)
    assert sum(int(cell.strip() or 0) for cell in page.locator("#matrix td").all_inner_texts()) == 3
    expect(page.locator("#calibration circle").first).to_be_visible()
    expect(page.locator("#coverage circle")).to_be_visible()
    expect(page.locator("article")).to_have_count(2)
    error = page.locator("article", has_text="jsonl:2")
    error.get_by_text("Trees").click()
    gold, predicted = error.locator(".hv").all()
    expect(gold.locator(".hv-wrong > .hv-label")).to_have_text([markup, "where"])
    expect(predicted.locator(".hv-wrong > .hv-label")).to_have_text(["on", "room"])
    expect(gold.locator("mark")).to_have_text("hall")


def many_errors():
    """25 errors in `room`, and then 3 less sure ones in a label that no gold has."""
    gold = parse_meaning('light(room="hall", level=2)')
    wrong = [('light(level=2, room="attic")', 0.9)] * 25
    wrong += [('light(room="hall", level=2, a_very_long_name_of_a_colour="red")', 0.4)] * 3
    rows = [*wrong, *[(str(gold), 0.95)] * 10]
    results = [Result("light it", parse_meaning(meaning), sure) for meaning, sure in rows]
    return Evaluation([Example("light it", gold)] * len(rows), results)


CONTRAST = """link => {
    const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
        .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
    const ratio = luminance(getComputedStyle(link).color)
        / luminance(getComputedStyle(document.body).backgroundColor);
    return Math.max(ratio, 1 / ratio);
}"""


def test_the_report_leads_from_the_worst_concept_to_its_errors(page, tmp_path, monkeypatch):
    monkeypatch.setattr("hvparse.scoring.report.MOST_DRAWN", 5)
    (tmp_path / "report.html").write_text(many_errors().to_html(), "utf-8")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("#thresholds tr", has_text="90%").first).to_contain_text("0.91")
    expect(page.locator("article:visible")).to_have_count(20)
    worst = page.locator("#concepts tr").nth(1)
    expect(worst.locator("td")).to_have_text([re.compile("colour"), "3", "0.0", "0", "0.0", "n/a"])
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert worst.locator("a").evaluate(CONTRAST) >= 4.5
    worst.locator("a").click()
    errors = page.locator("article:visible")
    expect(errors).to_have_count(3)
    expect(errors.first).to_be_in_viewport()
    expect(errors.first).to_contain_text("confidence 0.40")
    expect(errors.first.locator("mark")).to_have_text(['a_very_long_name_of_a_colour="red"'])
    expect(errors.first.locator(".gold code")).to_have_text('light(level=2, room="hall")')


def test_results_and_evaluations_draw_themselves(page, lamp_model, markup):
    slots = (Concept("city", "Oslo", 0, 4), Concept("seats", 1))
    result = Result(f"OSLO {markup}", Meaning([Concept("go", children=slots)]), 0.5, (), (markup,))
    evaluation = hvparse.evaluate(hvparse.load(lamp_model), [(markup, "on")])
    page.set_content(result._repr_html_() + evaluation._repr_html_())
    expect(page.locator(".hv-label")).to_have_text(["go", 'city="Oslo"', "seats=1"])
    expect(page.locator(".hv-words")).to_have_text(["OSLO", markup, "no span"])
    expect(page.frame_locator("iframe").locator("#headline")).to_contain_text("exact match")
    page.frame_locator("iframe").get_by_role("link", name="Errors").click()
    expect(page.frame_locator("iframe").locator("#errors")).to_be_in_viewport()
    assert [frame.locator("img").count() for frame in page.frames] == [0, 0]
