import psycopg
import pytest
from django.db import connection

from core.sql import database_now


@pytest.mark.django_db(transaction=True)
def test_a_pooled_connection_that_the_server_closed_is_replaced():
    database_now()
    pid, parameters = connection.connection.info.backend_pid, connection.get_connection_params()
    connection.close()
    with psycopg.connect(**parameters) as other:
        other.execute("SELECT pg_terminate_backend(%s, 5000)", [pid])

    used = set()
    for _ in range(connection.pool.max_size + 1):
        database_now()
        used.add(connection.connection.info.backend_pid)
        connection.close()

    assert pid not in used
