"""The PINs that a guesser tries first. Tried across many IDs, a handful of them would open most doors."""

from itertools import pairwise, permutations

KEYPAD_LINES = ("123", "456", "789", "147", "258", "369", "159", "357")
STROKES = [stroke for line in KEYPAD_LINES for stroke in (line, line[::-1])]
KEYPAD_PATTERNS = {"".join(strokes) for length in (2, 3) for strokes in permutations(STROKES, length)}
COUNTING_IN_EVENS = "24681012141618"
FEWEST_DIFFERENT_DIGITS = 3  # worn keys or a glance give away a PIN of fewer


def is_easy(pin: str, *known: str) -> bool:
    """`known` is what a guesser can learn about its owner, such as their ID and the number on their card."""
    return (
        len(set(pin)) < FEWEST_DIFFERENT_DIGITS  # 000000, 101001
        or pin in (pin + pin)[1:-1]  # 123123
        or pin == pin[::-1]  # 123321
        or pin[::2] == pin[1::2]  # 112233
        or _counts(pin)  # 123456, 135790
        or (set(pin[1::2]) == {"0"} and _counts(pin[::2]))  # 102030
        or COUNTING_IN_EVENS.startswith(pin)
        or pin in KEYPAD_PATTERNS  # 147258, 159753
        or any(pin.lstrip("0") == text.lstrip("0") for text in known)
    )


def _counts(digits: str) -> bool:
    """In even steps, up or down, but for at most one digit at either end."""
    steps = [(int(second) - int(first)) % 10 for first, second in pairwise(digits)]
    return len(set(steps[1:])) == 1 or len(set(steps[:-1])) == 1
