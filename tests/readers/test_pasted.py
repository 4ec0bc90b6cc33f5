import pytest

from calculator.readers import ParseError
from tests.readers.files import count_by_item, parse_paste


@pytest.mark.parametrize(
    ("text", "n"),
    [
        ("3, 0, 10", 10),
        ("3\r\n\r\n0\r\n10\r\n", 10),
        ("[3, 0, 10]", 10),
        ("3\t0\t10", 10),
        ("3/10,0 / 10\n10/10,", None),
        ("n,c\n10,3\n10,0\n10,10", None),
        ("2025 run\nid\tn\tc\n1\t10\t3\n2\t10\t0\n3\t10\t10", None),
        ('```json\n{"n": 10, "c": 3}\n{"n": 10, "c": 0}\n{"n": 10, "c": 10}\n```', None),
    ],
)
def test_counts_may_be_pasted_in_many_ways(text, n):
    (series,) = parse_paste(text, n).series
    assert count_by_item(series) == {"1": (10, 3, 0), "2": (10, 0, 0), "3": (10, 10, 0)}


def test_a_pair_keeps_its_own_n():
    run = parse_paste("3, 1/4", 10)
    assert count_by_item(run.series[0]) == {"1": (10, 3, 0), "2": (4, 1, 0)}
    assert run.series[0].metadata.positional_ids
    assert run.notes == ["Counts written as c/n use their own n, not 10."]


@pytest.mark.parametrize(
    ("text", "n", "message"),
    [
        ("3, 4", None, "give n"),
        ("3\n4, 11", 10, "line 2, value 3: there are more passes than the 10 samples"),
        ("3, 0.5", 10, "“0.5” is not a count"),
        ("3, four", 10, "“four” is not a count"),
        ("-1", 10, "“-1” is not a count"),
        ("3/", 10, "a count is missing"),
        ("3,,4", 10, "missing between two commas"),
        ("5/1,000", 10, "without a comma"),
        ("1\t3\n2\t5", 10, "look like columns"),
        ("1,3\n2,5\n3,7\n", 10, "look like columns"),
        (" \n", 10, "no counts"),
    ],
)
def test_ambiguous_counts_are_refused(text, n, message):
    with pytest.raises(ParseError, match=message):
        parse_paste(text, n)
