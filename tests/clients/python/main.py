"""Runs the steps of scenario.py with Snowflake's Python connector, of whichever version is installed."""

import json
import sys
from typing import Any

import snowflake.connector


def connect(settings: dict[str, Any], **credentials: str) -> Any:
    keys = ("host", "port", "account", "user", "database", "schema", "session_parameters")
    options = {key: settings[key] for key in keys} | settings["options"] | credentials
    return snowflake.connector.connect(paramstyle="qmark", **options)


def run(cursor: Any, step: dict[str, Any], await_cancellable: str) -> list[Any]:
    match step["kind"]:
        case "batch":
            cursor.executemany(step["sql"], step["binds"])
            return [[cursor.rowcount]]
        case "multiple":
            cursor.execute(step["sql"], num_statements=2)
            return [*cursor.fetchall(), *cursor.nextset().fetchall()]
        case "async" | "cancel":
            cursor.execute_async(step["sql"])
            if step["kind"] == "cancel":
                cursor.connection.cursor().execute(await_cancellable)
                cursor.abort_query(cursor.sfqid)
                cursor.query_result(cursor.sfqid)
            cursor.get_results_from_sfqid(cursor.sfqid)
        case _:
            cursor.execute(step["sql"], step["binds"] or None)
    return list(cursor.fetchall())


def main() -> None:
    scenario = json.load(sys.stdin)
    settings = scenario["connection"]
    connection = connect(settings, password=settings["password"])
    outcomes: list[dict[str, Any]] = []
    for step in scenario["steps"]:
        if step["kind"] == "login":
            connection.close()
            key_file = settings["private_key_file"]
            connection = connect(settings, authenticator="SNOWFLAKE_JWT", private_key_file=key_file)
            outcomes.append({"rows": []})
            continue
        try:
            rows = run(connection.cursor(), step, scenario["await_cancellable"])
            outcomes.append({"rows": [[None if v is None else str(v) for v in row] for row in rows]})
        except snowflake.connector.Error as error:
            outcomes.append({"error": str(error)})
    connection.close()
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main()
