"""Anybody's arrays as the few kinds of column that the library reads."""

from __future__ import annotations

from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError

#: Contiguous int32, int64 or float64, or the offsets and bytes of texts.
Column: TypeAlias = NDArray[Any] | tuple[NDArray[np.int64], NDArray[np.uint8]]

_DLPACK_CUDA = (2, 13)
_INT64 = np.iinfo(np.int64)
_INTEGERS = frozenset(map(np.dtype, ("int32", "int64")))
_NUMBERS = _INTEGERS | {np.dtype("float64")}


def as_array(values: Any) -> NDArray[Any]:
    """A view wherever that is possible. An array on a GPU is copied once its stream has run."""
    if isinstance(values, np.ndarray):
        return values
    if hasattr(values, "detach"):
        values = values.detach()
    if hasattr(values, "__dlpack_device__") and not _is_arrow(values):
        kind, ordinal = values.__dlpack_device__()
        if kind in _DLPACK_CUDA:
            return _core.download(values.__dlpack__(stream=_core.gpu_stream(ordinal)))
        if not hasattr(values, "__array__"):
            return np.from_dlpack(values)
    if isinstance(values, range):
        return np.arange(values.start, values.stop, values.step)
    if hasattr(values, "__array__"):
        return np.asarray(values)
    return objects(list(values))


def objects(items: list[Any]) -> NDArray[np.object_]:
    """One item in each cell, even if it is a list or a tuple."""
    return np.fromiter(items, object, len(items))


def name_column(values: Any, what: str) -> Column:
    """Ids or labels: integers or texts, with none missing."""
    if _is_ready(values, _INTEGERS):
        return values
    column, missing = _read(values, what)
    if missing is not None and missing.any():
        raise InputError(f"{what}: item {missing.argmax()} is missing")
    if isinstance(column, tuple) or column.dtype.kind != "f":
        return _as_texts(column) if _too_large(column) else _plain(column)
    # Loaders often give whole numbers as floats. Past the mantissa, two ids may have become one.
    exact = (np.trunc(column) == column) & (
        abs(column) <= 2.0 ** (np.finfo(column.dtype).nmant + 1)
    )
    if not exact.all():
        row = exact.argmin()
        raise InputError(
            f"{what}: item {row} is {column[row]}, which is no exact integer or string"
        )
    return column.astype(np.int64)


def value_column(values: Any, what: str, *, weights: bool = False) -> Column:
    """Numbers or texts. A missing one is stored as an empty cell of a file is."""
    if _is_ready(values, _NUMBERS):
        return values
    column, missing = _read(values, what)
    if isinstance(column, tuple):
        return column
    if _too_large(column):
        # As a weight it is refused where it is used; otherwise it is a pattern of bits.
        column = np.minimum(column, _INT64.max) if weights else column.view(np.int64)
    if missing is None or not missing.any():
        return _plain(column)
    if weights or column.dtype.kind == "f":
        return np.where(missing, np.nan, column.astype(np.float64))
    return np.where(missing, _INT64.min, column.astype(np.int64))


def _is_ready(values: Any, dtypes: frozenset[np.dtype[Any]]) -> TypeGuard[NDArray[Any]]:
    if type(values) is not np.ndarray or values.ndim != 1 or values.dtype not in dtypes:
        return False
    flags = values.flags
    return flags.c_contiguous and flags.aligned


def _read(values: Any, what: str) -> tuple[Column, NDArray[np.bool_] | None]:
    """Texts or an array of any numbers, and which of them are missing."""
    if type(values) is list:
        return _read_objects(values, what)
    if type(values) is not np.ndarray:
        if isinstance(values, str | bytes):
            raise InputError(f"{what} must be a column of values, not one string")
        if isinstance(values, np.ma.MaskedArray):
            return _read(values.data, what)[0], np.ma.getmaskarray(values)
        if _is_arrow(values):
            return _read_arrow(values, what)
        if hasattr(values, "isna") and not isinstance(values.dtype, np.dtype):
            return _read_pandas_extension(values, what)
        values = as_array(values)
    if values.ndim != 1:
        raise InputError(f"{what} must have one dimension, not the shape {values.shape}")
    kind = values.dtype.kind
    if kind in "biuf":
        return values, None
    if kind in "mM":
        return values.view(np.int64), np.isnat(values)
    if kind in "OSTU":
        return _read_objects(values.tolist(), what)
    raise InputError(f"{what} must hold real numbers or strings, not {values.dtype}")


