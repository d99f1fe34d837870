"""Who may ask for what. The routes are read from the app, so that a new one cannot be forgotten."""

import re
from datetime import timedelta

import pytest
from fastapi import FastAPI
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from enrollment.biometrics import hands
from enrollment.people import people, staff
from kiosk.web.desk.request import COOKIE
from kiosk.web.screen import screen
from kiosk.web.server import apps
from tests.kiosk.web.conftest import staffed
from tests.support.client import PASSWORD, Client, fields, words
from tests.support.harness import ACTOR, until

ROUTES = [
    (method.upper(), path)
    for path, methods in apps.local(None, FastAPI(), ()).openapi()["paths"].items()
    for method in methods
]
DOOR = [route for route in ROUTES if route[1].startswith(screen.router.prefix)]
PRIVATE = [route for route in ROUTES if route not in DOOR and route[1] != "/desk/login"]
FOR_ADMINS = re.compile(r"/desk/(tuning|staff|holds|clock|door/hours|door/forget)|.*/(export|erase)")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with staffed(tmp_path_factory.mktemp("site")) as site, site.in_process() as site.door:
        staff.add(site.store, ACTOR, "clerk", PASSWORD)
        site.key = people.add(site.store, ACTOR, "1").key
        until(lambda: site.events("started") and site.events("door_registered"))  # they may follow "ready"
        yield site


@pytest.fixture
def client(site):
    with Client(site.url) as client:
        yield client


def address(site, path):
    return path.format(key=site.key, number=1, name="a", ticket="a")


def ask(client, site, method, path):
    path = address(site, path)
    return client.get(path) if method == "GET" else client.submit(path, follow=False)


def test_the_routes_were_found():
    assert len(PRIVATE) > 40 and ("POST", "/door/pin") in DOOR


@pytest.mark.parametrize("session", [None, "made-up"])
def test_logged_out_every_route_leads_to_the_login(site, client, session):
    if session:
        client.cookies.set(COOKIE, session)
    before = site.events()
    for route in PRIVATE:
        answer = ask(client, site, *route)
        assert answer.status_code == 303 and answer.headers["location"].startswith("/desk/login"), route
    assert site.events() == before


def test_staff_are_kept_from_exactly_the_admins_routes(site, client):
    client.log_in("clerk")
    for method, path in sorted(PRIVATE, key=lambda route: route[1] == "/desk/logout"):
        status = ask(client, site, method, path).status_code
        assert (status == 403) == bool(FOR_ADMINS.match(path)) and status < 500, (method, path, status)
    client.log_in("clerk")
    pages = "".join(client.get(f"/desk/{path}").text for path in ("people", f"people/{site.key}", "events"))
    assert not any(map(FOR_ADMINS.match, re.findall(r'(?:href|action)="([^"]*)"', pages)))


def test_a_viewer_can_look_but_post_only_about_their_own_account(site, client):
    staff.add(site.store, ACTOR, "auditor", PASSWORD, "viewer")
    client.log_in("auditor")
    before = site.events()
    for method, path in sorted(PRIVATE, key=lambda route: route[1] == "/desk/logout"):
        barred = FOR_ADMINS.match(path) or (
            method == "POST" and path not in ("/desk/logout", "/desk/password")
        )
        if path != "/desk/password" or method == "GET":
            status = ask(client, site, method, path).status_code
            assert (status == 403) == bool(barred) and status < 500, (method, path, status)
    assert site.events() == before
    client.log_in("auditor")
    new = {"new_password": "another one", "repeated_password": "another one"}
    assert "is changed" in words(client.submit("/desk/password", password=PASSWORD, **new))


def test_every_post_needs_its_token_and_our_origin(site, client):
    client.log_in("admin")
    before = site.events()
    for method, path in PRIVATE:
        if method == "POST":
            assert client.post(address(site, path), data={"csrf": "é"}).status_code == 403, path
    for origin in ("http://127.0.0.1:1", "null", ""):
        client.headers["Origin"] = origin
        for route in ROUTES:
            assert ask(client, site, *route).status_code == 403, route
    del client.headers["Origin"]
    assert client.post("/door/touch").status_code == 403
    assert site.events() == before


