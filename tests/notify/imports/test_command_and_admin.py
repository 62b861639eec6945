import json

import pytest
from django.core.management import CommandError, call_command

from core.models import Recipient
from notify.imports.models import Import

DOUBTFUL = "email,name,status,since,paid\nada@example.com,named,gold,01/02/2026,1.234\n"


def stored(*fields):
    return list(Recipient.objects.order_by("external_id").values_list("external_id", *fields))


def test_the_command_imports_without_a_worker(app, tmp_path, capsys):
    file = tmp_path / "people.csv"
    file.write_text("email,plan\nAda@example.com,pro\nnope,\n")

    call_command("import", file, "--app", "shop", "--dry-run")
    printed = capsys.readouterr()
    assert json.loads(printed.out) == {
        "id": "ada@example.com",
        "email": "Ada@example.com",
        "attributes": {"plan": "pro"},
    }
    assert "Row 3, column 'email'" in printed.err
    assert stored() == []

    call_command("import", file, "--app", "shop")
    printed = capsys.readouterr()
    assert printed.out.startswith("1 created")
    assert "Row 3, column 'email'" in printed.err
    assert stored() == [("ada@example.com",)]

    with pytest.raises(CommandError, match="No such app"):
        call_command("import", file, "--app", "nope")
    with pytest.raises(CommandError, match="Cannot read"):
        call_command("import", tmp_path, "--app", "shop")


def test_the_command_takes_each_option_and_prints_the_result(ada, tmp_path, capsys):
    file = tmp_path / "people.csv"
    file.write_text(DOUBTFUL)
    for mode in (["--dry-run"], []):
        call_command("import", file, "--app", "shop", "--topic", "news", *mode)
        printed = capsys.readouterr().err
        for expected in ("Read as utf-8", "`date_order`", "`decimal_mark`", "status 'gold'"):
            assert expected in printed

    settled = ["--overwrite", "--date-order", "dmy", "--decimal-mark", ","]
    call_command("import", file, "--app", "shop", *settled)
    attributes = {"status": "gold", "since": "2026-02-01", "paid": "1234"}
    assert stored("name", "attributes") == [("ada", "named", attributes)]


def test_the_only_app_needs_no_naming(app, make_app, tmp_path):
    file = tmp_path / "people.csv"
    file.write_text("email\na@example.com\n")
    call_command("import", file)
    assert Import.objects.get().app == app

    make_app("second")
    with pytest.raises(CommandError, match="--app, such as: second, shop"):
        call_command("import", file)
