"""Policies at work: matching, exceptions, reloads, the kill switch, attribution, the schema, and explain."""

import json
import re
import signal
import urllib.error
import urllib.request

import jsonschema
import pytest
import yaml

from tests.e2e.support import (
    QUERY,
    REWRITTEN,
    events,
    line_of,
    locked_ledger,
    metric,
    new_id,
    post,
    stored_decisions,
    treatment,
    wait_for_ledger,
)
from tests.harness import connect, run_firn, wait_for
from tests.harness.firn import ROOT

ENFORCE = "team: a\nmode: enforce\n"
SCHEMA = json.loads((ROOT / "policies" / "policy.schema.json").read_text())


def folder_of(path, **policies):
    path.mkdir()
    for name, text in policies.items():
        (path / f"{name}.yaml").write_text(text)
    return path


def test_matching_on_warehouse_and_query_tag(start_firn):
    tagged = "team: tagged\npriority: 2\nmatch: {query_tags: 'nightly*'}"
    firn = start_firn({"a": ENFORCE, "b": tagged, "c": "team: large\nmatch: {warehouses: LARGE_*}"})
    with connect(firn, session_parameters={"QUERY_TAG": "Nightly 1"}) as connection:

        def team_after(sql="select 1", **options):
            connection.cursor().execute(sql)
            return firn.statement(connection.cursor().execute(QUERY, **options).sfqid)["team"]

        assert team_after() == "tagged"
        assert team_after("alter session unset query_tag") == "a"
        assert team_after(_statement_params={"QUERY_TAG": "nightly"}) == "tagged"
        assert team_after("use warehouse large_wh") == "large"
        assert team_after("alter session set query_tag = 'nightly ''2'''") == "tagged"
        firn.restart()  # The tag is never stored.
        connection.cursor().execute("use warehouse compute_wh")
        assert firn.statement(connection.cursor().execute(QUERY).sfqid)["reason"] == "uncertain_policy"


def test_exceptions(start_firn, log_in):
    other = QUERY.replace("order by id", "order by amount, id")
    shape = json.loads(run_firn("rewrite", "--jsonl", stdin=json.dumps({"id": 1, "sql": other})).stdout)[
        "shape"
    ]
    exceptions = f"except: [{{shapes: '{shape}'}}, {{tables: public.customers}}, {{kinds: create_table_as}}]"
    firn = start_firn({"a": f"{ENFORCE}writes: true\n{exceptions}"})
    client = log_in(firn)
    joined = QUERY.replace("from orders", "from orders where customer_id in (select c.id from customers c)")
    for sql in (other, joined, f"create temporary table kept as {QUERY}"):
        assert treatment(firn, client.query(sql)) == ("forwarded", "excepted")
    assert treatment(firn, client.query(QUERY)) == ("rewritten", "enforced")


@pytest.mark.parametrize(
    "hidden",
    [
        "select c.id from identifier('customers') c",
        "select c.id from table('customers') c",
        "select c.id from identifier($some_table) c",
        "select id from orders pivot (sum(amount) for customer_id in (select id from customers))",
        "select id from table(to_query('select * from customers'))",
        "select id from error_table(customers)",
        "select unknown_syntax(a b (select id from customers))",
    ],
)
def test_an_exception_covers_a_table_that_firn_cannot_name(start_firn, log_in, hidden):
    sql = f"select id from (select id, amount from orders) union all {hidden}"
    firn = start_firn({"a": f"{ENFORCE}except: {{tables: public.customers}}"})
    assert treatment(firn, log_in(firn).query(sql)) == ("forwarded", "excepted")


def test_an_exception_covers_a_subquery_in_the_clauses_of_a_merge(start_firn, log_in):
    firn = start_firn({"a": f"{ENFORCE}writes: true\nexcept: {{tables: public.customers}}"})
    client = log_in(firn)
    client.query("create temporary table merged (id int)")
    merge = f"merge into merged m using ({QUERY}) s on m.id = s.id"
    merge += " when not matched {} then insert values (s.id)"
    assert treatment(firn, client.query(merge.format("")))[0] == "rewritten"
    hidden = merge.format("and s.id in (select id from customers)")
    assert treatment(firn, client.query(hidden)) == ("forwarded", "excepted")


def test_a_rollout_is_stable_per_user_and_only_grows(tmp_path, start_firn, log_in):
    def reached(share, users):
        folder = folder_of(tmp_path / f"{share}-{len(users)}", a=f"{ENFORCE}rollout: {share}%")
        explained = {user: run_firn("policy", "explain", folder, "--user", user).stdout for user in users}
        return {user for user, text in explained.items() if "includes this user" in text}

    users = [f"user{number}" for number in range(30)]
    few, many = reached(20, users), reached(70, users)
    assert 0 < len(few) < 15 < len(many) < 30 and few < many

    firn = start_firn({"a": f"{ENFORCE}rollout: 50%"})
    users = ["ANALYST", "TRANSFORMER", "GUEST"]
    inside = reached(50, users)
    for user in users:
        expected = "enforced" if user in inside else "not_rolled_out"
        assert line_of(firn, log_in(firn, user).query(QUERY))["reason"] == expected


