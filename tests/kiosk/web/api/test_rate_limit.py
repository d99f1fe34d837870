import pytest

from kiosk.web.api import rate_limit


def test_a_burst_passes_and_then_the_steady_rate(monkeypatch):
    limit, now = rate_limit.RateLimit(per_second=2, burst=3), 100.0
    monkeypatch.setattr(rate_limit, "monotonic", lambda: now)
    assert [limit.wait("one") for _ in range(5)] == pytest.approx([0, 0, 0, 0.5, 0.5])
    assert not limit.wait("another")
    now += 0.5
    assert [limit.wait("one") for _ in range(2)] == pytest.approx([0, 0.5])
