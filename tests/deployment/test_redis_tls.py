"""A scheduler and a worker before a Redis with TLS."""

import pytest
import trustme

from tests.support.servers import Redis
from tests.support.waiting import eventually


@pytest.fixture
def start(kindsight, tmp_path):
    """Starts a part, with the query of its broker URL. `{ca}` is the file of Redis's CA."""
    ca, ca_file = trustme.CA(), tmp_path / "ca.pem"
    ca.cert_pem.write_to_path(ca_file)
    assert kindsight("migrate", data_dir=tmp_path).wait() == 0
    with Redis(ca.issue_cert("127.0.0.1")) as redis, redis.client() as client:

        def start(part, query, host="127.0.0.1", system_ca=False):
            env = {
                "KINDSIGHT_BROKER_URL": f"rediss://{host}:{redis.port}/0{query}".format(ca=ca_file),
                "KINDSIGHT_NO_CLUSTER": "true",
                "SSL_CERT_FILE": ca_file if system_ca else None,
            }
            return kindsight(part, env=env, data_dir=tmp_path)

        start.stored = client.keys
        yield start


@pytest.mark.parametrize(
    ("query", "host", "system_ca", "cause"),
    [
        ("", "127.0.0.1", False, "unable to get local issuer certificate"),
        ("", "localhost", True, "Hostname mismatch"),
        ("?ssl_ca_certs={ca}", "localhost", False, "Hostname mismatch"),
    ],
)
def test_untrusted_redis_gets_nothing_and_the_log_says_why(start, query, host, system_ca, cause):
    scheduler, worker = (start(part, query, host, system_ca) for part in ("scheduler", "worker"))
    eventually(lambda: f"The certificate of Redis is not trusted ({cause}" in scheduler.output, 60)
    eventually(lambda: cause in worker.output, 60)
    assert start.stored() == []
    assert "Traceback" not in scheduler.output + worker.output


@pytest.mark.parametrize(
    ("query", "host", "system_ca"),
    [
        ("", "127.0.0.1", True),
        ("?ssl_ca_certs={ca}", "127.0.0.1", False),
        ("?ssl_cert_reqs=none", "localhost", False),
    ],
)
def test_redis_is_used_if_it_is_trusted_or_that_is_waived(start, query, host, system_ca):
    start("scheduler", query, host, system_ca)
    eventually(lambda: b"kindsight" in start.stored(), 60)
