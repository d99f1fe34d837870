"""The desk over plain HTTP, as a browser without scripts would use it."""

import html
import re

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


def words(response):
    """What the page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def fields(response):
    """The value of each input, by name."""
    inputs = (
        dict(re.findall(r'([\w-]+)="([^"]*)"', tag)) for tag in re.findall("<input[^>]*>", response.text)
    )
    return {tag["name"]: html.unescape(tag["value"]) for tag in inputs if "value" in tag}