def _read_objects(items: list[Any], what: str) -> tuple[Column, NDArray[np.bool_] | None]:
    if not items:
        return np.empty(0, np.int64), None
    types = {str} if isinstance(items[0], str) else set(map(type, items))
    if all(issubclass(each, int | np.integer) for each in types):
        try:
            return np.fromiter(items, np.int64, len(items)), None
        except OverflowError:
            pass
    elif all(issubclass(each, int | float | np.number | None) for each in types):
        numbers = np.array(items, np.float64)
        return numbers, np.isnan(numbers)

    offsets, data, other = _core.join_texts(items)
    if other is None:
        return (offsets, data), None
    missing = np.zeros(len(items), bool)
    for row in np.flatnonzero(np.diff(offsets) == 0):
        missing[row] = _is_missing(items[row], f"{what}: item {row}")
    return (offsets, data), missing


def _is_missing(item: Any, place: str) -> bool:
    if isinstance(item, str | bytes):
        return False
    if (
        item is None
        or type(item).__name__ == "NAType"
        or (isinstance(item, float) and item != item)
    ):
        return True
    raise InputError(f"{place} is {item!r:.60}, which is no integer or string")


def _is_arrow(values: Any) -> bool:
    return type(values).__module__.startswith("pyarrow")


def is_arrow_text(values: Any) -> bool:
    """Whether its strings can be read without making an object of each."""
    if _is_arrow(values):
        return "string" in str(getattr(values, "type", ""))
    dtype = getattr(values, "dtype", None)
    return getattr(dtype, "storage", None) == "pyarrow" and "str" in str(dtype)


def _read_pandas_extension(values: Any, what: str) -> tuple[Column, NDArray[np.bool_] | None]:
    try:
        import pyarrow as pa

        return _read_arrow(pa.array(values), what)
    except (ImportError, TypeError, UnicodeError) as error:
        if isinstance(error, InputError):
            raise
        return _read_objects(values.tolist(), what)


def _read_arrow(values: Any, what: str) -> tuple[Column, NDArray[np.bool_] | None]:
    import pyarrow as pa

    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    kind = values.type
    is_text = "string" in str(kind) or "binary" in str(kind)
    if pa.types.is_nested(kind):
        raise InputError(f"{what} must hold real numbers or strings, not {kind}")
    if is_text:
        values = values.cast(pa.large_binary())
    elif pa.types.is_decimal(kind) or pa.types.is_null(kind):
        values = values.cast(pa.float64())
    elif pa.types.is_temporal(kind):
        values = values.cast(pa.int32() if kind.bit_width == 32 else pa.int64())
    elif pa.types.is_boolean(kind):
        values = values.cast(pa.int8())

    missing = None
    if values.null_count:
        missing = np.asarray(values.is_null())
        values = values.fill_null(b"" if is_text else 0)
    if not is_text:
        return _read(np.asarray(values), what)[0], missing
    if len(values) == 0:
        return _read_objects([], what)
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    _, offsets, data = values.buffers()
    ends = np.frombuffer(offsets, np.int64, len(values) + 1, 8 * values.offset)
    return (ends, np.frombuffer(data or b"\0", np.uint8)), missing


def _too_large(column: Column) -> bool:
    if isinstance(column, tuple) or column.dtype.kind != "u" or column.itemsize < 8:
        return False
    return bool(column.max(initial=0) > _INT64.max)


def _as_texts(column: Any) -> Column:
    return _core.join_texts(column.tolist())[:2]


def _plain(column: Column) -> Column:
    if isinstance(column, tuple):
        return column
    if column.dtype.kind == "f":
        dtype: type = np.float64
    else:
        dtype = np.int32 if column.dtype == np.int32 else np.int64
    column = np.ascontiguousarray(column, dtype)
    return column if column.flags.aligned else column.copy()
