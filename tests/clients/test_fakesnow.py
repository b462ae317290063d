"""A second opinion: the Python connector and firn in front of an emulator that this project did not write."""

import json
import socket
import subprocess
from types import SimpleNamespace

import pytest

from tests.clients.programs import HERE, ROOT, installed
from tests.harness import connect, shop

QUERIES = {
    "qualify_dedup": shop.LATEST_ORDERS,
    "prune_projections": """
        select status, sum(amount) as total
        from (select status, amount, upper(note) as loud from orders) group by status order by status""",
    "inline_ctes": """
        with paid as (select id, customer_id from orders where status = 'paid')
        select c.name, p.id from customers c left join paid p on p.customer_id = c.id order by 1, 2""",
    "remove_unused_joins": """
        select c.name from customers c
        left join (select customer_id, sum(amount) as total from orders group by customer_id) t
            on t.customer_id = c.id
        order by 1""",
    "split_null_partitions": """
        select id, iff(customer_id is null, amount, sum(amount) over (partition by customer_id)) as total
        from orders order by id""",
}


@pytest.fixture
def fakesnow(certificates, tmp_path):
    python = installed(ROOT / ".venv-fakesnow/bin/python", "test")
    record = tmp_path / "received.jsonl"
    with socket.create_server(("127.0.0.1", 0)) as listener, record.open("w") as output:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        command = [python, HERE / "fakesnow/serve.py", str(descriptor), certificates.cert, certificates.key]
        server = subprocess.Popen(command, stdout=output, pass_fds=[descriptor])
    with server:
        yield SimpleNamespace(
            host="localhost",
            port=port,
            url=f"https://localhost:{port}",
            ca_file=certificates.ca,
            received=lambda: [json.loads(line) for line in record.read_text().splitlines()],
        )
        server.kill()


def test_every_rule_keeps_the_rows_on_fakesnow(fakesnow, start_firn, tmp_path):
    catalog = tmp_path / "catalog.csv"
    with connect(fakesnow) as direct:
        direct.execute_string(shop.TABLES + "use schema public", remove_comments=True)
        shop.export_catalog(direct, catalog)
        expected = {rule: direct.cursor().execute(sql).fetchall() for rule, sql in QUERIES.items()}

    firn = start_firn(upstream=fakesnow, flags={"--catalog": catalog})
    with connect(firn) as proxied:
        for rule, sql in QUERIES.items():
            before = len(fakesnow.received())
            cursor = proxied.cursor().execute(sql)
            assert cursor.fetchall() == expected[rule] != []
            line = firn.statement(cursor.sfqid)
            assert (line["action"], rule in line["rules"]) == ("rewritten", True)
            assert fakesnow.received()[before] != sql.strip()
