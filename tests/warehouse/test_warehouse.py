"""The stand-in itself, through the real connector: every other end-to-end test relies on it."""

import http.client
import ssl
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from snowflake.connector import DatabaseError, ProgrammingError

from tests.harness import RawClient, connect, shop, wait_for


@pytest.fixture
def cursor(warehouse):
    with connect(warehouse, paramstyle="qmark") as connection:
        yield connection.cursor()


@pytest.fixture
def raw(warehouse):
    with RawClient(warehouse) as client:
        client.login()
        yield client


def test_the_driver_probes_nothing_and_sends_no_telemetry(warehouse):
    with connect(warehouse) as connection:
        connection.cursor().execute("select 1")
    login = warehouse.requests_to("login-request")[0].json["data"]
    assert login["CLIENT_ENVIRONMENT"]["PLATFORM"] == ["disabled"]
    assert login["CLIENT_ENVIRONMENT"]["OCSP_MODE"] == "DISABLE_OCSP_CHECKS"
    assert login["SESSION_PARAMETERS"]["CLIENT_TELEMETRY_ENABLED"] is False
    assert not warehouse.requests_to("telemetry")


def test_logins_are_checked(warehouse):
    accepted = [
        {},
        {"private_key": shop.private_key()},
        {"authenticator": "oauth", "token": shop.token_of("ANALYST")},
        {"authenticator": "PROGRAMMATIC_ACCESS_TOKEN", "token": shop.token_of("ANALYST")},
    ]
    for options in accepted:
        with connect(warehouse, **options) as connection:
            assert connection.cursor().execute("select current_user()").fetchall() == [("ANALYST",)]
    refused = [
        ({"password": "wrong"}, "Incorrect username or password"),
        ({"private_key": rsa.generate_private_key(65537, 2048)}, "JWT token is invalid"),
        ({"authenticator": "oauth", "token": "wrong"}, "Invalid OAuth"),
        ({"role": "TRANSFORM"}, "not granted"),
    ]
    for options, message in refused:
        with pytest.raises(DatabaseError, match=message):
            connect(warehouse, **options)


def test_an_expired_token_is_renewed(warehouse, cursor):
    warehouse.tokens.expire_all()
    assert cursor.execute("select 1").fetchall() == [(1,)]
    assert len(warehouse.requests_to("token-request")) == 1
    assert len({request.connection for request in warehouse.requests}) == 1


@pytest.mark.parametrize("encoding", ["ARROW", "JSON"])
def test_types_and_chunks(warehouse, cursor, encoding):
    cursor.execute(f"alter session set python_connector_query_result_format = '{encoding}'")
    cursor.execute(
        """select 1 + 1, 1.50 as "Price", 0.5::float f, 'é' s, true b,
           '2026-01-02'::date d, '03:04:05'::time t,
           '2026-01-02 03:04:05.678'::timestamp_ntz n, '2026-01-02 03:04:05Z'::timestamp_ltz l, null z"""
    )
    assert [column.name for column in cursor.description][:3] == ["1 + 1", "Price", "F"]
    moment = datetime(2026, 1, 2, 3, 4, 5)
    times = (date(2026, 1, 2), time(3, 4, 5), moment.replace(microsecond=678000), moment.replace(tzinfo=UTC))
    assert cursor.fetchall() == [(2, Decimal("1.50"), 0.5, "é", True, *times, None)]
    assert cursor._query_result_format == encoding.lower()

    warehouse.settings.chunk_rows = 3
    assert cursor.execute("select id from orders order by id").fetchall() == [(n,) for n in range(1, 9)]
    assert len(warehouse.requests_to("/chunks/")) == 2
    assert cursor.execute("select id from orders where id < 0").fetchall() == []


def test_use_changes_the_context(cursor):
    with pytest.raises(ProgrammingError, match="002043"):
        cursor.execute("use warehouse finance_wh")
    for statement in ("use role finance", "use warehouse finance_wh", "use schema archive"):
        cursor.execute(statement)
    connection = cursor.connection
    assert (connection.role, connection.warehouse, connection.schema) == ("FINANCE", "FINANCE_WH", "ARCHIVE")
    context = cursor.execute("select current_role(), current_warehouse(), count(*) from orders").fetchall()
    assert context == [("FINANCE", "FINANCE_WH", 2)]
    cursor.execute("create schema scratch")
    assert connection.schema == "SCRATCH"


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("select id,\n  nope from orders", r"000904 .* line 2 at position 2\ninvalid identifier 'NOPE'"),
        ("select o.nope from orders o", r"000904 .* line 1 at position 7"),
        ("select 1 from orders where ) x", r"(?s)001003 .* line 1 at position \d+ unexpected"),
        ("select * from nowhere", r"(?s)002003 .*'NOWHERE' does not exist"),
        ("select 1 / (id - 1) from orders", "100051"),
        ("select 1; select 2", "000008"),
    ],
)
def test_errors(cursor, sql, message):
    with pytest.raises(ProgrammingError, match=message):
        cursor.execute(sql)


