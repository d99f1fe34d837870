"""The desk over plain HTTP, as a browser without scripts would use it."""

import html
import re
from html.parser import HTMLParser

import httpx

from kiosk.web.desk.request import COOKIE, csrf_token

PASSWORD = "correct horse"
HOSTILE = '<img src=x onerror="alert(1)">\'; {{ 7*7 }} &amp; Çağla'


class Client(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, headers={"Origin": url}, trust_env=False, timeout=40, **options)

    def log_in(self, login, password=PASSWORD, **fields):
        return self.post("/desk/login", data={"login": login, "password": password} | fields)

    def submit(self, path, files=None, follow=True, **fields):
        token = csrf_token(self.cookies.get(COOKIE, ""))
        return self.post(path, data={"csrf": token} | fields, files=files, follow_redirects=follow)

    def press(self, page, label, **typed):
        """Send the form of this page whose button begins so, as a browser would, with what was typed."""
        page = self.get(page) if isinstance(page, str) else page
        [(action, sent)] = [(a, s) for a, button, s in Forms(page.text).found if button.startswith(label)]
        headers = {"Referer": str(page.url)}
        return self.post(action, data=sent | typed, headers=headers, follow_redirects=True)


class Forms(HTMLParser):
    """The action, the button's words and the values of each form that posts."""

    def __init__(self, text):
        super().__init__()
        self.found, self._action, self._sent, self._button = [], None, {}, ""
        self._open = self._name = None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self._action = given.get("action") if given.get("method") == "post" else None
            self._sent, self._button = {}, ""
        elif tag in ("button", "textarea", "select"):
            self._open, self._name = tag, given.get("name")
        elif tag == "option" and ("selected" in given or self._name not in self._sent):
            self._sent[self._name] = [given["value"]]
        elif tag == "input" and (given.get("type") not in ("checkbox", "radio") or "checked" in given):
            self._sent.setdefault(given.get("name"), []).append(given.get("value", ""))

    def handle_data(self, data):
        if self._open == "button":
            self._button += data
        elif self._open == "textarea":
            self._sent[self._name] = [data]

    def handle_endtag(self, tag):
        if tag == self._open:
            self._open = None
        if tag == "form" and self._action:
            self.found.append((self._action, " ".join(self._button.split()), self._sent))


def words(response):
    """What the page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def fields(response):
    """The value of each input, by name."""
    inputs = (
        dict(re.findall(r'([\w-]+)="([^"]*)"', tag)) for tag in re.findall("<input[^>]*>", response.text)
    )
    return {tag["name"]: html.unescape(tag["value"]) for tag in inputs if "value" in tag}
