import os
import re
import shutil
import subprocess

import pytest

from tablellm.errors import InputError
from tablellm.eval import compare, score
from tablellm.eval.plot import lay_out

HOSTILE = "</script><img src=x onerror=alert(1)>"


def test_runs_are_paired_on_their_shared_questions(run, model, tmp_path):
    wrong = "SELECT 0"
    old = run(model=model(item0=wrong, item1=wrong, item2=wrong, item3=wrong, item11=wrong), out=tmp_path / "old")
    run(model=model(item0=wrong, item7=wrong), where={"level": "easy"}, out=tmp_path / "new")
    figures = compare(old, tmp_path / "new").to_dict()
    [pair] = figures["pairs"]
    assert [pair[name] for name in ("total", "gained", "lost", "difference", "p_value")] == [8, 3, 1, 0.25, 0.625]
    assert [(each["name"], each["correct"]) for each in figures["runs"]] == [("old", 4), ("new", 6)]
    assert figures["notes"] == ["old has 4 more question(s), which are left out here."]
    with pytest.raises(InputError, match="share no question"):
        compare(tmp_path / "new", run(where={"level": "hard"}))


@pytest.mark.parametrize(("tokens", "is_logarithmic"), [((0, 0), False), ((400, 900), False), ((400, 90_000), True)])
def test_points_lie_inside_the_plot(tokens, is_logarithmic):
    plot = lay_out([{"per_question": {"tokens": n}, "accuracy": 0.5, "interval": [0.42, 0.58]} for n in tokens])
    assert plot.is_logarithmic == is_logarithmic
    assert plot.points[0].x <= plot.points[1].x
    assert all(0 <= point.x <= 1 and 0 <= point.low < point.y < point.high <= 1 for point in plot.points)


@pytest.fixture
def page(run, model, shop, add_question, tmp_path):
    add_question(question=f"{HOSTILE} item1", answer=HOSTILE, level=HOSTILE)
    report = run(model=model(item1=f"SELECT '{HOSTILE}'"), out=tmp_path / "<i>first")
    scored = score("questions", shop, predictions=report.folder / "predictions.jsonl")
    compare(report, run(), scored).write_html(tmp_path / "page.html")
    return tmp_path / "page.html"


def test_the_page_stands_alone_and_text_stays_text(page):
    html = page.read_text()
    assert html.count("<circle") == 3
    assert not re.search("<img|<i>|https?:|<link", html)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_opens_prompts_sql_and_results(page, tmp_path):
    click = 'document.querySelectorAll(".question > summary").forEach((each) => each.click());'
    head, _, tail = page.read_text().rpartition("</script>")
    page.write_text(f"{head}{click}</script>{tail}")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom virtual-time-budget=1000"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, page.as_uri()], capture_output=True, text=True, timeout=90, check=True).stdout
    assert "13 shown" in dom
    assert re.search("<pre[^>]*>Stock of item4</pre>", dom)
    assert re.search("<pre[^>]*>SELECT [^<]*'item4'</pre>", dom)
    assert re.search("<td[^>]*>104</td>", dom)
    assert "<img" not in dom


def test_a_page_replaces_only_a_page(page, run):
    comparison = compare(run())
    comparison.write_html(page)
    own = page.with_name("mine.html")
    own.write_text("<p>mine</p>")
    for target in (own, page.with_name("data.csv")):
        with pytest.raises(InputError):
            comparison.write_html(target)
    assert own.read_text() == "<p>mine</p>"
