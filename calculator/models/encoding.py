"""The stored format of a series, written out field by field. A change here needs a migration."""

import hashlib
from collections.abc import Mapping
from compression import zstd
from decimal import Decimal
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa

from calculator.series import (
    Grouping,
    Items,
    ItemUsage,
    ParsedSeries,
    Role,
    Samples,
    Scale,
    SeriesMetadata,
    StatedScore,
    Usage,
)

FORMAT_VERSION = 2
COMPRESSION_LEVEL = 1

type Blob = bytes | memoryview
type Json = dict[str, Any]


def encode_columns(columns: Mapping[str, NDArray[Any] | None]) -> bytes:
    """Return a MessagePack map from each name to its dtype, stored dtype and compressed values."""
    entries = {}
    for name, column in columns.items():
        if column is not None:
            stored = _narrow_column(column)
            values = zstd.compress(
                np.ascontiguousarray(stored).view(np.uint8).data, COMPRESSION_LEVEL
            )
            entries[name] = column.dtype.str, stored.dtype.str, values
    return msgspec.msgpack.encode(entries)


def decode_columns(blob: Blob, prefix: str = "") -> dict[str, NDArray[Any]]:
    """Decompress the columns whose names start with `prefix`, and strip it from their names."""
    entries = msgspec.msgpack.decode(blob, type=dict[str, tuple[str, str, memoryview]])
    return {
        name.removeprefix(prefix): np.frombuffer(zstd.decompress(values), stored_dtype).astype(
            dtype, copy=False
        )
        for name, (dtype, stored_dtype, values) in entries.items()
        if name.startswith(prefix)
    }


def _narrow_column(column: NDArray[Any]) -> NDArray[Any]:
    """Most columns fit in bytes without loss, which makes them much quicker to decompress."""
    if column.itemsize > 1 and column.min(initial=0) >= 0 and column.max(initial=0) < 256:
        narrowed = column.astype(np.uint8)
        if (narrowed == column).all():
            return narrowed
    return column


def encode_samples(samples: Samples) -> bytes:
    return encode_columns(
        {
            "item": samples.item_index,
            "score": samples.score,
            "repeat_count": samples.repeat_count,
            "errored": samples.errored,
            "truncated": samples.truncated,
            "answer_code": samples.answer_code,
        }
    )


def decode_samples(blob: Blob) -> Samples:
    columns = decode_columns(blob)
    return Samples(
        item_index=columns["item"],
        score=columns["score"],
        repeat_count=columns["repeat_count"],
        errored=columns["errored"],
        truncated=columns.get("truncated"),
        answer_code=columns.get("answer_code"),
    )


def encode_item_usage(item_usage: Mapping[Role, ItemUsage]) -> bytes:
    return encode_columns(
        {
            f"{role}.{name}": column
            for role, columns in item_usage.items()
            for name, column in columns.items()
        }
    )


def decode_item_usage(blob: Blob, role: Role) -> ItemUsage:
    return decode_columns(blob, f"{role}.")


def encode_ids(ids: list[str]) -> bytes:
    return encode_columns(_split_strings(ids))


def decode_ids(blob: Blob) -> pa.StringArray:
    return _join_strings(decode_columns(blob))


def compute_digest(encoded_ids: bytes) -> str:
    return hashlib.sha256(encoded_ids).hexdigest()


def encode_labels(items: Items) -> bytes:
    columns = {"content.hashes": items.content_hashes}
    for index, grouping in enumerate(items.groupings.values()):
        parts = {"codes": grouping.codes, **_split_strings(grouping.labels)}
        columns |= {f"{index}.{name}": column for name, column in parts.items()}
    return encode_columns(columns)


def decode_grouping(blob: Blob, index: int) -> Grouping:
    columns = decode_columns(blob, f"{index}.")
    return Grouping(_join_strings(columns).to_pylist(), columns["codes"])


def decode_content_hashes(blob: Blob) -> NDArray[np.uint64] | None:
    return decode_columns(blob, "content.").get("hashes")


