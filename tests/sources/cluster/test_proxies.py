import pytest
from hypothesis import given
from hypothesis import strategies as st
from urllib3.util import parse_url

from resources.sources.cluster import ClusterError
from resources.sources.cluster.proxies import proxy_for

SERVER = parse_url("https://api.corp.test")


@pytest.mark.parametrize(
    ("server", "no_proxy", "direct"),
    [
        ("api.corp.test", "*.corp.test", True),
        ("a.b.corp.test", " other , *.CORP.test ", True),
        ("API.corp.test", ".corp.test", True),
        ("api.corp.test", "corp.test", True),
        ("corp.test", "corp.test", True),
        ("corp.test", ".corp.test,*.corp.test", False),
        ("mycorp.test", "corp.test,*corp.test", False),
        ("api.corp.test", "x,*", True),
        ("api.corp.test", "*.corp.test:443", True),
        ("api.corp.test:6443", "corp.test:443", False),
        ("api.corp.test", ",:443,[]:,a b,https://api.corp.test,10.0.0.0/8", False),
        ("api.bücher.test", "*.bücher.test", True),
        ("192.0.2.7", "192.0.2.1/24", True),
        ("192.0.2.7:6443", "192.0.2.7:6443", True),
        ("192.0.2.7", "192.0.2.7:6443,192.0.3.0/24,2.7,192.0.2.*,::/0,192.0.2.0/99", False),
        ("[2001:db8::1]", "2001:DB8:0::1", True),
        ("[2001:db8::1]:6443", "[2001:db8::1]:6443", True),
        ("[2001:db8::1]", "2001:db8::/32", True),
        ("[::ffff:192.0.2.7]", "192.0.2.0/24", True),
        ("localhost:6443", "", True),
        ("127.9.9.9", "", True),
        ("[::1]", "", True),
        ("api.localhost", "", False),
    ],
)
def test_no_proxy_reads_as_in_go(server, no_proxy, direct):
    environ = {"HTTPS_PROXY": "proxy.test:3128", "no_proxy": no_proxy}
    assert (proxy_for(parse_url(f"https://{server}"), "", environ) is None) == direct


@pytest.mark.parametrize(
    ("environ", "proxy"),
    [
        ({"HTTPS_PROXY": "proxy.test"}, "http://proxy.test:80"),
        ({"HTTPS_PROXY": "me:pw@[2001:db8::1]:3128"}, "http://[2001:db8::1]:3128"),
        ({"HTTPS_PROXY": "HTTPS://proxy.test/"}, "https://proxy.test:443"),
        ({"https_proxy": "socks5://proxy.test"}, "socks5://proxy.test:1080"),
        ({"ALL_PROXY": "a.test", "all_proxy": "a.test", "HTTP_PROXY": "a.test"}, "None"),
        ({"Https_Proxy": "a.test"}, "None"),
    ],
)
def test_only_the_variable_of_the_servers_scheme_counts(environ, proxy):
    assert str(proxy_for(SERVER, "", environ)) == proxy


@pytest.mark.parametrize(
    "url",
    [
        "ftp://me:hunter2@proxy.test",
        "http://me:hunter2",
        "http://hunter2:1/x@proxy.test",
        "http://hunter2 x",
    ],
)
def test_unusable_proxy_is_named_and_not_quoted(url):
    with pytest.raises(ClusterError, match="HTTPS_PROXY is not the URL of a proxy") as raised:
        proxy_for(SERVER, "", {"HTTPS_PROXY": url})
    assert "hunter2" not in str(raised.value)


@given(*[st.text("ab1.:/@[]*%,ü ")] * 2)
def test_any_variables_give_a_usable_proxy_none_or_a_sentence(value, no_proxy):
    try:
        proxy = proxy_for(SERVER, "", {"HTTPS_PROXY": value, "NO_PROXY": no_proxy})
    except ClusterError:
        return
    assert proxy is None or parse_url(str(proxy)).host
