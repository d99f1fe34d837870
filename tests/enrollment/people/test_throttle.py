"""A keypad's allowance of wrong PINs."""

from enrollment.people import throttle
from tests.support.sites import jump


def waits(store, ids):
    return [throttle.begin_guess(store, str(id)).keypad_wait for id in ids]


def test_guesses_across_ids_slow_one_keypad_and_a_right_pin_earns_none_back(store):
    jump(store)
    for id in range(throttle.KEYPAD_ALLOWANCE):
        assert waits(store, ["insider"]) == [0]
        throttle.guessed_right(store, "insider")
        guess = throttle.begin_guess(store, str(id))
        assert (guess.keypad_wait, guess.suspicious) == (0, id == throttle.KEYPAD_ALLOWANCE - 1)
    assert waits(store, ["insider", 50, 51]) == [120] * 3
    assert waits(store.at("side"), [50]) == [0]
    jump(store, minutes=2)
    assert waits(store, [50, 51]) == [0, 120]

    jump(store, days=-30)  # the wait must not last until the clock has caught up
    assert waits(store, [51]) == [120]
    jump(store, minutes=2)
    assert waits(store, [51]) == [0]


def test_a_matching_hand_does_not_wipe_out_guesses_at_the_pin(store):
    for _ in range(throttle.FREE_ATTEMPTS):
        throttle.begin_guess(store, "1")
    throttle.succeed(store, "1")
    assert throttle.begin_guess(store, "1").id_wait > 0
    assert throttle.wait(store, "1", [throttle.HAND]) == 0
