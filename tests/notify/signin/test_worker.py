import re

import requests

from tests.fixtures.receivers import SmtpServer
from tests.fixtures.signin import PASSWORD


def submit(browser, url, **form):
    browser.get(url).raise_for_status()
    return browser.post(url, form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})


def test_a_running_installation_mails_an_invitation_and_a_reset(stack):
    operator, ada, site = stack.operator(), requests.Session(), f"{stack.url}/admin"

    def choose_password(received, password):
        link = re.search(r"http://\S+", received.message.get_body(("plain",)).get_content())[0]
        submit(ada, link, new_password1=password, new_password2=password)

    with SmtpServer() as server:
        account = {"code": "relay", "channel": "email", "provider": "smtp", "config": server.config}
        assert stack.new_app("staff-mail").post("/accounts", json=account).status_code == 201
        page = operator.get(f"{site}/auth/user/mail/").text
        chosen = re.search(r'value="(\w+)"[^>]*>\s*staff-mail / relay', page)[1]
        submit(operator, f"{site}/auth/user/mail/", account=chosen)
        submit(operator, f"{site}/auth/user/invite/", email="ada@example.com", role="operator")
        choose_password(server.wait_for(1)[0], "soon forgotten")
        submit(ada, f"{site}/signin/reset/", email="ada@example.com")
        choose_password(server.wait_for(2, timeout=45)[1], PASSWORD)
        submit(operator, f"{site}/auth/user/mail/", account="")

    assert (
        submit(ada, f"{site}/login/", username="ada@example.com", password=PASSWORD).url
        == f"{site}/"
    )
    stack.command("signin", "end-sessions", "ada@example.com")
    assert "/login/" in ada.get(f"{site}/").url
    link = stack.command("signin", "link", "ada@example.com").stdout.strip()
    assert submit(ada, link).url == f"{site}/"