@pytest.mark.parametrize("stage_threshold", [0, 2])
def test_binds_and_array_binds(warehouse, cursor, stage_threshold):
    cursor.execute(f"alter session set client_stage_array_binding_threshold = {stage_threshold}")
    cursor.execute("create temporary table demo.public.bound (n int, s varchar)")
    rows = [(-1, "it's"), (2, None)]
    assert cursor.executemany("insert into bound values (?, ?)", rows).rowcount == 2
    assert bool(warehouse.executed("insert into bound")[0].bind_stage) == bool(stage_threshold)
    assert cursor.execute("select * from public.bound where n > ? limit ?", (-5, 9)).fetchall() == rows
    values = (date(1969, 1, 2), datetime(2026, 1, 2, 3, 4, 5), 0.5, True)
    assert cursor.execute("select :1, :2, :3, :4", values).fetchall() == [values]


def test_describe_compiles_and_runs_nothing(warehouse, cursor):
    assert [c.name for c in cursor.describe("select id, 1 / 0 as x from orders where id = ?")] == ["ID", "X"]
    cursor.describe("create table described as select id from orders")
    cursor.describe("delete from orders")
    for write in ("create view described", "create temporary view demo.public.described"):
        with pytest.raises(ProgrammingError, match="000904"):
            cursor.describe(f"{write} as select nope from orders")
    assert not warehouse.executed()
    assert cursor.execute("show objects like 'described'").fetchall() == []
    assert warehouse.run("select count(*) from orders") == [(8,)]


def test_outcomes_arrive_on_a_poll(warehouse, cursor):
    warehouse.faults.answer_on_poll(polls=2)
    warehouse.faults.refuse_to_compile("note")
    assert cursor.execute("select 7").fetchall() == [(7,)]
    with pytest.raises(ProgrammingError, match="line 1 at position 7"):
        cursor.execute("select note from orders")
    assert len(warehouse.requests_to("/result$")) == 4


def test_async_queries_and_monitoring(cursor, raw):
    cursor.execute_async("select id from orders order by id")
    query_id = cursor.sfqid
    cursor.get_results_from_sfqid(query_id)
    assert len(cursor.fetchall()) == 8
    figures = raw.request("GET", f"/monitoring/queries/{query_id}").json["data"]["queries"][0]
    assert (figures["status"], figures["warehouseExternalSize"]) == ("SUCCESS", "X-Small")
    assert (figures["stats"]["producedRows"], figures["stats"]["scanBytes"]) == (8, 8 * 8)


def test_cancel(warehouse, cursor, raw):
    gate = warehouse.faults.hold("select 'held'")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(cursor.execute, "select 'held'")
        gate.wait_until_reached()
        raw.request("POST", "/queries/v1/abort-request", {"requestId": warehouse.queries[-1].request_id})
        with pytest.raises(ProgrammingError, match="000604"):
            running.result()


def test_several_statements_and_earlier_results(cursor):
    cursor.execute("select 1; select 2 as two", num_statements=2)
    assert (cursor.fetchall(), cursor.nextset().fetchall()) == ([(1,)], [(2,)])
    assert cursor.execute("select two from table(result_scan(last_query_id()))").fetchall() == [(2,)]


def test_transactions(warehouse, cursor):
    cursor.execute("create table ledger_lines (n int)")
    for ending, expected in (("rollback", 0), ("commit", 1)):
        cursor.execute("begin")
        cursor.execute("insert into ledger_lines values (1)")
        assert warehouse.run("select count(*) from ledger_lines") == [(0,)]
        cursor.execute(ending)
        assert warehouse.run("select count(*) from ledger_lines") == [(expected,)]


def test_put_and_get(cursor, tmp_path):
    (tmp_path / "up.csv").write_text("1,2\n")
    (tmp_path / "down").mkdir()
    cursor.execute("create stage files")
    cursor.execute(f"put file://{tmp_path}/up.csv @files auto_compress=false")
    cursor.execute(f"get @files/up.csv file://{tmp_path}/down")
    assert (tmp_path / "down" / "up.csv").read_text() == "1,2\n"


