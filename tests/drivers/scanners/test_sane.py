import os
import signal
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from drivers.errors import DeviceError, IncompleteScan
from drivers.scanners.sane.config import write_local_config
from drivers.scanners.sane.device import lowest_resolution
from drivers.scanners.sane.driver import SaneScanner, attached_scanners
from drivers.scanners.sane.finding import choose_device
from drivers.scanners.sane.libsane import Attached
from tests.support.glass import Glass
from tests.support.waiting import eventually

PICTURE = np.random.default_rng(0).integers(0, 256, (60, 40, 3), np.uint8)
LIDE = Attached("genesys:libusb:001:007", "Canon", "LiDE 110", "flatbed scanner")
EPSON = Attached("epson2:libusb:001:004", "Epson", "GT-9700", "flatbed scanner")
WEBCAM = Attached("v4l:/dev/video0", "Noname", "Camera", "virtual device")


@pytest.fixture(autouse=True)
def glass(tmp_path, monkeypatch):
    glass = Glass(tmp_path)
    monkeypatch.setenv("SANE_CONFIG_DIR", glass.env["SANE_CONFIG_DIR"])
    glass.show(PICTURE, dpi=75)
    return glass


def pnm(glass, deadline=20, **options):
    return closing(SaneScanner("pnm:0", {"filename": str(glass.file), **options}, deadline))


def pattern(**options):
    return closing(SaneScanner("test:0", {"test-picture": "Color pattern", **options}, 20))


def child_of(scanner):
    return scanner._process._process.pid


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def hang(glass):
    glass.file.unlink()
    os.mkfifo(glass.file)


def test_one_child_serves_scan_after_scan_bit_for_bit(glass):
    with pnm(glass) as scanner:
        assert not scanner.open().has_button
        child = child_of(scanner)
        assert not scanner.pressed()
        for picture in (PICTURE, PICTURE[..., 0], PICTURE[::-1]):
            glass.show(picture, dpi=75)
            scan = scanner.scan()
            assert np.array_equal(scan.pixels, picture)
            assert scan.dpi == 75
        assert child_of(scanner) == child
    assert not running(child)
    assert "libsane" not in Path("/proc/self/maps").read_text()


def test_a_scanner_need_not_know_the_length_beforehand(glass):
    with pnm(glass, hand_scanner=True) as scanner:
        assert np.array_equal(scanner.scan().pixels, PICTURE)


def test_defaults_are_the_whole_glass_in_colour_and_padding_does_not_shear_it():
    with pattern() as plain, pattern(ppl_loss=7) as padded:
        whole, narrower = plain.scan(), padded.scan().pixels
    assert whole.dpi == 45
    assert whole.pixels.shape == (354, 354, 3)  # 200 mm each way
    assert np.array_equal(narrower, whole.pixels[:, :347])


def test_half_a_scan_is_no_scan_and_no_fault(glass):
    with pnm(glass) as scanner:
        scanner.open()
        child, whole = child_of(scanner), glass.file.read_bytes()
        for kept in (len(whole) // 2, 14):
            glass.file.write_bytes(whole[:kept])
            with pytest.raises(IncompleteScan):
                scanner.scan()
        glass.file.write_bytes(whole)
        assert np.array_equal(scanner.scan().pixels, PICTURE)
        assert child_of(scanner) == child


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resolution": 45}, "changed resolution from 45 to 75"),
        ({"brightness": 500}, "brightness.*-100 to 100"),
        ({"resolutoin": 75}, "no option 'resolutoin'.*resolution"),
        ({"resolution": "high"}, "refused resolution"),
        ({"three_pass": True}, "pass for each colour"),
        ({"status_jammed": True}, "jammed"),
    ],
)
def test_faults_are_named(glass, options, message):
    with pnm(glass, **options) as scanner, pytest.raises(DeviceError, match=message):
        scanner.scan()


def test_sixteen_bits_are_refused():
    with pattern(depth=16) as scanner, pytest.raises(DeviceError, match="16-bit"):
        scanner.scan()


