"""What load balancers, container engines and monitoring ask of a running firn."""

import signal
import socket

from cryptography import x509

from tests.harness import connect, make_certificates, run_firn, wait_for


def health(address):
    done = run_firn("health", "--admin", address, check=False)
    return done.returncode, done.stdout.strip()


def level(firn, series):
    lines = [line.rpartition(" ") for line in firn.admin("/metrics").splitlines()]
    return next((float(value) for name, _, value in lines if name == series), None)


def test_health_needs_no_token_and_takes_the_address_that_serve_listens_on(start_firn, tmp_path):
    (tmp_path / "token").write_text("secret")
    firn = start_firn(flags={"--admin-token-file": tmp_path / "token"})
    assert health(firn.admin_port) == health(f"0.0.0.0:{firn.admin_port}") == (0, "ok")

    firn.stop()
    status, said = health(firn.admin_port)
    assert (status, said.startswith("no answer from 127.0.0.1:")) == (1, True)


def test_health_gives_up_on_a_port_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert health(silent.getsockname()[1])[0] == 1


def test_new_clients_are_served_while_the_balancer_learns_of_a_drain(start_firn):
    firn = start_firn(flags={"--drain-delay": 600})
    firn.signal(signal.SIGTERM)
    wait_for(lambda: health(firn.admin_port) == (1, "draining"), "the drain")
    with connect(firn) as connection:
        assert connection.cursor().execute("select 1").fetchall() == [(1,)]
    firn.kill()


def test_the_drain_follows_its_delay(start_firn):
    assert start_firn(flags={"--drain-delay": 0.1}).stop() == 0


def test_metrics_tell_of_the_certificate_in_force(start_firn, tmp_path):
    def expiry():
        return x509.load_pem_x509_certificate(files.cert.read_bytes()).not_valid_after_utc.timestamp()

    files = make_certificates(tmp_path / "tls")
    firn = start_firn(certificates=files)
    first = expiry()
    files.cert.write_text("not a certificate")
    firn.signal(signal.SIGHUP)
    wait_for(lambda: level(firn, 'firn_reload_broken{what="certificate"}') == 1, "the failed reload")
    assert level(firn, "firn_certificate_expiry_timestamp_seconds") == first

    run_firn("certs", "--out", tmp_path / "tls", "--host", "localhost", "--days", 3, "--force")
    firn.signal(signal.SIGHUP)
    wait_for(lambda: level(firn, 'firn_reload_broken{what="certificate"}') == 0, "the reload")
    assert level(firn, "firn_certificate_expiry_timestamp_seconds") == expiry() < first


def test_a_second_proxy_on_one_sqlite_ledger_says_so_unless_the_first_is_draining(start_firn):
    first = start_firn(flags={"--drain-delay": 600})

    def output_of_another():
        other = start_firn(flags={"--state": first.state})
        assert other.stop() == 0
        return other.output()

    assert "ledger_in_use" in output_of_another()
    first.signal(signal.SIGTERM)
    wait_for(lambda: health(first.admin_port) == (1, "draining"), "the drain")
    assert "ledger_in_use" not in output_of_another() + first.output()
    first.kill()


def test_a_second_proxy_claims_the_ledger_once_the_first_has_gone(start_firn):
    first = start_firn()
    second = start_firn(flags={"--state": first.state})
    wait_for(lambda: level(second, "firn_ledger_in_use") == 1)
    first.kill()
    wait_for(lambda: level(second, "firn_ledger_in_use") == 0)
    third = start_firn(flags={"--state": first.state})
    wait_for(lambda: "ledger_in_use" in third.output())
