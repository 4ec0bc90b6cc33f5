"""Small result files, and short ways to read them."""

import io
import json
import zipfile

import numpy as np
import openpyxl
import pytest

from calculator.readers import (
    AmbiguousTableError,
    ColumnMapping,
    ParseError,
    ReadOptions,
    parse_files,
    parse_pasted_text,
)


def to_bytes(content):
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    return content.encode() if isinstance(content, str) else content


def make_options(**fields):
    """Take the fields of ReadOptions and of ColumnMapping side by side."""
    columns = {name: fields.pop(name) for name in vars(ColumnMapping()) if name in fields}
    return ReadOptions(ColumnMapping(**columns), **fields)


def parse_named_files(files, merge=None, **options):
    streams = [(name, io.BytesIO(to_bytes(content))) for name, content in files.items()]
    return parse_files(streams, make_options(merge=merge, **options))


def parse_file(content, name="results", **options):
    return parse_named_files({name: content}, **options)


def parse_series(content, name="results", **options):
    (series,) = parse_file(content, name, **options).series
    return series


def parse_paste(text, n=None):
    return parse_pasted_text(text, ReadOptions(n=n))


def get_error_message(content, error_type=ParseError, **options):
    with pytest.raises(error_type) as error_info:
        parse_file(content, **options)
    return str(error_info.value)


def get_ambiguity(content, **options):
    """Return the message and the suggested mapping of a table that needs the column picker."""
    with pytest.raises(AmbiguousTableError) as error_info:
        parse_file(content, **options)
    return str(error_info.value), error_info.value.preview.suggested_mapping


def count_by_item(series):
    """Return {id: (n, c, errored)}, where a pass is full marks."""
    samples = series.samples
    flags = 1, samples.score == series.metadata.scale.maximum, samples.errored
    counts = [np.bincount(samples.item_index, samples.repeat_count * flag) for flag in flags]
    return dict(zip(series.items.ids, map(tuple, np.transpose(counts).tolist()), strict=True))


def count_by_series(run):
    return {series.name: count_by_item(series) for series in run.series}


def list_scores(series):
    return series.samples.score.repeat(series.samples.repeat_count).tolist()


def list_labels(series, name):
    grouping = series.items.groupings[name]
    return [grouping.labels[code] for code in grouping.codes]


def to_jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def to_zip(members, method=zipfile.ZIP_ZSTANDARD):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), to_bytes(content), method)
    return saved.getvalue()


def to_xlsx(cells=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for address, value in (cells or {}).items():
            sheet[address] = value
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def make_inspect_sample(item, epoch, value, **more):
    return {"id": item, "epoch": epoch, "scores": {"match": {"value": value}}, **more}


def make_inspect_log(*samples, task="sums", model="lab/m", **more):
    run = {"task": task, "model": model}
    return {"status": "success", "eval": run, "plan": {}, "samples": list(samples), **more}


def make_lm_eval_row(doc_id, filter="none", **metrics):
    return {
        "doc_id": doc_id,
        "resps": [["a", "b"]],
        "filter": filter,
        "metrics": list(metrics),
        **metrics,
    }
