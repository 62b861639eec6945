import pytest

from outbox.gate import Send


@pytest.fixture(autouse=True)
def open_gate(set_gate):
    """The outbox is tested apart from the rules that `notify` registers with it."""
    set_gate(lambda entry: Send())


@pytest.fixture
def webhook(make_account, receiver):
    return make_account("webhook", {"url": receiver.url})


@pytest.fixture
def smtp(make_account, smtp_server):
    return make_account("smtp", smtp_server.config)