def test_a_broken_edit_keeps_the_last_good_policies(firn, client):
    version = line_of(firn, client.query(QUERY))["policy_version"]
    assert f"version {version}" in run_firn("policy", "check", firn.policies).stdout
    firn.write_policy("default", "team: everyone\nmode: obsrve")
    cause = wait_for(lambda: events(firn, "reload_failed"))[0]["cause"]
    assert "default.yaml:2: unknown mode 'obsrve'; did you mean 'observe'?" in cause
    wait_for(lambda: metric(firn, "firn_policy_broken"))
    line = line_of(firn, client.query(QUERY))
    assert (line["action"], line["policy_version"]) == ("rewritten", version)

    firn.write_policy("default", "team: everyone\nmode: observe")
    firn.signal(signal.SIGHUP)
    wait_for(lambda: not metric(firn, "firn_policy_info", version=version))
    assert treatment(firn, client.query(QUERY)) == ("forwarded", "not_enforced")
    assert metric(firn, "firn_policy_broken") == 0


def test_a_configmap_swap(tmp_path, start_firn, log_in):
    mount = folder_of(tmp_path / "mount")
    folder_of(mount / "..1", a="team: before")
    folder_of(mount / "..2", a="team: after")
    (mount / "..data").symlink_to("..1")
    (mount / "a.yaml").symlink_to("..data/a.yaml")
    firn = start_firn(flags={"--policies": mount})
    client = log_in(firn)
    assert line_of(firn, client.query("select 1"))["team"] == "before"
    (mount / "..data_tmp").symlink_to("..2")
    (mount / "..data_tmp").rename(mount / "..data")
    wait_for(lambda: line_of(firn, client.query("select 1"))["team"] == "after")


def test_the_kill_switch_acts_at_once_and_survives_a_crash(tmp_path, firn, log_in):
    for refused in (lambda: firn.admin("/pause"), lambda: post(firn, "/pause", Origin="https://example.com")):
        with pytest.raises(urllib.error.HTTPError, match=r"40[35]") as caught:
            refused()
        caught.value.close()
    assert treatment(firn, log_in(firn).query(QUERY)) == ("rewritten", "enforced")
    assert post(firn, "/pause") == 200
    assert treatment(firn, log_in(firn).query(QUERY)) == ("forwarded", "paused")
    firn.kill()
    firn.start()
    assert treatment(firn, log_in(firn).query(QUERY)) == ("forwarded", "paused")
    run_firn("resume", "--state", firn.state)
    wait_for(lambda: not metric(firn, "firn_paused"))
    assert treatment(firn, log_in(firn).query(QUERY)) == ("rewritten", "enforced")
    assert run_firn("pause", "--state", tmp_path, check=False).returncode == 2


def test_a_pause_stops_the_retry_of_a_rewrite_that_never_ran(warehouse, firn, client):
    request_id = new_id()
    warehouse.faults.status(429)
    client.query(QUERY, request_id)
    post(firn, "/pause")
    assert treatment(firn, client.query(QUERY, request_id)) == ("forwarded", "paused")


def test_a_pause_that_cannot_be_stored_yet_is_in_force(start_firn, log_in):
    firn = start_firn(flags={"--ledger-wait-ms": 200})
    client = log_in(firn)
    with locked_ledger(firn):
        assert post(firn, "/pause") == 202
        reply = client.query(QUERY)
        assert treatment(firn, reply) == ("forwarded", "paused")
    wait_for_ledger(firn, reply.json["data"]["queryId"])
    firn.kill()
    firn.start()
    assert metric(firn, "firn_paused") == 1


def test_attribution_keeps_ids_and_nothing_personal(firn, client):
    sigma = (
        '{"sourceUrl":"https://app.sigmacomputing.com/a/workbook/private-1aB","email":"private@example.com"}'
    )
    tableau = '{"tableau-query-origins": {"user-luid": "private", "dashboard-luid": "d4"}}'
    cases = [
        ('/* {"app": "dbt", "node_id": "model.shop.orders"} */', "", "dbt", "model.shop.orders"),
        ('-- {"userId":"private","client":"Metabase","dashboardId":3}', "", "metabase", "3"),
        ("""-- Looker Query Context '{"user_id":"private","history_slug":"0a"}'""", "", "looker", ""),
        (f"-- Sigma Σ {sigma}", "", "sigma", "1aB"),
        ("", tableau, "tableau", "d4"),
        ("", '{"PowerQuery":true,"Host":"private"}', "powerbi", ""),
    ]
    for comment, tag, tool, source in cases:
        line = line_of(firn, client.query(f"{QUERY}\n{comment}", parameters={"QUERY_TAG": tag}))
        assert (line["tool"], line["source"]) == (tool, source)
    wait_for_ledger(firn, "powerbi")
    assert "private" not in firn.log_file.read_text() + stored_decisions(firn)


