"""One person's messages reach their inbox in the order of the triggers."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from notify.workflows.engine import claimer
from notify.workflows.engine.worker import advance_batch
from tests.notify.workflows.steps import NOTE


def test_triggers_of_several_workflows_in_one_batch(make_workflow, send, ada, advance, shown_to):
    make_workflow(NOTE, code="even")
    make_workflow(NOTE, code="odd")
    for n in range(4):
        send(workflow="odd" if n % 2 else "even", data={"n": n})
    advance()
    assert shown_to() == ["Note 0", "Note 1", "Note 2", "Note 3"]


@pytest.mark.django_db(transaction=True)
def test_a_second_worker_does_not_overtake_the_first(
    app, make_workflow, send, ada, advance, shown_to, monkeypatch
):
    def second_worker():
        try:
            advance_batch(app.pk, is_bulk=False)
        finally:
            connection.close()

    make_workflow(NOTE)
    for n, to in enumerate(["ada", "ada", {"id": "bob"}]):
        send(workflow="flow", data={"n": n}, to=to)
    with transaction.atomic(), ThreadPoolExecutor(1) as pool:
        with monkeypatch.context() as patch:
            patch.setattr(claimer, "BATCH_SIZE", 1)
            assert len(claimer.claim(app, is_bulk=False)) == 1
        pool.submit(second_worker).result(30)
    assert (shown_to("ada"), shown_to("bob")) == ([], ["Note 2"])
    advance()
    assert shown_to("ada") == ["Note 0", "Note 1"]
