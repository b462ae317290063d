from tests.bench.proxy.soak import soak


def test_a_short_soak_accounts_for_every_request():
    problems, _ = soak(3000)
    assert not problems