def test_metrics(warehouse, firn, client):
    client.query(QUERY)
    client.query("select id from (select distinct id, amount from orders)")
    warehouse.faults.refuse_to_compile(REWRITTEN)
    client.query(QUERY)
    assert metric(firn, "firn_statements_total", team="everyone") == 3
    assert metric(firn, "firn_rules_total", rule="qualify_dedup", action="rewritten") == 1
    assert metric(firn, "firn_declines_total", rule="prune_projections") >= 1
    assert metric(firn, "firn_fallbacks_total", team="everyone") == 1
    assert metric(firn, "firn_added_latency_seconds_count") == 3


def test_explain(tmp_path):
    looker = "team: looker\npriority: 2\nmatch: {roles: BI, applications: Looker*}"
    folder = folder_of(tmp_path / "p", a=ENFORCE, b=looker, c="team: bi\npriority: 1\nmatch: {roles: BI}")
    text = run_firn("policy", "explain", folder, "--user", "ann", "--role", "bi", "--tool", "Tableau").stdout
    assert text.startswith("team bi, from ")
    assert "priority 2: does not match on 'applications'" in text and "default: outranked" in text
    assert "it depends on 'roles'" in run_firn("policy", "explain", folder, "--user", "ann").stdout


def test_explain_shows_where_a_login_goes(tmp_path):
    section = "{mode: route, default: xsmall, sizes: {xsmall: S, large: L}}"
    folder = folder_of(tmp_path / "p", a=f"team: a\nwarehouse: {section}")
    assert "S in place of L" in run_firn("policy", "explain", folder, "--warehouse", "l").stdout


def word_lists(schema, wrap=lambda value: value):
    """For each closed set of words in the schema: a policy with a wrong word there, and the right words."""
    if "$ref" in schema:
        schema = SCHEMA["definitions"][schema["$ref"].rpartition("/")[2]]
    if words := schema.get("enum"):
        yield wrap("wrong"), set(words) - {False}  # Some editors read a bare off as false.
    if properties := schema.get("properties"):
        yield wrap({"wrong": 1}), set(properties)
        for key, inner in properties.items():
            yield from word_lists(inner, lambda value, key=key: wrap({key: value}))
    if "items" in schema:
        yield from word_lists(schema["items"], lambda value: wrap([value]))
    for choice in schema.get("anyOf", []):
        yield from word_lists(choice, wrap)


def test_the_schema_has_the_loaders_words(tmp_path):
    cases = list(word_lists(SCHEMA))
    folder = folder_of(tmp_path / "p", **{f"case{n}": json.dumps(case[0]) for n, case in enumerate(cases)})
    errors = run_firn("policy", "check", folder, check=False).stderr
    assert len(cases) > 25
    for number, (policy, words) in enumerate(cases):
        expected = re.search(rf"case{number}\.yaml:1: unknown \w+ 'wrong'.* one of (.*)", errors)
        assert expected and set(expected[1].split(", ")) == words, policy


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        *((file.read_text(), True) for file in sorted(ROOT.glob("*policies/*.yaml"))),
        ("team: a\nmode: off\nrollout: 0.5\nrules: [qualify_dedup]\nexcept: {tables: t}", True),
        ("mode: enforce", False),
        ("team: a\nrollout: 10", False),
        ("team: a\nrollout: 110%", False),
        ("team: a\nexcept: [{}]", False),
        ("team: a\nexcept: [{shapes: abc}]", False),
        ("team: a\nmatch: {roles: []}", False),
        ("team: a\nshadow: {credits_per_day: -1}", False),
        ("team: a\nwarehouse: {hints: [{tables: t}]}", False),
        ("team: a\nwarehouse: {sizes: {small: 'a; b'}}", False),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_the_schema_and_the_loader_agree(tmp_path, text, valid):
    assert jsonschema.Draft7Validator(SCHEMA).is_valid(yaml.safe_load(text)) == valid
    assert (
        run_firn("policy", "check", folder_of(tmp_path / "p", a=text), check=False).returncode == 0
    ) == valid


@pytest.mark.parametrize("match", ["{query_tags: x}", "{warehouses: W}", "{users: '*', applications: x}"])
@pytest.mark.parametrize("section", ["warehouse: {mode: route}", "shadow: {sample: 1%}"])
def test_a_clients_claim_cannot_reach_warehouses_or_budget(tmp_path, match, section):
    folder = folder_of(tmp_path / "p", a=f"team: a\nmatch: {match}\n{section}")
    assert "needs a match on users or roles" in run_firn("policy", "check", folder, check=False).stderr


def test_an_exception_matches_the_whole_id_of_a_dbt_test_which_the_log_shortens(start_firn, log_in):
    firn = start_firn({"all": "team: all\nmode: enforce\nexcept: {sources: ['test.shop.*_orders_*']}"})
    node = "test.shop.dbt_utils_expression_is_true_orders_amount_42.0c1"
    line = line_of(firn, log_in(firn).query(f'{QUERY} /* {{"app": "dbt", "node_id": "{node}"}} */'))
    assert (line["reason"], line["source"]) == ("excepted", "test.shop.dbt_utils_expression_is.0c1")
