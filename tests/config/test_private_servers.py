import os
import socket

import psycopg
import pytest
import redis

from config.launcher import binaries, ports
from config.launcher.errors import LaunchError
from config.launcher.ports import free_port, is_listening
from config.launcher.postgres import Postgres
from config.launcher.redis import Redis


def test_postgres_keeps_its_data_in_a_closed_home_with_spaces(tmp_path):
    home = tmp_path / "my home"
    home.mkdir(mode=0o700)
    server = Postgres(home, free_port(), "secret", {"fsync": "off"})
    process = server.start()
    with psycopg.connect(server.url) as connection:
        connection.execute("CREATE TABLE kept AS SELECT to_tsvector('simple', '订单') AS words")
    process.stop()
    assert not is_listening("127.0.0.1", server.port)

    process = server.start()
    try:
        with psycopg.connect(server.url) as connection:
            assert connection.execute("SELECT words FROM kept").fetchone() == ("'订单':1",)
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(server.url.replace("secret", "guess"))
    finally:
        process.stop()


def test_data_keeps_the_major_version_that_made_it(tmp_path, monkeypatch):
    server = Postgres(tmp_path, 5432, "secret")
    server.data.mkdir(parents=True)
    (server.data / "PG_VERSION").write_text("99\n")
    monkeypatch.setattr(binaries, "fetch", lambda name, requirement: requirement)

    assert server.programs == "postgresql 99.*"


def test_redis_asks_for_its_password():
    with_password = os.environ["NOTIFY_REDIS_URL"]
    assert redis.Redis.from_url(with_password).ping()
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url("redis://" + with_password.partition("@")[2]).ping()


def test_a_server_that_cannot_start_is_one_line_that_names_its_log(tmp_path):
    port = free_port()
    with (
        socket.create_server(("127.0.0.1", port)),
        pytest.raises(LaunchError, match=r"^redis did not start: .+redis\.log\)$"),
    ):
        Redis(tmp_path, port, "secret").start()


def test_a_port_that_was_handed_out_is_not_handed_out_again(monkeypatch):
    taken = free_port()
    monkeypatch.setattr(ports, "PRIVATE_PORTS", [taken] * 100)

    with pytest.raises(LaunchError, match="no free port"):
        free_port()
