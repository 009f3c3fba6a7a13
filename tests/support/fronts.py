"""Real nginx and PgBouncer on loopback, as a team puts them before `web` and PostgreSQL."""

import contextlib
import os
import socket
from urllib.parse import urlsplit

from tests.support.processes import Process, free_port
from tests.support.servers import Daemon

NGINX = """
daemon off;
master_process off;
pid pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    proxy_set_header Host $http_host;
    proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    proxy_set_header X-Forwarded-Proto $scheme;
    upstream web {{ {upstreams} }}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate tls.pem;
        ssl_certificate_key tls.pem;
        location / {{ proxy_pass http://{first_hop}; }}
    }}
    server {{
        listen 127.0.0.1:{plain_port};
        location / {{ proxy_pass http://web; }}
    }}
}}
"""
# The session is wiped after each transaction, so a client that relies on one fails every time.
PGBOUNCER = """
[databases]
* = host=127.0.0.1 port={upstream}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = transaction
server_reset_query_always = 1
"""


class _Front(Daemon):
    def _run(self, *command):
        self.process = Process(command, self.folder / "log", cwd=self.folder)
        self.process.wait_until(self._ready)

    def _ready(self):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def stop(self):
        self.process.kill()


class Nginx(_Front):
    """Ends TLS, and shares the requests among the `web` ports.

    With `two_hops` they pass a second server without TLS, which says "X-Forwarded-Proto: http",
    as ingress-nginx does behind a load balancer.
    """

    def __init__(self, program, certificate, web_ports, two_hops):
        super().__init__()
        self.program, self.url = program, f"https://127.0.0.1:{self.port}"
        plain_port = free_port()
        self.plain_url = f"http://127.0.0.1:{plain_port}"
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "tls.pem")
        config = NGINX.format(
            upstreams=" ".join(f"server 127.0.0.1:{port};" for port in web_ports),
            port=self.port,
            plain_port=plain_port,
            first_hop=f"127.0.0.1:{plain_port}" if two_hops else "web",
        )
        (self.folder / "nginx.conf").write_text(config)

    def start(self):
        self._run(self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr")


class PgBouncer(_Front):
    """Pools the connections to the database of a URL, in transaction mode."""

    def __init__(self, program, database_url):
        super().__init__()
        self.program, upstream = program, urlsplit(database_url).port
        self.url = database_url.replace(f":{upstream}/", f":{self.port}/")
        (self.folder / "ini").write_text(PGBOUNCER.format(upstream=upstream, port=self.port))
        (self.folder / "users").write_text('"postgres" ""\n')

    def start(self):
        # PgBouncer refuses to run as root.
        self.folder.chmod(0o755)
        self._run(self.program, *(["--user", "nobody"] if os.geteuid() == 0 else []), "ini")