def test_a_hung_or_crashed_driver_is_replaced(glass):
    with pnm(glass, deadline=1) as scanner:
        scanner.open()
        child = child_of(scanner)
        hang(glass)
        with pytest.raises(DeviceError, match="within 1 s"):
            scanner.scan()
        assert not running(child)
        glass.show(PICTURE, dpi=75)
        eventually(scanner.scan)
        os.kill(child_of(scanner), signal.SIGKILL)
        with pytest.raises(DeviceError, match="driver stopped"):
            scanner.pressed()
        eventually(lambda: np.array_equal(scanner.scan().pixels, PICTURE))


def test_another_thread_can_end_a_scan(glass):
    with pnm(glass, deadline=600) as scanner:
        scanner.open()
        hang(glass)
        closer = threading.Thread(target=lambda: (eventually(lambda: scanner._process.busy), scanner.close()))
        closer.start()
        with pytest.raises(DeviceError, match="driver stopped"):
            scanner.scan()
        closer.join()


def test_a_stuck_child_dies_with_its_parent(glass):
    script = (
        "import sys; from drivers.scanners.sane.driver import SaneScanner\n"
        "scanner = SaneScanner('pnm:0', {'filename': sys.argv[1]}, 600); scanner.open()\n"
        "print(scanner._process._process.pid, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, glass.file], **pipes) as parent:
        child = int(parent.stdout.readline())
        os.kill(child, signal.SIGSTOP)  # now nothing but SIGKILL moves it
        parent.kill()
    eventually(lambda: not running(child))


def test_a_scanner_that_appears_late_is_found_by_its_model(glass):
    config = Path(glass.env["SANE_CONFIG_DIR"])
    (config / "test.conf").write_text("number_of_devices 1\n")
    (config / "dll.conf").write_text("pnm\n")
    with closing(SaneScanner("noname frontend-tester", {}, 20, dpi=50)) as scanner:
        with pytest.raises(DeviceError, match="No scanner matching"):
            scanner.open()
        (config / "dll.conf").write_text("pnm\ntest\n")
        assert scanner.open().name == "test:0"
        assert scanner.scan().dpi == 50
    assert {device.name for device in attached_scanners(20)} == {"pnm:0", "pnm:1", "test:0"}


@pytest.mark.parametrize("wanted", ["canon lide", "LiDE 110", "genesys:libusb:001:005", LIDE.name])
def test_a_replugged_scanner_is_found_under_its_new_name(wanted):
    assert choose_device(wanted, [WEBCAM, EPSON, LIDE]) == LIDE.name


def test_the_default_is_the_only_real_scanner():
    assert choose_device("", [WEBCAM, LIDE]) == LIDE.name
    with pytest.raises(DeviceError, match="No scanner is attached"):
        choose_device("", [WEBCAM])
    with pytest.raises(DeviceError, match=r"Several.*Canon LiDE 110.*Epson"):
        choose_device("", [LIDE, EPSON])


@pytest.mark.parametrize(
    ("offered", "lowest"),
    [([1200, 300, 75], 75), ([25, 50], 50), ((1, 1200, 1), 45), ((80, 600, 0), 80), ((10, 600, 20), 50)],
)
def test_the_lowest_resolution_with_enough_detail(offered, lowest):
    assert lowest_resolution(offered) == lowest


def test_the_production_config_leaves_the_network_alone(tmp_path):
    system, local = tmp_path / "system", tmp_path / "local"
    (system / "dll.d").mkdir(parents=True)
    local.mkdir()
    (system / "dll.conf").write_text("# all\nnet\ngenesys\n#pnm\nescl\nepson2\npixma\n")
    (system / "dll.d" / "others").write_text("airscan\nhpaio\n")
    (system / "epson2.conf").write_text("usb\nnet autodiscovery\n")
    write_local_config(local, system)
    assert (local / "dll.conf").read_text().split() == ["epson2", "genesys", "hpaio", "pixma"]
    assert (local / "epson2.conf").read_text().split() == ["usb"]
    assert (local / "pixma.conf").read_text() == "networking=no\n"