@pytest.mark.parametrize(("deduplicate", "runs"), [(True, 1), (False, 2)])
def test_a_retry_after_a_reset(warehouse, raw, deduplicate, runs):
    warehouse.settings.deduplicate = deduplicate
    warehouse.faults.reset_mid_reply()
    with pytest.raises((OSError, http.client.HTTPException)):
        raw.query("select 'twice'", request_id=f"retry-{runs}")
    assert raw.query("select 'twice'", request_id=f"retry-{runs}").json["success"]
    assert len(warehouse.executed("twice")) == runs


def test_http_faults(warehouse, raw):
    warehouse.faults.status(503)
    warehouse.faults.redirect()
    warehouse.faults.huge_reply(1_000_000)
    warehouse.faults.huge_reply(1_000_000, chunked=False)
    assert [raw.query("select 1").status for _ in range(2)] == [503, 307]
    for reply in (raw.query("select 1"), raw.query("select 1")):
        assert (len(reply.body), reply.json["data"]["rowset"]) == (1_000_000, [["1"]])
    wait_for(warehouse.server.close_idle_connections)
    wait_for(lambda: warehouse.server.open_connections == 0)
    with pytest.raises(OSError):
        raw.query("select 1")

    warehouse.server.stop()
    with pytest.raises(ConnectionRefusedError):
        raw.query("select 1")
    warehouse.server.start()
    assert raw.request("POST", "/session/heartbeat").json["success"]


@pytest.mark.parametrize("kind", ["wrong_name", "untrusted", "expired"])
def test_wrong_certificates(warehouse, kind):
    warehouse.use_certificate(kind)
    with pytest.raises(ssl.SSLCertVerificationError):
        RawClient(warehouse).login()


def test_sql_api(warehouse, raw):
    warehouse.settings.chunk_rows = 5
    reply = raw.sql_api("POST", body={"statement": "select id from orders order by id", "database": "DEMO"})
    assert (reply.status, len(reply.json["data"])) == (200, 5)
    rest = raw.sql_api("GET", f"/{reply.json['statementHandle']}?partition=1")
    assert rest.json["data"] == [["6"], ["7"], ["8"]]
    assert raw.sql_api("POST", body={"statement": "select nope"}).status == 422
    assert raw.sql_api("POST", body={"statement": "select 1"}, user="NOBODY").status == 401


def test_a_long_statement_outlasts_the_hold_and_can_be_interrupted(warehouse, raw):
    warehouse.settings.hold_seconds = 0
    reply = raw.query("select sum(hash(i)) from range(1000000000000) t(i)").json
    assert reply["code"] == "333333"
    [query] = warehouse.queries
    wait_for(lambda: query.on_duckdb)
    assert raw.request("POST", f"/queries/{query.id}/abort-request").json["success"]
    wait_for(query.done.is_set)
    assert raw.request("GET", reply["data"]["getResultUrl"]).json["code"] == "000604"
    assert raw.query("select 1", asyncExec=True).json["code"] == "333334"


def test_an_async_compile_error_arrives_later(cursor):
    cursor.execute_async("select nope from orders")
    with pytest.raises(ProgrammingError, match="invalid identifier 'NOPE'"):
        cursor.get_results_from_sfqid(cursor.sfqid)
        cursor.fetchall()


def test_a_runtime_fault_spares_a_describe(warehouse, raw):
    warehouse.faults.fail_while_running("select 1")
    assert raw.query("select 1", describeOnly=True).json["success"]
    assert raw.query("select 1").json["code"] == "100051"


def test_a_reset_comes_before_or_after_the_work(warehouse, raw):
    warehouse.faults.reset_before_running()
    warehouse.faults.reset_after_running()
    for runs in (0, 1):
        with pytest.raises(OSError):
            raw.query("select 1")
        assert len(warehouse.executed()) == runs


def test_a_slow_statement_can_be_cancelled_through_the_sql_api(warehouse, raw):
    warehouse.faults.slow("select 1", seconds=3600)
    for statement in ("select 1", "select system$wait(3600)"):
        handle = raw.sql_api("POST", "?async=true", {"statement": statement}).json["statementHandle"]
        assert raw.sql_api("GET", f"/{handle}").status == 202
        raw.sql_api("POST", f"/{handle}/cancel")
        wait_for(warehouse.queries[-1].done.is_set)
        assert raw.sql_api("GET", f"/{handle}").json["code"] == "000604"
