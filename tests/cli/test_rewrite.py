"""`firn rewrite` as a command: files, folders, diffs, explanations and JSON lines."""

import json
import subprocess

import pytest

from tests.rules.oracle import FIRN

BEFORE = "select a\nfrom (\n  select a,\n    b\n  from t\n)"
AFTER = "select a\nfrom (\n  select a\n  from t\n)"


def firn(*arguments, stdin=b"", cwd=None):
    done = subprocess.run([FIRN, "rewrite", *arguments], input=stdin, capture_output=True, cwd=cwd)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def models(tmp_path):
    (tmp_path / "models/staging").mkdir(parents=True)
    (tmp_path / "models/staging/wide.SQL").write_text(BEFORE)
    (tmp_path / "models/tight.sql").write_text(AFTER)
    (tmp_path / "models/template.sql").write_text("select a from (select a, b from {{ ref('t') }})")
    (tmp_path / "models/notes.txt").write_text(BEFORE)
    return tmp_path / "models"


def test_prints_the_new_text_or_the_old_one_exactly():
    assert firn(stdin=BEFORE.encode()) == (0, AFTER, "")
    assert firn("-", stdin=b"show tables\r\n") == (0, "show tables\r\n", "")
    assert firn(stdin=b"select (") == (
        0,
        "select (",
        "firn: left stdin as it is: line 1, column 8: a bracket is never closed\n",
    )


def test_explain_says_what_where_and_why():
    sql = "with d as (select distinct a, b from t),\n  u as (select 1)\nselect a from d -- end"
    rules = "prune_projections,inline_ctes,qualify_dedup,remove_unused_joins,split_null_partitions"
    _, output, _ = firn("--explain", "--rules", rules, stdin=sql.encode())

    assert output.splitlines()[:-1] == [
        "with d as (select distinct a, b from t)",
        "select a from d -- end",
        "-- stdin: rewritten by inline_ctes",
        "--   line 1, column 6: inline_ctes declined: "
        "the CTE does more than pick columns and rows from one table",
        "--   line 1, column 12: prune_projections declined: DISTINCT compares every column",
        "--   line 2, column 3: inline_ctes applied: dropped the CTE, which nothing reads",
        "--   nothing to do for: qualify_dedup, remove_unused_joins, split_null_partitions",
    ]


@pytest.mark.parametrize("ending", ["", "\n"])
def test_the_diff_is_one_that_git_can_apply(tmp_path, ending):
    filler = ";\n" + "select 1;\n" * 9
    (tmp_path / "q.sql").write_text(BEFORE + filler + BEFORE + ending)
    _, diff, _ = firn("--diff", "q.sql", cwd=tmp_path)
    subprocess.run(["git", "apply", "-p0"], input=diff, text=True, cwd=tmp_path, check=True)

    assert diff.count("\n@@ ") == 2
    assert (tmp_path / "q.sql").read_text() == AFTER + filler + AFTER + ending


def test_check_changes_nothing_and_write_then_satisfies_it(models):
    wide = models / "staging/wide.SQL"
    wide.chmod(0o640)
    status, output, errors = firn("--check", models)
    assert (status, output, wide.read_text()) == (1, f"would rewrite {wide}: prune_projections\n", BEFORE)
    assert "Jinja" in errors
    assert "3 files: 1 to rewrite, 1 not understood" in errors

    assert firn("--write", models)[0] == 0
    assert (wide.read_text(), wide.stat().st_mode & 0o777) == (AFTER, 0o640)
    assert (models / "notes.txt").read_text() == BEFORE
    assert firn("--check", models)[0] == 0


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ('b -- depends_on: {{ ref("x") }}\n', "Jinja"),
        ("'{{ var(\"d\") }}' as b", "Jinja"),
        ("b /* {% if x %} */", "Jinja"),
        ("b /* firn:off */", "firn:off"),
    ],
)
def test_write_and_check_leave_templates_and_files_that_opt_out(tmp_path, part, cause):
    sql = f"select a from (select a, {part} from t)"
    (file := tmp_path / "model.sql").write_text(sql)
    for flag in ("--check", "--diff", "--write"):
        status, output, errors = firn(flag, file)
        assert (status, output, cause in errors, file.read_text()) == (0, "", True, sql)


