import pytest
from PIL import Image

from enrollment.people import people
from enrollment.privacy import export
from kiosk.languages import languages
from kiosk.settings.sections import CONSENT_NOTICE, SiteSettings
from tests.kiosk.web.conftest import staffed
from tests.support.client import Client, fields, words
from tests.support.harness import ACTOR, hand

FRENCH = 'msgid "Ready"\nmsgstr "Prêt"\n\n#, fuzzy\nmsgid "Cancel"\nmsgstr "Peut-être"\n'


def speaking(folder, *codes, **more):
    return SiteSettings(languages=list(codes), catalogues=folder, **more)


@pytest.mark.parametrize("saved", [FRENCH, "\ufeff" + FRENCH.replace("\n", "\r\n")])
def test_a_site_adds_a_language_and_rewords_ours(tmp_path, saved):
    (tmp_path / "fr.po").write_bytes(saved.encode())
    (tmp_path / "de.po").write_text('msgid "Wait {seconds} s."\nmsgstr "Noch {seconds} s {oops} {."\n')
    (tmp_path / "ar.po").touch()
    site = speaking(tmp_path, "FR", "de", "ar")
    assert not languages.problem(site)
    french, german, arabic = languages.spoken(site)
    assert [french.name, french.say("Ready"), french.say("Cancel")] == ["Français", "Prêt", "Cancel"]
    assert german.say("Wait {seconds} s.", seconds=3) == "Noch 3 s {oops} {."
    assert german.say(CONSENT_NOTICE).startswith("Diese")
    assert (french.direction, arabic.direction) == ("ltr", "rtl")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "speaks de, en, es, tr"), (b"Ready = Pret", "not a gettext"), (FRENCH.encode("cp1252"), "UTF-8")],
)
def test_a_missing_or_spoilt_catalogue_is_named_and_leaves_english(tmp_path, content, cause):
    if content:
        (tmp_path / "fr.po").write_bytes(content)
    assert cause in languages.problem(speaking(tmp_path, "fr"))
    assert languages.spoken(speaking(tmp_path, "fr"))[0].say("Ready") == "Ready"


def test_the_default_notice_promises_no_pin_since_a_door_may_take_none(tmp_path):
    notices = languages.notices(speaking(tmp_path, "en", "de", "tr", "es"))
    assert len(notices) == 4 and not any("PIN" in notice.text for notice in notices)


def test_a_sites_own_notice_is_never_shown_as_our_translation(tmp_path):
    site = speaking(tmp_path, "de", "en", "tr", consent_notice="Ours.")
    assert [(it.text, it.language) for it in languages.notices(site)] == [("Ours.", None)]
    (tmp_path / "de.po").write_text('msgid "Ours."\nmsgstr "Unsere."\n')
    assert [it.text for it in languages.notices(site)] == ["Unsere.", "Ours."]


def test_consent_records_the_translation_that_was_shown(tmp_path):
    def agreed_to(id):
        return export.person_data(site.store, ACTOR, people.by_id(site.store, id).key)["consent_notice"]

    with staffed(tmp_path, site={"languages": ["en", "tr"]}) as site, site.in_process():
        turkish = languages.notice_in(site.settings.site, "tr")
        with Client(site.url) as desk:
            desk.log_in("admin")
            form = fields(page := desk.get("/desk/enrol"))  # the last choice is Turkish
            assert turkish.startswith("Bu tesis") and turkish in words(page)
            stale = desk.submit("/desk/enrol", id="1", agreed=form["agreed"], notice="since reworded")
            assert "without consent" in words(stale)
            begun = desk.submit("/desk/enrol", id="1", agreed=form["agreed"], notice=form["notice"])
            for placement in range(3):
                site.place(hand(1, placement))
                desk.submit("/desk/enrol/scan", enrolment=fields(begun)["enrolment"])
        assert agreed_to("1") == turkish

        Image.fromarray(hand(2, 0)).save(file := tmp_path / "hand.png", dpi=(45, 45))
        assert turkish in site.cli("enroll", "2", file, "--language", "tr").stderr
        assert "which has en, tr" in site.cli("enroll", "2", file, "--language", "de", "--consent").stderr
        assert site.cli("enroll", "2", file, "--language", "tr", "--consent").exit_code == 0
        assert agreed_to("2") == turkish