def test_other_sites_may_only_link(client):
    for path in ("/door/", "/door/events", "/desk/login", "/metrics"):
        embedded = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}
        assert client.get(path, headers=embedded).status_code == 403
    linked = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert client.get("/desk/login", headers=linked).status_code == 200


def test_only_loopback_names_are_answered(site, client):
    del client.headers["Origin"]
    for host in ("localhost:9000", "[::1]:8470", "127.0.0.1"):
        assert client.get("/door/", headers={"Host": host}).status_code == 200
    for host in ("kiosk.example", "127.0.0.1.example:8470", "localhost@x.example", ""):
        for path in ("/door/events", "/desk/login", "/healthz"):
            assert client.get(path, headers={"Host": host}).status_code == 421


@pytest.mark.parametrize("path", ["/door/", "/desk/login", "/desk/", "/nothing", "/door/static/door.js"])
def test_every_answer_is_uncached_and_locked_down(client, path):
    headers = client.get(path).headers
    assert headers["cache-control"] == "no-store"
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]


def test_large_bodies_are_refused(client):
    client.log_in("admin")
    assert client.post("/door/pin", content=b"x" * 300_000).status_code == 413
    assert client.post("/desk/login", content=iter([b"x"])).status_code == 411
    answer = client.submit("/desk/import", files={"file": ("big.csv", b"x" * 21_000_000)})
    assert answer.status_code == 413 and "20 MB" in words(answer)


def test_login_is_throttled_and_keeps_the_login(site, client):
    staff.add(site.store, ACTOR, "forgetful", PASSWORD)
    for _ in range(3):
        answer = client.log_in("forgetful", "a wrong guess")
        assert "Wrong login or password" in words(answer)
    assert fields(answer)["login"] == "forgetful" and "a wrong guess" not in answer.text
    assert "Too many failed attempts" in words(client.log_in("forgetful"))
    assert not client.cookies


def test_login_returns_only_to_the_desk(client):
    then = fields(client.get("/desk/events", follow_redirects=True))["then"]
    answer = client.log_in("admin", then=then)
    assert answer.headers["location"] == "/desk/events"
    assert {"HttpOnly", "SameSite=strict", "Path=/desk"} <= set(answer.headers["set-cookie"].split("; "))
    assert client.log_in("admin", then="//x.example/desk/").headers["location"] == "/desk/"


def test_logging_out_ends_the_session_itself(client):
    client.log_in("admin")
    session = client.cookies[COOKIE]
    client.submit("/desk/logout")
    client.cookies.set(COOKIE, session)
    assert client.get("/desk/").status_code == 303


@pytest.mark.parametrize(("headers", "status"), [({}, 200), ({"X-Poll": "1"}, 303)])
def test_only_real_use_keeps_a_session(site, client, monkeypatch, headers, status):
    client.log_in("admin")
    start = site.store.now()
    monkeypatch.setattr(site.door.store, "now", lambda: start + timedelta(minutes=20))
    assert client.get("/desk/", headers=headers).status_code == 200
    monkeypatch.setattr(site.door.store, "now", lambda: start + timedelta(minutes=40))
    assert client.get("/desk/").status_code == status


def test_no_text_in_any_field_breaks_a_page(site, client):
    """Every route but those that would end the session, hash a password or wait for a scan."""
    client.log_in("admin")
    routes = [route for route in PRIVATE if not re.search("logout|password|scan|erase$", route[1])]
    names = "q page before person outcome since until id name card valid_from valid_until groups pin day "
    names += "holiday edit doors where schedule hours reason one_in threshold mode ticket account agreed"
    awkward = ["\0", "0", "-1", "9" * 30, "nan", "1e999", "0001-01-01", "9999-12-31T23:59", "2030-01-01", "%"]
    texts = st.sampled_from(awkward) | st.text(st.characters(codec="utf-8"), max_size=20)
    revision = hands.revision(site.store)

    @settings(derandomize=True, deadline=None, max_examples=5, suppress_health_check=list(HealthCheck))
    @given(st.dictionaries(st.sampled_from(names.split()), texts, min_size=12))
    def check(sent):
        for method, path in routes:
            path = address(site, path)
            answer = (
                client.get(path, params=sent) if method == "GET" else client.submit(path, None, False, **sent)
            )
            assert answer.status_code < 500, (method, path)

    check()
    assert hands.revision(site.store) > revision  # so the requests did get past the guards
