"""The SQL API v2, straight at the stand-in and through firn."""

from tests.clients.scenario import ALL_ORDERS, LATEST_IDS, NO_SUCH_COLUMN, WITH_BINDS
from tests.harness import RawClient, shop, wait_for

CONTEXT = {"database": "DEMO", "schema": "PUBLIC", "role": "BI"}
VARYING = ("statementHandle", "statementHandles", "statementStatusUrl", "requestId", "createdOn")


def complete(client, statement, target="", **fields):
    """Submits and polls. Returns the status, the reply without its ids, and the rows of all partitions."""
    reply = client.sql_api("POST", target, {"statement": statement} | CONTEXT | fields)
    if reply.status == 202:
        handle = reply.json["statementHandle"]
        reply = wait_for(lambda: (r := client.sql_api("GET", f"/{handle}")).status != 202 and r)
    rows = reply.json.get("data", [])
    for partition in range(1, len(reply.json.get("resultSetMetaData", {}).get("partitionInfo", []))):
        rows += client.sql_api("GET", f"/{reply.json['statementHandle']}?partition={partition}").json["data"]
    return reply.status, {key: value for key, value in reply.json.items() if key not in VARYING}, rows


def run_scenario(endpoint):
    binds = {"1": {"type": "TEXT", "value": "paid"}, "2": {"type": "FIXED", "value": "1"}}
    with RawClient(endpoint) as client:
        return {
            "plain": complete(client, shop.LATEST_ORDERS),
            "binds": complete(client, WITH_BINDS, bindings=binds),
            "partitions": complete(client, ALL_ORDERS),
            "async": complete(client, shop.LATEST_ORDERS + " -- async", "?async=true"),
            "polled": complete(client, shop.LATEST_ORDERS + " -- polled"),
            "fallback": complete(client, shop.LATEST_ORDERS.replace("by id", "by 1") + " -- polled fragile"),
            "error": complete(client, NO_SUCH_COLUMN),
            "multiple": complete(client, "select 1; select 2", parameters={"multi_statement_count": "2"}),
        }


def test_the_sql_api_sees_no_difference(warehouse, firn):
    warehouse.settings.chunk_rows = 5
    warehouse.faults.answer_on_poll("polled")
    warehouse.faults.refuse_to_compile("qualify.*fragile")
    direct = run_scenario(warehouse)
    originals = {query.sql for query in warehouse.queries}
    warehouse.clear_record()

    assert run_scenario(firn) == direct
    assert [row[0] for row in direct["plain"][2]] == LATEST_IDS
    assert len(direct["partitions"][2]) == 8
    assert [name for name, (status, _, _) in direct.items() if status != 200] == ["error"]
    for rewritten in ("-- polled$", "chosen", "select id, note"):
        [ran] = warehouse.executed(rewritten)
        assert ran.sql not in originals
    assert warehouse.received("qualify.*fragile")
    assert warehouse.received("nope.*qualify")
    # An async rewrite must be compiled first, and this API has no way to ask for that.
    assert [query.sql in originals for query in warehouse.received("-- async")] == [True]
