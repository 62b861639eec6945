"""Loads every module in `tests/fixtures` as a plugin, so a new file needs no registration."""

import pkgutil

import hypothesis
import pytest

from tests import fixtures

pytest_plugins = [
    module.name for module in pkgutil.iter_modules(fixtures.__path__, f"{fixtures.__name__}.")
]
pytest.register_assert_rewrite(*pytest_plugins)  # Before one of them imports another.

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    suppress_health_check=[
        hypothesis.HealthCheck.too_slow,
        hypothesis.HealthCheck.function_scoped_fixture,
    ],
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def django_db_modify_db_settings(postgres_server):
    """Overrides pytest-django's hook, to start PostgreSQL before it creates the test database."""
