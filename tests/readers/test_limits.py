import gzip
import io
import tracemalloc

import pytest

from calculator.readers import (
    LimitExceededError,
    ParseError,
    ReadOptions,
    id_registry,
    limits,
    parse_files,
)
from calculator.readers.limits import MIB
from tests.readers.files import (
    count_by_series,
    get_error_message,
    make_inspect_log,
    make_inspect_sample,
    parse_file,
    parse_named_files,
    parse_paste,
    to_jsonl,
    to_xlsx,
    to_zip,
)


def test_samples_of_an_item_are_limited():
    assert count_by_series(parse_file("id,n,c\na,100000,1"))["c"] == {"a": (100_000, 1, 0)}
    assert "100,000 samples" in get_error_message("id,n,c\na,100001,1", LimitExceededError)
    assert "100,000 samples" in get_error_message(
        "id,pass\n" + "a,1\n" * 100_001, LimitExceededError
    )
    with pytest.raises(LimitExceededError):
        parse_named_files({"a": "id,n,c\na,60000,1", "b": "id,n,c\na,60000,2"}, merge=True)


def test_series_are_limited():
    text = "model,id,pass\n" + "".join(f"m{number},a,1\n" for number in range(200))
    assert len(parse_file(text).series) == 200
    assert "200 series" in get_error_message(text + "more,a,1", LimitExceededError)
    with pytest.raises(LimitExceededError, match="200 series"):
        parse_named_files({"a": text, "b": "model,id,pass\nm0,a,0"})


def test_item_rows_are_limited_over_all_series_and_files(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEM_ROWS", 3)
    files = {"a": "id,pass\n1,1\n2,1", "b": "id,pass\n1,0\n2,0", "c": "id,pass\n1,0"}
    assert count_by_series(parse_named_files(files, merge=True))["pass"] == {
        "1": (3, 1, 0),
        "2": (2, 1, 0),
    }
    with pytest.raises(LimitExceededError, match="3 items"):
        parse_named_files(files)
    with pytest.raises(LimitExceededError, match="3 items"):
        parse_paste("1,1,1,1", 2)


def test_unpacked_size_is_limited_over_all_files(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", MIB)
    padded = gzip.compress(to_jsonl({"id": 1, "pass": 1, "text": "x" * (MIB // 2)}).encode())
    assert parse_file(padded).series
    with pytest.raises(LimitExceededError, match="the unpacked upload is larger"):
        parse_named_files({"a": padded, "b": padded})


def test_only_what_cannot_be_streamed_has_the_lower_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 1000)
    rows = [{"id": number, "pass": 1} for number in range(100)]
    samples = [make_inspect_sample(number, 1, "C") for number in range(100)]
    archive = to_zip({"header.json": make_inspect_log(), "summaries.json": samples})
    for content in (to_jsonl(*rows), rows, archive):
        assert len(parse_file(content).series[0].items.ids) == 100
    for content, advice in [
        ({"rows": rows}, "Split the run"),
        ({"version": 2} | make_inspect_log(*samples), "inspect log convert"),
        (to_xlsx(Run=[]), "as CSV"),
    ]:
        assert advice in get_error_message(content, LimitExceededError)


def test_a_zip_with_a_huge_index_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ZIP_INDEX_BYTES", 1000)
    assert "index of members" in get_error_message(
        to_zip(dict.fromkeys(map(str, range(50)), "")), LimitExceededError
    )


def test_a_long_id_is_refused_without_being_quoted():
    assert get_error_message("id,pass\n" + "x" * 401 + ",1") == (
        "results, line 2: the id is longer than 400 characters."
    )


def test_a_cell_far_from_the_table_is_refused():
    book = to_xlsx({"XFD1048576": 1}, Run=[["id", "pass"], [1, 1]])
    assert "far from its table" in get_error_message(book, LimitExceededError)


BOMBS = {
    "gzip": lambda: gzip.compress(bytes(MIB)) * 2000,
    "deep array": lambda: b"[" * MIB,
    "deep field": lambda: b'{"id": 1, "pass": 1, "x": ' + b"[" * MIB + b"]" * MIB + b"}",
    "giant line": lambda: b'{"id": 1, "pass": 1}\n{"id": "' + b"x" * 20 * MIB,
    "giant row": lambda: b"id,pass\n" + b"," * 3 * MIB,
    "endless row": lambda: b"id,pass\n" + b'"' + b"x" * 50 * MIB,
    "tiny entries": lambda: b'[{"id": 1, "pass": 1},' + b"{}," * 3 * MIB + b"{}]",
    "giant entry": lambda: b'{"eval": {"a": [' + b'{"status":"pass"},' * 2**20 + b"{}]}}",
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_refused_within_a_memory_cap(bomb, monkeypatch, caplog):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 64 * MIB)
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 4 * MIB)
    monkeypatch.setattr(limits, "MAX_ROW_COUNT", 100_000)
    stream = io.BytesIO(BOMBS[bomb]())
    tracemalloc.start()
    try:
        with pytest.raises(ParseError):
            parse_files([("bomb", stream)], ReadOptions())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert not caplog.records
    assert peak < 64 * MIB


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        (
            "MAX_LABEL_BYTES",
            "id,pass\n" + "".join(f"{n:099},1\n" for n in range(9)),
            "Use shorter ids",
        ),
        ("MAX_ROW_COUNT", "id,pass\n" + "a,1\n" * 501, "with n and c"),
        ("MAX_ROW_COUNT", [{"id": 1, "score": [True] * 501}], "samples in lists"),
        ("MAX_RETAINED_BYTES", "id,pass\na,1", "of memory"),
    ],
    ids=["labels", "rows", "lists", "memory"],
)
def test_what_is_held_in_memory_is_limited(monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 500)
    assert message in get_error_message(content, LimitExceededError)


def test_ids_keep_their_order_when_repeats_are_removed_along_the_way(monkeypatch):
    monkeypatch.setattr(id_registry, "MIN_PENDING_COUNT", 0)
    files = {str(n): f"id,pass\n{n + 1},1\n{n},0" for n in range(20)}
    counts = count_by_series(parse_named_files(files, merge=True))["pass"]
    assert list(counts) == ["1", "0", *map(str, range(2, 21))]
    assert counts["7"] == (2, 1, 0)
