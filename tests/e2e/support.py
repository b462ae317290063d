"""Statements and small probes that the proxy's tests share."""

import contextlib
import json
import sqlite3
import urllib.request
import uuid

from tests.harness import RawClient, shop, wait_for
from tests.warehouse.messages import Response

QUERY = shop.LATEST_ORDERS
QUERY_IDS = [4, 5, 7, 8]
# Only a rewrite of QUERY holds this word.
REWRITTEN = r"\bqualify\b"
# Its join can be dropped only if D's key is a number.
TOTAL = "select sum(f.v) s from f left join (select k from d group by k) x on f.k = x.k"
STORE_TOTAL = f"insert into demo.public.sums {TOTAL}"
SUBMIT = "/queries/v1/query-request"


def new_id():
    return str(uuid.uuid4())


def new_table(warehouse):
    """An empty table that takes QUERY's rows."""
    name = f"latest_{uuid.uuid4().hex[:8]}"
    warehouse.run(f"create table {name} (id int, customer_id int, amount number(10, 2))")
    return name


def retry(client, sql, request_id, **fields):
    """As a driver marks it, so that a firn which lacks the first attempt asks its ledger."""
    return client.request("POST", f"{SUBMIT}?requestId={request_id}&retryCount=1", {"sqlText": sql} | fields)


def ids_in(reply):
    assert reply.json["success"], reply.json
    return [int(row[0]) for row in reply.json["data"]["rowset"]]


def line_of(firn, reply):
    return firn.statement(reply.json["data"]["queryId"])


def treatment(firn, reply):
    line = line_of(firn, reply)
    return line["action"], line["reason"]


def poll_to_end(client, reply):
    while reply.json["code"] in ("333333", "333334"):
        reply = client.request("GET", reply.json["data"]["getResultUrl"])
    return reply


def post(firn, path, **headers):
    request = urllib.request.Request(f"http://127.0.0.1:{firn.admin_port}{path}", b"", headers)
    with urllib.request.urlopen(request, timeout=60) as reply:
        return reply.status


def metric(firn, name, **labels):
    """The sum of the series of this name that have these labels."""
    wanted = [f'{label}="{value}"' for label, value in labels.items()]
    samples = [line.rsplit(" ", 1) for line in firn.admin("/metrics").splitlines() if line[0] != "#"]
    return sum(
        float(value)
        for series, value in samples
        if name in (series, series.partition("{")[0]) and all(label in series for label in wanted)
    )


def events(firn, name):
    lines = [json.loads(line) for line in firn.output().split("\n")[:-1] if line.startswith("{")]
    return [line for line in lines if line.get("event") == name]


def ledger(firn, sql, *values):
    with contextlib.closing(sqlite3.connect(firn.state / "ledger.sqlite", timeout=60)) as database, database:
        return database.execute(sql, values).fetchall()


@contextlib.contextmanager
def locked_ledger(firn):
    with contextlib.closing(sqlite3.connect(firn.state / "ledger.sqlite", timeout=60)) as database:
        database.execute("begin exclusive")
        yield


def stored_decisions(firn):
    both = "select d.record, t.record from decisions d join treatments t on t.id = d.treatment"
    return "\n".join("".join(records) for records in ledger(firn, both))


def wait_for_ledger(firn, text):
    """Waits until a decision that holds `text` has been written. Other threads' may come later."""
    wait_for(lambda: text in stored_decisions(firn), "the ledger")


def read_to_end(connection):
    received = b""
    with contextlib.suppress(ConnectionError):
        while piece := connection.recv(65536):
            received += piece
    return received


def wait_until_idle(warehouse):
    wait_for(lambda: all(query.done.is_set() for query in warehouse.queries))


def during_compile_check(warehouse, sql, act):
    """Calls `act` once the next write that matches `sql` has been compiled, before firn learns of it."""

    def act_before_replying(request, answer):
        response = answer(request)
        act()
        return response

    warehouse.faults.intercept(act_before_replying, sql=sql)


def fail_after_compile_check(warehouse, status):
    """The next INSERT passes its check, and then gets `status` without running."""

    def pass_only_the_check(request, answer):
        return answer(request) if request.json.get("describeOnly") else Response(status)

    warehouse.faults.intercept(pass_only_the_check, times=2, sql="insert")


def in_same_session(firn, client):
    other = RawClient(firn)
    other.token = client.token
    return other


def delay_on_the_network(warehouse, sql, start):
    """`start` sends a request that matches `sql`, and returns its future. Returns a call that delivers it."""
    gate = warehouse.faults.hold_on_the_network(sql)
    reply = start()
    gate.wait_until_reached()

    def deliver():
        gate.release()
        return reply.result()

    return deliver
