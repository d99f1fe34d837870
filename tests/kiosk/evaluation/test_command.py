import json
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pyeer.eer_info import get_eer_stats
from typer.testing import CliRunner

from kiosk.cli.main import app
from kiosk.demo.hands import generate
from kiosk.evaluation.methods import METHODS
from kiosk.matching.curves import equal_error
from tests.support.hands import real_folder

HOSTILE = "[red]<img src=x>\x1b[2J"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pyeer")


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)])


def save(folder, people, placements):
    for person in people:
        (folder / f"p{person}").mkdir(parents=True)
        for placement in placements:
            Image.fromarray(generate(person, placement)).save(
                folder / f"p{person}" / f"{placement}.BMP", dpi=(45, 45)
            )
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The whole command, on 11 people with three scans, one of them broken, and two people who came back."""
    root = tmp_path_factory.mktemp("evaluate")
    first, later = save(root / "first", range(11), range(3)), save(root / "later", (0, 1), (3, 4))
    (first / "p2" / "2.BMP").unlink()
    (first / "p2" / f"{HOSTILE}.png").write_text("not an image")
    (first / "p3" / "Thumbs.db").write_text("litter")
    (first / "p3" / "._0.BMP").write_text("litter")
    command = [Path(sys.executable).with_name("hand-kiosk"), "evaluate", first, "--revisit", later]
    done = subprocess.run([*command, "--out", root / "out"], capture_output=True, text=True, cwd=root)
    assert done.returncode == 0, done.stderr
    return root / "out", done.stdout, json.loads((root / "out" / "results.json").read_text())


def test_every_method_goes_through_every_experiment(finished):
    _, terminal, results = finished
    tables = results["tables"]
    assert (results["people"], results["scans"], len(results["failures"])) == (11, 37, 1)
    assert list(tables["enrolment"]["rows"]) == [method.name for method in METHODS]
    for name in ("population", "population_eer", "lapse", "strangers"):
        assert list(tables[name]["rows"]) == [method.name for method in METHODS if not method.variant]
    assert list(tables["features"]["rows"]["ica2-shape"]) == ["10"]
    assert list(tables["features"]["rows"]["art-shape"])[-1] == "400"
    assert "ica1-shape" in tables["unseen"]["rows"]
    assert all(table["title"] in terminal for table in tables.values())


def test_the_broken_file_is_the_default_matchers_only_miss(finished):
    tables = finished[2]["tables"]
    rank_1, door = tables["enrolment"]["rows"]["door-fused"]["Rank-1"], tables["door"]["rows"]["door-fused"]
    assert (rank_1["count"], rank_1["attempts"]) == (32, 33)
    assert rank_1["low"] < rank_1["value"] < rank_1["high"]
    assert (door["Strangers let in"]["count"], door["Strangers let in"]["attempts"]) == (0, 32)
    assert door["Admitted at a later sitting"]["count"] == 4


def test_pyeer_reads_the_score_files_and_agrees(finished):
    out, _, results = finished
    for name, row in results["tables"]["enrolment"]["rows"].items():
        stats = get_eer_stats(
            *(np.loadtxt(out / "scores" / f"{name}.{kind}.txt") for kind in ("genuine", "impostor"))
        )
        assert stats.eer_low - 0.002 <= row["EER"]["value"] <= stats.eer_high + 0.002, name


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.floats(0.5, 4))
def test_the_equal_error_rate_is_pyeers(seed, separation):
    random = np.random.default_rng(seed)
    genuine, impostor = random.normal(separation, 1, 500), random.normal(0, 1, 5000)
    expected = get_eer_stats(genuine, impostor).eer
    assert equal_error(genuine, impostor).rate == pytest.approx(expected, abs=1 / 500)  # one genuine score


def test_the_report_is_private_and_self_contained(finished):
    page = finished[0] / "report.html"
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert re.findall(r'(?:src|href)="([^,"]*)', page.read_text()) == ["data:image/png;base64"] * 4


def test_a_file_name_stays_text(finished):
    out, terminal, _ = finished
    assert "[red]<img src=x>" in terminal
    assert "\x1b" not in terminal
    assert "[red]&lt;img src=x&gt;" in (out / "report.html").read_text()


def test_the_smallest_collection_works_and_nothing_is_written_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = save(tmp_path / "scans", range(4), range(2))
    before = set(tmp_path.rglob("*"))
    result = evaluate(folder, "--json")
    assert json.loads(result.stdout)["tables"]["enrolment"]["rows"]["door-fused"]["Rank-1"]["count"] == 8
    assert set(tmp_path.rglob("*")) == before


def test_unfit_input_is_refused_with_its_cause(tmp_path):
    few, others = save(tmp_path / "few", range(3), range(2)), save(tmp_path / "others", [9], [0])
    copied = save(tmp_path / "copied", range(4), range(2))
    shutil.copy(copied / "p1" / "0.BMP", copied / "p1" / "again.bmp")
    for arguments, cause in [
        ([copied], "again.bmp"),
        ([few / "p0"], "subfolder"),
        ([few], "there are 3"),
        ([few, "--dpi", 300], "At 300 dpi"),
        ([few, "--revisit", others], "p9"),
        ([few, "--method", "magic"], "door-fused"),
    ]:
        result = evaluate(*arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True), result.output


def test_on_real_flatbed_scans_the_door_leads_and_its_estimate_is_honest():
    methods = ["--method", "door-fused", "--method", "ica2-shape"]
    tables = json.loads(evaluate(real_folder("flatbed"), "--json", *methods).stdout)["tables"]
    rank_1 = {name: row["Rank-1"]["value"] for name, row in tables["enrolment"]["rows"].items()}
    assert 0.7 < rank_1["ica2-shape"] < rank_1["door-fused"]
    for row in tables["estimate"]["rows"].values():
        assert row["Bound 5%"]["value"] <= 0.05
        assert row["Bound 1%"]["value"] <= 0.01