@pytest.mark.parametrize(
    ("start", "source", "warns"),
    [
        ("insert into z", "changes", True),
        ("select count(*) from changes; insert into z", "changes", True),
        ("create table z as", "table(f())", True),
        ("insert into z", "plain", False),
        ("select 1;", "changes", False),
        ("create view z as", "changes", False),
    ],
)
def test_a_write_that_may_stop_consuming_a_stream_gets_a_warning(tmp_path, start, source, warns):
    header = "table_catalog,table_schema,table_name,column_name,table_type"
    (catalog := tmp_path / "columns.csv").write_text(f"{header}\nD,S,PLAIN,A,BASE TABLE\n")
    (file := tmp_path / "load.sql").write_text(f"{start} with s as (select * from {source}) select id from t")
    status, output, errors = firn(file, "--catalog", catalog, "--database", "d", "--schema", "s")
    assert (status, "with s" in output, "may read a stream" in errors) == (0, False, warns)


def test_json_in_a_literal_is_no_template(tmp_path):
    (file := tmp_path / "model.sql").write_text("""select a from (select a, '{"b":{"c":1}}' as b from t)""")
    assert firn("--check", file)[0] == 1


def test_a_schema_that_the_catalog_lacks_is_named(tmp_path):
    catalog = tmp_path / "columns.csv"
    catalog.write_text("TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME,COLUMN_NAME,DATA_TYPE\nD,S,T,A,NUMBER\n")
    assert firn("--catalog", catalog, "--database", "d", "--schema", "s", stdin=b"select 1")[2] == ""
    assert "no table in E.S" in firn("--catalog", catalog, "--database", "e", "--schema", "s")[2]


def test_write_follows_a_link_and_goes_on_past_a_missing_file(models):
    link = models / "link.sql"
    link.symlink_to(models / "notes.txt")
    status, _, errors = firn("--write", models / "missing.sql", link)

    assert (status, link.is_symlink(), link.read_text()) == (2, True, AFTER)
    assert "missing.sql: No such file" in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rules", "prune"], "unknown rule 'prune'; choose from: inline_ctes,"),
        (["--set", "single_use"], "--set takes RULE.OPTION=VALUE"),
        (["--set", "inline_ctes.single_use=1"], "choose from: true, false"),
        (["--catalog", "/dev/null"], "/dev/null: no header row"),
        (["--write"], "--write needs files"),
        (["--jsonl", "--diff"], "cannot be combined"),
    ],
)
def test_bad_flags_name_the_cause(arguments, message):
    status, output, errors = firn(*arguments)
    assert (status, output) == (2, "")
    assert message in errors


def test_jsonl_answers_every_line_in_order():
    lines = [
        b"\xef\xbb\xbf" + json.dumps({"sql": BEFORE, "id": {"n": [1]}}).encode() + b"\r",
        b"",
        json.dumps({"id": 2, "sql": 'select "é\\" from t'}).encode(),
        json.dumps({"id": "3", "sql": "select '\udcff'"}).encode(),
        b'{"id": 4, "sql": "select \xff"}',
        json.dumps({"id": 5, "sql": "select \0"}).encode(),
        b'{"id": 6}',
        b'{"id": 7, "sql": 1}',
        b"not json",
        json.dumps({"id": 9, "sql": "commit"}).encode(),
    ]
    status, output, _ = firn("--jsonl", stdin=b"\n".join(lines))
    answers = [json.loads(line) for line in output.splitlines()]

    assert status == 0
    assert [(answer["id"], answer["status"], answer["sql"]) for answer in answers] == [
        ({"n": [1]}, "rewritten", AFTER),
        (2, "unchanged", 'select "é\\" from t'),
        ("3", "unparsed", "select '\udcff'"),
        (4, "unparsed", None),
        (5, "unparsed", "select \0"),
        (6, "unparsed", None),
        (7, "unparsed", None),
        (None, "unparsed", None),
        (9, "unsupported", "commit"),
    ]
    fields = [
        "id",
        "status",
        "sql",
        "rules",
        "reason",
        "fingerprint_before",
        "fingerprint_after",
        "shape",
        "micros",
    ]
    assert all(list(answer) == fields for answer in answers)


def test_jsonl_answers_a_line_before_the_next_arrives():
    with subprocess.Popen(
        [FIRN, "rewrite", "--jsonl"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write(b'{"id": 1, "sql": "select 1"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["status"] == "unchanged"
