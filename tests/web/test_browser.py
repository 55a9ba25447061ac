"""The server's page, the report and the notebook drawings, in headless Chromium."""

from corpora import write_examples
from playwright.sync_api import expect

import hvparse
from hvparse import Concept, Meaning, Result


def test_typing_shows_the_tree_and_its_alternatives(page, port):
    page.goto(f"http://127.0.0.1:{port}/")
    page.get_by_label("Type a sentence").press_sequentially("turn off the attic lamp")
    expect(page.locator("#best code")).to_have_text('off(room="attic")')
    expect(page.locator("#best mark")).to_have_text("attic")
    intent, slot = (label.bounding_box() for label in page.locator("#best .hv-label").all())
    words = page.locator("#best mark").bounding_box()
    assert intent["y"] < slot["y"] < words["y"]
    assert abs(slot["x"] + slot["width"] / 2 - words["x"] - words["width"] / 2) < 2
    page.fill("#text", "")
    expect(page.locator("#answer")).to_be_empty()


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
    data, report = write_examples(tmp_path / "a&amp;b.jsonl", examples), tmp_path / "report.html"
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
    gold, predicted = page.locator("article", has_text="jsonl:2").locator(".hv").all()
    expect(gold.locator(".hv-wrong > .hv-label")).to_have_text([markup, "where"])
    expect(predicted.locator(".hv-wrong > .hv-label")).to_have_text(["on", "room"])
    expect(gold.locator("mark")).to_have_text("hall")


def test_results_and_evaluations_draw_themselves(page, lamp_model, markup):
    slots = (Concept("city", "Oslo", 0, 4), Concept("seats", 1))
    result = Result(f"OSLO {markup}", Meaning([Concept("go", children=slots)]), 0.5, (), (markup,))
    evaluation = hvparse.evaluate(hvparse.load(lamp_model), [(markup, "on")])
    page.set_content(result._repr_html_() + evaluation._repr_html_())
    expect(page.locator(".hv-label")).to_have_text(["go", 'city="Oslo"', "seats=1"])
    expect(page.locator(".hv-words")).to_have_text(["OSLO", markup, "no span"])
    expect(page.frame_locator("iframe").locator("#headline")).to_contain_text("exact match")
    assert [frame.locator("img").count() for frame in page.frames] == [0, 0]
