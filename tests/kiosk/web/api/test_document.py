"""The API keeps to its OpenAPI document, whatever schemathesis makes of that document."""

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from enrollment.people import people, tokens
from tests.support.harness import ACTOR

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = 8  # of each call, in each mode


def test_every_call_answers_as_documented(site, caller):
    schema = schemathesis.openapi.from_dict(caller(None).get("/openapi.json").json())
    schema.config.update(base_url=f"{site.url}/api/v1")
    site.add_with_pin("0", "482913")  # the first text that is tried as an ID
    statuses = set()
    with requests.Session() as session:
        session.trust_env = False
        for number, result in enumerate(schema.get_all_operations()):
            headers = {"Authorization": f"Bearer {tokens.add(site.store, ACTOR, str(number), 'admin')}"}
            modes = (result.ok().as_strategy(generation_mode=mode) for mode in GenerationMode)

            @settings(
                derandomize=True,
                deadline=None,
                max_examples=2 * EXAMPLES,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(st.one_of(*modes), st.just(headers))
            def check(case, headers):
                answer = case.call(session=session, headers=headers)
                case.validate_response(answer, checks=CHECKS)
                statuses.add(answer.status_code)

            check()
    assert statuses >= {200, 201, 400, 404} and people.count(site.store) > 1
