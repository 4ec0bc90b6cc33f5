"""Configures pyarrow, and converts its arrays."""

from typing import Any

import numpy as np
import pyarrow

from calculator.readers.column import Column

# The default allocator reserves 1 GiB of address space, and keeps what it has freed.
pyarrow.set_memory_pool(pyarrow.system_memory_pool())


def convert_array(array: Any) -> Column:
    """Convert an array of scalars, creating a Python object only for each distinct value."""
    if not pyarrow.types.is_dictionary(array.type):
        array = array.dictionary_encode(null_encoding="encode")
    dictionary, indices = array.dictionary, array.indices
    if len(dictionary) > len(indices):  # Parquet's covers a whole row group, not only this batch
        return convert_array(array.dictionary_decode())
    values = dictionary.to_pylist()
    if indices.null_count:
        indices = indices.cast("int32").fill_null(len(values))
        values.append(None)
    return Column(np.asarray(indices.to_numpy()), values).drop_unused_values()
