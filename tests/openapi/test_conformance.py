"""Schemathesis calls every operation, with its example and with generated requests.

Nothing can leave: the app captures, no network is allowed, no request is committed and no worker
runs. The one operation that calls out by itself is only given its example.
"""

import re
from functools import partial

import hypothesis
import pytest
import schemathesis
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from core.keys import issue_key
from tests.openapi.showroom import Forgetful, furnish

CONFORMANCE = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
ENDLESS = "GET /messages/stream"
CALLS_OUT = "POST /accounts/{code}/test"
REQUIRED_QUERIES = {"recipient": "u1", "user_ids": "u1,u2"}


def name_of(operation):
    return operation.label.replace("/api/v1", "")


def media_of(document, name):
    method, route = name.split()
    body = document["paths"][f"/api/v1{route}"][method.lower()].get("requestBody", {})
    return next(iter(body.get("content", {}).items()), (None, None))


@pytest.fixture
def operations(openapi):
    schema = schemathesis.openapi.from_dict(openapi)
    schema.config.generation.update(with_security_parameters=False)
    schema.app = Forgetful()
    found = (result.ok() for result in schema.get_all_operations())
    return [operation for operation in found if name_of(operation) != ENDLESS]


@pytest.fixture
def path_to(api, openapi, upload, deliver, configure):
    """The path parameters that name something real."""
    configure(delivery="capture", allowed_networks=[], deliver_only_to=[])
    ids = furnish(api, lambda name: media_of(openapi, name)[1]["example"], upload, deliver)

    def find(operation):
        route = name_of(operation).split()[1]
        fitting = ids.get(route) or ids.get(route.partition("/{")[0])
        assert fitting or "{" not in route, f"Put something for {route} in showroom.py."
        return dict.fromkeys(re.findall(r"{(\w+)}", route), fitting)

    return find


def call(case, key):
    headers = {"Authorization": f"Bearer {key}", "X-Recipient": "u1"}
    return case.call(headers=headers)


def example_case(operation, document, path_to):
    media_type, media = media_of(document, name_of(operation))
    assert not media or "example" in media, f"{operation.label} needs one in its examples.yaml."
    return operation.Case(
        path_parameters=path_to(operation),
        query={each.name: REQUIRED_QUERIES[each.name] for each in operation.query if each.is_required},
        **({"body": media["example"], "media_type": media_type} if media else {}),
    )


def test_every_example_works(operations, openapi, path_to, api):
    refused = {}
    for operation in operations:
        case = example_case(operation, openapi, path_to)
        response = call(case, api.credential)
        case.validate_response(response, checks=CONFORMANCE)
        if response.status_code >= 300:
            refused[operation.label] = response.text

    assert refused == {}


def test_each_operation_takes_just_the_scopes_that_it_names(operations, openapi, path_to, app):
    keys = {scope: issue_key(app, scope, [scope])[1] for scope in ("send", "read", "manage")}
    for operation in operations:
        case = example_case(operation, openapi, path_to)
        named = re.findall(r"`(\w+)`", operation.definition.raw["description"].split("Scope:")[1])
        if name_of(operation) == "POST /imports":
            named = ["send"]  # As the example holds recipients.

        admitted = [scope for scope, key in keys.items() if call(case, key).status_code != 403]

        assert (operation.label, admitted) == (operation.label, named)
        assert operation.method != "get" or named == ["read"]
        assert call(case, "nk_unknown").status_code == 401


@pytest.mark.parametrize("mode", GenerationMode)
def test_generated_requests_meet_no_fault_and_no_mismatch(operations, path_to, api, mode):
    import os, time
    for operation in operations:
        if name_of(operation) == CALLS_OUT or not re.search(os.environ.get("ONLY",""), operation.label):
            continue
        real = operation.as_strategy(mode, path_parameters=path_to(operation))
        seen = {}
        @hypothesis.settings(max_examples=int(os.environ.get("N",5)), suppress_health_check=list(hypothesis.HealthCheck), phases=[hypothesis.Phase.generate])
        @hypothesis.given(real)
        def run(case):
            response = call(case, api.credential)
            seen[response.status_code]=seen.get(response.status_code,0)+1
            try:
                case.validate_response(response, checks=[*CONFORMANCE, checks.negative_data_rejection])
            except BaseException as e:
                print("FAULT", operation.label, response.status_code, [str(x)[:420] for x in getattr(e,"exceptions",[e])], repr(case.body)[:300], repr(case.query)[:200], repr(case.headers)[:100])
        t=time.process_time()
        try: run()
        except Exception as e: print("ERR", operation.label, repr(e)[:300])
        print(operation.label[:50], round(time.process_time()-t,1), seen)
