"""The requests and replies of the load: a dashboard's query of about 2 KB, and what a driver gets for it."""

import json
from typing import Any

from tests.warehouse import replies

# In a query, a literal that the load can vary.
SERIAL = "0000000000"
TOKEN = "ver:3-hint:" + "t" * 320

QUERY = f"""-- Looker Query Context '{{"user_id":181,"history_slug":"9dcf35a","instance_slug":"a12c5b7"}}'
with order_lines as (
    select order_id, customer_id, product_id, warehouse_id, quantity, unit_price, discount, tax_amount,
           shipping_method, shipping_cost, gift_message, coupon_code, created_at, updated_at, status
    from analytics.sales.order_lines
    where status <> 'cancelled'
),
latest_customers as (
    select * from (
        select customer_id, segment, region, country, account_manager, lifetime_value, signup_date,
               row_number() over (partition by customer_id order by updated_at desc) as rn
        from analytics.crm.customer_history
    ) where rn = 1
),
product_returns as (
    select product_id, count(*) as returns, sum(refund_amount) as refunded
    from analytics.sales.returns
    group by product_id
)
select date_trunc('week', lines.created_at) as "orders.created_week",
       customers.region as "customers.region",
       customers.segment as "customers.segment",
       count(distinct lines.order_id) as "orders.count",
       sum(lines.quantity * lines.unit_price * (1 - lines.discount)) as "orders.net_revenue",
       avg(lines.shipping_cost) as "orders.average_shipping_cost",
       sum(case when lines.status = 'returned' then lines.quantity else 0 end) as "orders.returned_units"
from order_lines as lines
left join latest_customers as customers on customers.customer_id = lines.customer_id
left join product_returns as returned on returned.product_id = lines.product_id
where lines.created_at >= dateadd('day', -90, current_date())
  and customers.country in ('DE', 'FR', 'GB', 'NL', 'SE') and lines.order_id > 1{SERIAL}
group by 1, 2, 3
order by 1 desc
fetch next 500 rows only"""

_PARAMETERS = {
    "TIMESTAMP_OUTPUT_FORMAT": "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM",
    "TIMESTAMP_NTZ_OUTPUT_FORMAT": "YYYY-MM-DD HH24:MI:SS.FF3",
    "TIMESTAMP_LTZ_OUTPUT_FORMAT": "",
    "TIMESTAMP_TZ_OUTPUT_FORMAT": "",
    "TIME_OUTPUT_FORMAT": "HH24:MI:SS",
    "DATE_OUTPUT_FORMAT": "YYYY-MM-DD",
    "BINARY_OUTPUT_FORMAT": "HEX",
    "TIMEZONE": "America/Los_Angeles",
    "AUTOCOMMIT": True,
    "CLIENT_PREFETCH_THREADS": 4,
    "CLIENT_RESULT_CHUNK_SIZE": 160,
    "CLIENT_SESSION_KEEP_ALIVE": False,
    "CLIENT_TELEMETRY_ENABLED": False,
    "CLIENT_MEMORY_LIMIT": 1536,
    "CLIENT_TIMESTAMP_TYPE_MAPPING": "TIMESTAMP_LTZ",
    "CLIENT_STAGE_ARRAY_BINDING_THRESHOLD": 65280,
    "QUERY_CONTEXT_CACHE_SIZE": 5,
}
_CONTEXT = {"RoleName": "BI", "WarehouseName": "BI_WH", "DatabaseName": "ANALYTICS", "SchemaName": "PUBLIC"}


def _compact(message: Any) -> str:
    return json.dumps(message, separators=(",", ":"))


def request_body(sql: str = QUERY) -> bytes:
    fields = {"asyncExec": False, "sequenceId": 7, "querySubmissionTime": 1767225600000, "parameters": {}}
    return _compact({"sqlText": sql} | fields).encode()


def distinct_body(number: int) -> bytes:
    return request_body(QUERY.replace(SERIAL, str(number)))


def request_headers(reply: str) -> dict[str, str]:
    return {
        "Content-Type": "application/json",
        "Accept": "application/snowflake",
        "Accept-Encoding": "gzip",
        "User-Agent": "PythonConnector/4.8.1 (Linux-x86_64) CPython/3.11.2",
        "Authorization": f'Snowflake Token="{TOKEN}"',
        "X-Reply": reply,
    }


def login_reply(token: str = TOKEN) -> str:
    context = {name[0].lower() + name[1:]: value for name, value in _CONTEXT.items()}
    return _compact(replies.success({"token": token, "masterToken": "", "sessionInfo": context}))


def rows_reply(query_id: str, rows: int = 5) -> str:
    data = {
        "parameters": [{"name": name, "value": value} for name, value in _PARAMETERS.items()],
        "rowtype": [{"name": f"COLUMN_{number}", "type": "text", "nullable": True} for number in range(7)],
        "rowset": [["20454", "EMEA", "Retail", str(row), "183022.75", "11.4", "38"] for row in range(rows)],
        "total": rows,
        "returned": rows,
        "queryId": query_id,
        "statementTypeId": 4096,
        "queryResultFormat": "json",
    }
    return _compact(replies.success(data | {f"final{name}": value for name, value in _CONTEXT.items()}))


def running_reply(query_id: str) -> str:
    data = {"queryId": query_id, "getResultUrl": f"/queries/{query_id}/result"}
    return _compact(replies.success(data, replies.IN_PROGRESS))


def refused_reply(query_id: str) -> str:
    data = {"queryId": query_id, "sqlState": "42000"}
    return _compact({"data": data, "code": "001003", "message": "SQL compilation error", "success": False})
