from tests.rules.generator import compare
from tests.rules.oracle import RULES

QUERIES = 1400


def test_generated_queries_keep_their_rows():
    tally = compare.run(QUERIES)

    assert tally.differences == []
    assert tally.counts["unparsed"] == 0
    # The run must be able to find something.
    assert tally.counts["rewritten"] >= QUERIES / 2
    assert tally.counts["rewritten, with rows"] >= QUERIES / 3
    assert all(tally.counts[rule] >= 20 for rule in RULES), tally.counts
