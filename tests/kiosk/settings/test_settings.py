import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivers.catalogue import OUTPUTS
from kiosk.install.packaged import packaged_file
from kiosk.settings.loading import load_relay_settings, load_settings
from kiosk.settings.sections import Settings, SettingsError, known_keys

DEFAULTS = packaged_file("config/kiosk.toml").read_text()
KEYS = known_keys()
RELAY = '[relay]\ndriver = "lcus"\nport = "/dev/ttyUSB0"\n'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "kiosk.toml"


def load(file, text):
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(file)


def test_the_commented_file_holds_the_real_defaults(file):
    assert load(file, DEFAULTS) == load(file, "")


def test_the_commented_file_and_the_manual_name_every_key_and_no_other():
    manual = Path(__file__).parents[3].joinpath("docs/configuration.md").read_text()
    for text, heading, key in (
        (DEFAULTS, r"^\[(\w+)\]", r"^(?:# )?(\w+) = "),
        (manual, r"^## `\[(\w+)\]`", r"^\| `(\w+)`"),
    ):
        _, *parts = re.split(heading, text, flags=re.MULTILINE)
        sections = zip(parts[::2], parts[1::2], strict=True)
        named = [(name, found) for name, body in sections for found in re.findall(key, body, re.M)]
        assert sorted(named) == sorted(KEYS)


@pytest.mark.parametrize("driver", OUTPUTS)
def test_the_commented_file_serves_every_output(file, driver):
    text = DEFAULTS.replace('driver = "none"', f'driver = "{driver}"\nport = "line"')
    relay = load(file, text).relay
    assert relay == load(file, f'relay = {{ driver = "{driver}", port = "line" }}').relay
    assert all(value.parent == file.parent for _, value in relay if isinstance(value, Path))
    with closing(relay.make()) as output:
        assert relay.label and relay.when_well and output.lock()


def test_paths_lie_beside_the_real_file(tmp_path):
    site = tmp_path / "100% sure?"
    site.mkdir()
    found = load(site / "kiosk.toml", 'scanner.options = { filename = "g.ppm" }')
    assert found.scanner.options["filename"] == f"{site}/g.ppm"
    load(site / "kiosk.toml", 'scanner = { driver = "folder", device = "in", options = {} }')
    (tmp_path / "link.toml").symlink_to(site / "kiosk.toml")
    found = load_settings(tmp_path / "link.toml")
    assert (found.store.sqlite_file, found.store.key_file) == (site / "kiosk.db", site / "kiosk.key")
    assert found.scanner.device == site / "in"


def test_as_windows_and_people_save_it(file):
    clean = RELAY + '[site]\ntimezone = "Europe/Istanbul"\n[matching]\nthreshold = "eer"\n'
    typed = clean.replace("lcus", "LCUS").replace("Istanbul", "istanbul").replace("eer", "EER")
    assert load(file, "\ufeff" + typed.replace("\n", "\r\n")) == load(file, clean)
    assert load(file, clean).site.zone.key == "Europe/Istanbul"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("door.unlock_second = 3", "did you mean door.unlock_seconds?"),
        ("relay.unlock_seconds = 3", "did you mean door.unlock_seconds?"),
        ("[Scaner]", "did you mean scanner?"),
        ("door = 3", "headed [door]"),
        ("door.unlock_seconds = 3000", "door.unlock_seconds: should be less than or equal to 60"),
        ("door.unlock_seconds = nan", "finite"),
        ("door.unlock_seconds = true", "valid number"),
        ('door.name = "a\\u001b[2J"', "plain text"),
        ("matching.max_stranger_rate = 0.5", "0.05"),
        ("matching.threshold = 80", "higher is stricter"),
        ('web.listen = "0.0.0.0:8470"', "loopback"),
        ('web.desk_listen = "8471"', "an IP address and a port"),
        ('relay.driver = "modbus"', "needs a port"),
        ('relay = { driver = "modbus", port = "p", address = 0 }', "every Modbus board"),
        (RELAY + "exit_input = 1", "no inputs"),
        (RELAY + "chanel = 2", "did you mean relay.channel?"),
        ('relay.driver = "dtr"', 'one of "none", "modbus"'),
        ('relay = { driver = "lcus", port = 3 }', "relay.port: should be a path"),
        ('relay = { driver = "osdp", port = "p", address = 127 }', "relay.address: should be less"),
        ("relay = 3", "headed [relay]"),
        ('relay = { driver = "virtual", exit_input = 1, trigger_input = 1 }', "different inputs"),
        ('scanner.trigger = "input"', "relay.trigger_input"),
        ('scanner.driver = "folder"', "name the folder"),
        ('site.timezone = "Mars"', "time zone"),
        ('store.url = "mysql://me:secret@host/db"', "postgresql://"),
        ('store.url = "sqlite:///:memory:"', "sqlite:///FILE"),
        ("[door]\nname = main", "line 2"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("[door]".encode("utf-16"), "UTF-8"),
        ("#" * 1_000_001, "too long"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_mistake_is_one_line_that_names_the_cause(file, text, message):
    with pytest.raises(SettingsError, match=re.escape(message)) as caught:
        load(file, text)
    assert str(caught.value).startswith(str(file))
    assert str(caught.value).isprintable()
    assert "secret" not in str(caught.value)


def test_a_missing_file_says_how_to_make_one(file):
    with pytest.raises(SettingsError, match="hand-kiosk init"):
        load_settings(file)


@pytest.mark.parametrize(
    "rest", [b"[door]\nunlock_seconds = -1\n", b"[door\nname = 'oops\n", b"[site]\n# caf\xe9\n"]
)
def test_the_relay_can_be_read_whatever_else_is_broken(file, rest):
    for text in (rest + RELAY.encode(), RELAY.encode() + rest):
        file.write_bytes(text)
        assert load_relay_settings(file).port == Path("/dev/ttyUSB0")


@pytest.mark.parametrize(
    "text", [RELAY.replace("relay", "realy"), RELAY + "channel = two", RELAY + "chanel = 2"]
)
def test_a_broken_relay_section_is_not_taken_for_no_relay(file, text):
    file.write_text(text)
    with pytest.raises(SettingsError):
        load_relay_settings(file)


def test_locking_loads_nothing_heavy():
    script = "import sys, kiosk.settings.loading; print({'numpy', 'cv2', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


VALUES = st.one_of(
    st.sampled_from(["true", "[1]", "{ a = [] }", "2020-01-01", "inf", '"\\u0000"', '"[::1"', '""']),
    st.integers().map(str),
    st.text("a1:/[].@ ", max_size=12).map(repr),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(key=st.sampled_from(KEYS), value=VALUES)
def test_any_value_is_taken_or_refused_by_name(tmp_path_factory, key, value):
    try:
        assert isinstance(
            load(tmp_path_factory.getbasetemp() / "any.toml", f"{'.'.join(key)} = {value}"), Settings
        )
    except SettingsError as error:
        assert key[0] in str(error).partition("any.toml")[2]
