"""The generator's tables. They share column names, and their rows have NULLs, ties and duplicates."""

import random

TABLES = {
    "t1": ["id", "k", "v", "a", "s"],
    "t2": ["id", "k", "b", "rn", "code"],
    "t3": ["k", "v", "x", "s"],
    "t4": ["id", "a", "b", "c", "y"],
}
ROWS = 7

# A name decides its column's type everywhere, so the generator needs no type inference.
TEXT_NAMES = ["s", "code"]
NUMBER_NAMES = ["id", "k", "v", "a", "b", "c", "x", "y", "rn", "n", "m", "total", "z"]


def is_text(name: str) -> bool:
    return name in TEXT_NAMES


def setup_sql(seed: int) -> str:
    rng = random.Random(seed)
    statements = ["CREATE MACRO iff(test, yes, no) AS CASE WHEN test THEN yes ELSE no END"]
    for table, names in TABLES.items():
        # '1' and '01' differ as text and are equal as numbers.
        pools = [
            ["'1'", "'01'", "'2'", "NULL"] if is_text(n) else ["0", "1", "1", "2", "3", "NULL"] for n in names
        ]
        rows = [[rng.choice(pool) for pool in pools] for _ in range(ROWS - 1)]
        rows[0][1] = rows[1][1] = "NULL"
        rows.append(rows[-1])
        columns = ", ".join(f"{name} {'VARCHAR' if is_text(name) else 'INTEGER'}" for name in names)
        statements.append(f"CREATE TABLE {table} ({columns})")
        statements.append(f"INSERT INTO {table} VALUES " + ", ".join(f"({', '.join(row)})" for row in rows))
    return ";\n".join(statements)


def catalog_csv() -> str:
    lines = ["TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME,COLUMN_NAME,DATA_TYPE,COLLATION_NAME"]
    for table, names in TABLES.items():
        lines += [
            f"DEMO,PUBLIC,{table.upper()},{n.upper()},{'TEXT' if is_text(n) else 'NUMBER'}," for n in names
        ]
    return "\n".join(lines) + "\n"
