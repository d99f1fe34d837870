"""Using the two faces in a browser, as a person would."""

from playwright.sync_api import expect

from tests.support.client import PASSWORD


def logged_in(tab, site):
    page = tab(f"{site.url}/")
    page.get_by_label("Login").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def says(screen, text):
    expect(screen.locator("#stage")).to_contain_text(text)


def door_screen(tab, site):
    screen = tab(f"{site.url}/door/")
    says(screen, "Ready")
    return screen


def tap(screen, digits):
    for key in [*digits, "Enter"]:
        press(screen, key)
