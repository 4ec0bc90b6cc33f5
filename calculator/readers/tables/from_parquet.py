"""Loads Parquet in batches, reading only the columns that are needed."""

from functools import partial
from typing import Any

import pyarrow
lazy from pyarrow import parquet

from calculator.readers import limits
from calculator.readers.decoding import arrow
from calculator.readers.decoding.source import Source
from calculator.readers.errors import ParseError
from calculator.readers.tables import names
from calculator.readers.tables.from_json import add_cells, flatten_record
from calculator.readers.tables.table import PREVIEW_ROW_COUNT, Table, TableBuilder

BATCH_VALUE_COUNT = 2**17


def load_parquet(source: Source) -> Table:
    try:
        return _read_parquet(source)
    except pyarrow.ArrowInvalid:
        raise ParseError("the Parquet file is cut short or damaged.") from None


def _read_parquet(source: Source) -> Table:
    metadata = parquet.read_metadata(source.stream)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    paths = [metadata.schema.column(index).path for index in range(metadata.num_columns)]
    column_names = [path.partition(".list.")[0].partition(".key_value.")[0] for path in paths]
    builder = TableBuilder(source, column_names)
    loaded = [
        i
        for i, name in enumerate(column_names)
        if _is_loaded(builder, name, paths[i], metadata.schema.column(i))
    ]
    chunks = [group.column(index) for group in groups for index in loaded]
    limits.check_unpacked_size(sum(chunk.total_uncompressed_size for chunk in chunks))
    # Long cells and long lists both make for smaller batches.
    weight = sum(chunk.num_values + chunk.total_uncompressed_size // 64 for chunk in chunks)
    batch_size = max(1, BATCH_VALUE_COUNT * metadata.num_rows // max(weight, 1))
    file = parquet.ParquetFile(
        source.stream, metadata=metadata, read_dictionary=paths, buffer_size=2**16, pre_buffer=False
    )
    loaded_names = list(dict.fromkeys(column_names[index] for index in loaded))
    for batch in file.iter_batches(batch_size, columns=loaded_names, use_threads=False):
        builder.start_batch(batch.num_rows, partial(_locate_row, builder.row_count))
        table = pyarrow.Table.from_batches([batch])
        while any(map(pyarrow.types.is_struct, table.schema.types)):
            table = table.flatten()
        for name, array in zip(table.column_names, map(_widen_floats, table.columns), strict=True):
            if pyarrow.types.is_nested(array.type) or pyarrow.types.is_null(array.type):
                add_cells(builder, name, array.to_pylist())
            elif builder.get_storage(name):
                builder.add_column(name, arrow.convert_array(array.combine_chunks()))
    first_batch = next(file.iter_batches(PREVIEW_ROW_COUNT, use_threads=False), None)
    first_rows = first_batch.to_pylist() if first_batch else []
    return builder.build_table([dict(flatten_record(row)) for row in first_rows])


def _widen_floats(array: Any) -> Any:
    """Convert float32 through text, or 0.7 would become 0.69999999 and fail `threshold=0.7`."""
    if array.type == pyarrow.float32():
        return array.cast("string").cast("float64")
    if getattr(array.type, "value_type", None) == pyarrow.float32():
        return array.cast(pyarrow.list_(pyarrow.string())).cast(pyarrow.list_(pyarrow.float64()))
    return array


def _is_loaded(builder: TableBuilder, name: str, path: str, column: Any) -> bool:
    storage = builder.get_storage(name)
    if name == path or name in names.SAMPLE_LISTS:
        return bool(storage) or name != path
    is_boolean = column.physical_type == "BOOLEAN"
    return bool(storage and (storage.accepts_lists or storage.accepts_nested or is_boolean))


def _locate_row(first_row: int, index: int) -> str:
    return f"row {first_row + index + 1:,}"
