from tests.kiosk.daemon.soak import QUICK_FAULTS, soak


def test_a_short_soak(tmp_path):
    report = soak(tmp_path, 5 * len(QUICK_FAULTS), 5, QUICK_FAULTS)
    assert report["pulses"] > 10
    assert report["outages"] and report["unlocks"]
    assert set(report["outcomes"]) >= {"granted", "refused", "no_match", "retry", "out_of_service"}
