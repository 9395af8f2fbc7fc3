import pytest

from nodes_library.conditions import Condition
from nodes_library.errors import StepError


def holds(value, op, to=None, **more):
    return Condition(value="{{ v }}", op=op, to=to, **more).holds({"v": value, "typed": "a.c"})


@pytest.mark.parametrize(
    ("value", "op", "to", "expected"),
    [
        ("10", "greater_than", "9", True),
        (" 10\n", "greater_than", 9, True),
        ("１０", "greater_than", 9, True),
        ("1,234,567", "greater_than", 1000000, True),
        ("2,5", "less_than", 3, True),
        ("1.234,5", "greater_than", 1234, True),
        ("1,234", "greater_than", 1, True),
        ("many", "greater_than", 0, False),
        ("nan", "less_than", 0, False),
        ("1.0", "equals", 1, True),
        ("12345678901234567890", "equals", "12345678901234567891", False),
        (" Pass\n", "equals", "pass", True),
        (True, "equals", "yes", True),
        (True, "equals", True, True),
        ("True", "equals", True, True),
        (False, "not_equals", "true", True),
        (True, "equals", 1, False),
        ("My PARCEL", "contains", "parcel", True),
        (["cart", 10], "contains", "car", False),
        (["cart", 10], "contains", "10", True),
        ("abc", "matches", "^A", False),
        ("abc", "matches", "^{{ typed }}$", False),
        ("abc", "matches", "{{ typed }}", True),
        (0, "empty", None, False),
        (False, "empty", None, False),
        (" \n", "empty", None, True),
        ([], "not_empty", None, False),
    ],
)
def test_holds(value, op, to, expected):
    assert holds(value, op, to) is expected


def test_case_counts_when_asked():
    assert not holds("Pass", "equals", "pass", match_case=True)


def test_a_number_that_can_be_read_two_ways_is_not_guessed():
    with pytest.raises(StepError, match="thousands or decimals"):
        holds("1,234", "greater_than", 100)


def test_a_pattern_that_would_never_finish_is_given_up():
    with pytest.raises(StepError, match="takes too long"):
        holds("a" * 60 + "!", "matches", "^(a|aa)+$")