def encode_details(series: ParsedSeries) -> Json:
    """Return the metadata that has no database column of its own."""
    metadata = series.metadata
    return {
        "format": metadata.format,
        "is_harness_scorer": metadata.is_harness_scorer,
        "positional_ids": metadata.positional_ids,
        "scale": [metadata.scale.minimum, metadata.scale.maximum],
        "pass_threshold": metadata.pass_threshold,
        "partial_count": metadata.partial_count,
        "has_scores": metadata.has_scores,
        "scores_are_means": metadata.scores_are_means,
        "is_unfinished": metadata.is_unfinished,
        "default_cluster": metadata.default_cluster,
        "stated": [[s.k, s.value, s.why_different, s.is_mean] for s in metadata.stated],
        "usage": _encode_usage(metadata.usage),
        "judge_model": metadata.judge_model,
        "judge_usage": _encode_usage(metadata.judge_usage),
        "column_roles": metadata.column_roles,
        "notes": metadata.notes,
        "groupings": list(series.items.groupings),
        "has_answers": series.samples.answer_code is not None,
    }


def decode_details(details: Json, *, task: str, model: str, scorer: str) -> SeriesMetadata:
    return SeriesMetadata(
        format=details["format"],
        task=task,
        model=model,
        scorer=scorer,
        is_harness_scorer=details["is_harness_scorer"],
        positional_ids=details["positional_ids"],
        scale=Scale(*details["scale"]),
        pass_threshold=details["pass_threshold"],
        partial_count=details["partial_count"],
        has_scores=details["has_scores"],
        scores_are_means=details["scores_are_means"],
        is_unfinished=details.get("is_unfinished", False),
        default_cluster=details["default_cluster"],
        stated=tuple(StatedScore(*values) for values in details["stated"]),
        usage=decode_usage(details["usage"]),
        judge_model=details["judge_model"],
        judge_usage=decode_usage(details["judge_usage"]),
        column_roles=tuple((name, role) for name, role in details["column_roles"]),
        notes=tuple(details["notes"]),
    )


def decode_usage(values: Json | None) -> Usage | None:
    if values is None:
        return None
    return Usage(
        samples=values["samples"],
        calls=values["calls"],
        prompt_tokens=values["prompt_tokens"],
        output_tokens=values["output_tokens"],
        reasoning_tokens=values["reasoning_tokens"],
        cost=None if values["cost"] is None else Decimal(values["cost"]),
        cache_read_tokens=values.get("cache_read_tokens"),
        cache_write_tokens=values.get("cache_write_tokens"),
        first_prompt_tokens=values.get("first_prompt_tokens"),
        min_first_prompt_tokens=values.get("min_first_prompt_tokens"),
    )


def _encode_usage(usage: Usage | None) -> Json | None:
    if usage is None:
        return None
    return {
        "samples": usage.samples,
        "calls": usage.calls,
        "prompt_tokens": usage.prompt_tokens,
        "output_tokens": usage.output_tokens,
        "reasoning_tokens": usage.reasoning_tokens,
        "cost": None if usage.cost is None else str(usage.cost),
        "cache_read_tokens": usage.cache_read_tokens,
        "cache_write_tokens": usage.cache_write_tokens,
        "first_prompt_tokens": usage.first_prompt_tokens,
        "min_first_prompt_tokens": usage.min_first_prompt_tokens,
    }


def _split_strings(strings: list[str]) -> dict[str, NDArray[Any]]:
    """Return Arrow's layout, which loads without creating a Python object for each string."""
    _, offset_buffer, text = pa.array(strings, pa.string()).buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1)
    return {"lengths": np.diff(offsets), "text": np.frombuffer(text, np.uint8, int(offsets[-1]))}


def _join_strings(columns: Mapping[str, NDArray[Any]]) -> pa.StringArray:
    offsets = np.cumulative_sum(columns["lengths"], dtype=np.int32, include_initial=True)
    buffers = pa.py_buffer(offsets), pa.py_buffer(columns["text"])
    return pa.StringArray.from_buffers(len(offsets) - 1, *buffers)
