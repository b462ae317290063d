"""The demo passes, and would not if a result changed."""

from demo.story import run_demo
from tests.warehouse import Warehouse


def test_every_rule_applies_and_every_result_is_the_same(capsys, tmp_path):
    with Warehouse() as warehouse:
        assert run_demo(warehouse, tmp_path / "report.html") == 0
    output = capsys.readouterr().out
    assert "7 of 9 statements rewritten" in output
    assert "large (policy): ran on LARGE_WH" in output
    assert "same rows" in output
    assert "DuckDB" in (tmp_path / "report.html").read_text()


def test_a_changed_result_fails_the_demo(capsys, tmp_path):
    def answer_for_another_country(request, answer):
        request.json["sqlText"] = request.sql.replace("'DE'", "'FR'")
        return answer(request)

    with Warehouse() as warehouse:
        warehouse.faults.intercept(answer_for_another_country, sql="virtual_table")
        assert run_demo(warehouse, tmp_path / "report.html") == 1
    assert "The result differs: Superset" in capsys.readouterr().out
