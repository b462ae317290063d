"""The report, from a made-up ledger, in a real browser."""

import csv
import io
import json
import urllib.error

import pytest

from tests.harness import run_firn
from tests.harness.browser import open_browser
from tests.shadow.synthetic import SOURCES, add_shape, ledger_of

HOSTILE = '=1+1,"</pre></summary><script>document.title="run"</script><img src=x onerror=alert(1)>&amp;'


@pytest.fixture(scope="module")
def browser():
    with open_browser(1200, 900) as browser:
        yield browser


def write_report(firn, file, *arguments):
    run_firn("report", "--state", firn.state, "--out", file, *arguments)
    return file


def test_hostile_names_and_sql_stay_text(firn, browser, tmp_path):
    with ledger_of(firn) as ledger:
        add_shape(ledger, 0, HOSTILE, HOSTILE, [HOSTILE], diff=f"-{HOSTILE}\n+select 1\n")
    for url in (
        write_report(firn, tmp_path / "r.html").as_uri(),
        f"http://127.0.0.1:{firn.admin_port}/report",
    ):
        browser.get(url)
        assert browser.title == "Snowflake savings"
        assert browser.find_elements("css selector", "script, img, link, iframe, [src], [href]") == []
        assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
        browser.find_element("css selector", "td summary").click()
        assert browser.find_element("css selector", "del").text.strip() == f"-{HOSTILE}"
        assert browser.find_element("css selector", "td").text == HOSTILE

    (row,) = csv.DictReader(io.StringIO(write_report(firn, tmp_path / "r.csv").read_text()))
    assert row["team"] == row["source"] == f"'{HOSTILE}"
    assert json.loads(write_report(firn, tmp_path / "r.json").read_text())["shapes"][0]["team"] == HOSTILE


def test_every_format_and_breakdown_adds_up_to_the_ledger(firn, browser, tmp_path):
    with ledger_of(firn) as ledger:
        for number in range(12):
            add_shape(ledger, number, *SOURCES[number % len(SOURCES)])
        (net,) = ledger.execute("select sum(saved - spent) / 1e6 from usage").fetchone()
    report = json.loads(firn.admin("/report.json"))
    for part in ("days", "teams", "sources", "rules", "shapes"):
        assert sum(group["credits_net"] for group in report[part]) == pytest.approx(net)
    for part in ("teams", "sources", "rules"):
        nets = [group["credits_net"] for group in report[part]]
        assert nets == sorted(nets, reverse=True)
    rows = csv.DictReader(io.StringIO(firn.admin("/report.csv")))
    assert sum(float(row["dollars_net"]) for row in rows) == pytest.approx(3 * net)

    browser.get(write_report(firn, tmp_path / "r.html", "--credit-price", 2.5).as_uri())
    assert browser.find_element("css selector", ".tile strong").text == f"${2.5 * net:,.0f}"
    assert len(browser.find_elements("css selector", "line.mark")) == 12


def test_no_word_is_split_on_a_phone_and_no_column_is_cut_on_paper(firn, tmp_path):
    with ledger_of(firn) as ledger:
        for number, source in enumerate(SOURCES):
            add_shape(ledger, number, *source)
    split_words = """
        return [...document.querySelectorAll('td')].filter(cell => {
            const range = document.createRange();
            range.selectNodeContents(cell);
            return /^\\w+$/.test(cell.textContent) && range.getBoundingClientRect().height > 25;
        }).map(cell => cell.textContent)"""
    too_wide = "return [...document.querySelectorAll('.scroll')].some(e => e.scrollWidth > e.clientWidth)"
    with open_browser(1200, 900) as browser:
        browser.get(write_report(firn, tmp_path / "r.html").as_uri())
        for media, width in [("screen", 375), ("print", 960)]:
            size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
            browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
            assert browser.execute_script(split_words) == []
            assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        assert not browser.execute_script(too_wide)


def test_ten_thousand_shapes_are_there_and_few_are_laid_out(firn, browser, tmp_path):
    firn.stop()
    with ledger_of(firn) as ledger:
        for number in range(10_030):
            add_shape(ledger, number, f"team {number % 40}", f"dbt model.m{number}", ["inline_ctes"], days=1)
    browser.get(write_report(firn, tmp_path / "r.html").as_uri())
    assert browser.execute_script("return document.querySelectorAll('td > details').length") == 10_025
    assert "The JSON and CSV reports have 5 more." in (tmp_path / "r.html").read_text()
    assert browser.execute_script("return document.body.scrollHeight") < 10_000
    batch = browser.find_element("xpath", "//summary[contains(., 'to 10025')]")
    batch.click()
    assert batch.find_element("xpath", "..//td").is_displayed()


@pytest.mark.parametrize("count", [0, 500, 1001])
def test_the_json_gives_each_shape_its_own_diff(firn, tmp_path, count):
    with ledger_of(firn) as ledger:
        for number in range(count):
            add_shape(ledger, number, "bi", f"model {number}", ["inline_ctes"], f"-{number}\n", days=1)
    for text in (firn.admin("/report.json"), write_report(firn, tmp_path / "r.json").read_text()):
        shapes = json.loads(text)["shapes"]
        assert len(shapes) == count
        assert all(shape["diff"] == f"-{shape['source'].split()[1]}\n" for shape in shapes)


def test_the_proxy_does_not_hold_every_diff_in_memory(firn):
    count, diff = 10_000, "-select 1\n" * 800
    empty = firn.peak_memory()
    firn.stop()
    with ledger_of(firn) as ledger:
        for number in range(count):
            add_shape(ledger, number, *SOURCES[0], diff, days=1)
        ledger.execute("update verdicts set changed_at = changed_at - 60000")
    firn.start()
    assert len(firn.admin("/report.csv").splitlines()) == count + 1
    assert len(firn.admin("/report.json")) > count * len(diff)
    assert firn.peak_memory() - empty < count * len(diff)
    page = firn.admin("/report")
    assert len(page) < count * len(diff)
    assert page.count("<del>") // 800 + page.count("the JSON report has this diff") == count


def test_it_says_what_was_declined(start):
    dashboard = start()
    dashboard.run("select a from (select distinct id as a, note from orders)")
    dashboard.run("use role finance")
    dashboard.trial()
    dashboard.firn.restart()
    declines = json.loads(dashboard.firn.admin("/report.json"))["declines"]
    assert {("trials", "role_not_listed"), ("proxy", "not_proven")} < {
        (each["by"], each["code"]) for each in declines
    }
    assert "prune_projections" in {each["by"] for each in declines}


def test_an_empty_ledger_gives_a_page_and_the_live_one_needs_the_token(start_firn, tmp_path):
    (tmp_path / "token").write_text("secret")
    firn = start_firn(flags={"--admin-token-file": tmp_path / "token"})
    assert "Nothing is measured yet" in write_report(firn, tmp_path / "r.html").read_text()
    with pytest.raises(urllib.error.HTTPError, match="401"):
        firn.admin("/report")
    assert run_firn("report", "--state", tmp_path / "none", "--out", "-", check=False).returncode == 2
