from __future__ import annotations

import os
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import as_array, is_arrow_text, name_column, objects
from ._errors import InputError

_ONE_ID = (str, int, np.integer, bytes, float)
#: The offsets of one array of strings have 32 bits.
_ARROW_PIECE = 1 << 18


class Ids:
    """Turns the ids that a user knows into places in the graph, and back.

    The library holds ids as text. They come back as integers if that is what they all spell,
    unless they were given `as_text`. Other objects, which NetworkX allows, are kept in `given`.
    """

    def __init__(
        self, graph: _core.Graph, as_text: bool = False, given: NDArray[np.object_] | None = None
    ) -> None:
        self.graph = graph
        self.as_text = as_text
        self.given = given
        self._all = given
        #: Arrays that the graph reads in place.
        self.borrowed: object = None
        self._integers = given is None and not as_text and graph.has_integer_ids

    def every_node(self) -> _core.Nodes:
        return np.arange(self.graph.node_count, dtype=np.uint32)

    def nodes(self, ids: Any) -> _core.Nodes:
        """Of one id, of any collection or array of them, or of those in a file."""
        if isinstance(ids, _ONE_ID) or self._is_given(ids):
            ids = [ids]
        elif isinstance(ids, os.PathLike):
            return self.graph.read_nodes(os.fsdecode(ids))
        elif self.given is None and is_arrow_text(ids):
            ids = name_column(ids, "nodes")
        elif type(ids) is not list:
            ids = self._flat(ids)
        if self.given is None:
            return _core.nodes_of(self.graph, ids)
        try:
            return np.fromiter(map(self._places.__getitem__, ids), np.uint32, len(ids))
        except KeyError as error:
            raise InputError(f"unknown node {error.args[0]!r:.60}") from None

    def of(self, nodes: _core.Nodes) -> NDArray[Any]:
        if self._integers:
            ids = np.empty(len(nodes), np.int64)
            self.graph.integer_ids(nodes, ids)
            return ids
        if self._all is None and len(nodes) < self.graph.node_count:
            return objects(self.graph.text_ids(nodes))
        if self._all is None:
            self._all = objects(self.graph.text_ids(self.every_node()))
        return self._all.take(nodes)

    def in_arrow(self, nodes: _core.Nodes) -> Any:
        """As `of`, but strings are never Python's objects."""
        import pyarrow as pa

        if self._integers or self.given is not None:
            return pa.array(self.of(nodes))

        def piece(first: int) -> Any:
            some = nodes[first : first + _ARROW_PIECE]
            buffers = map(pa.py_buffer, self.graph.joined_ids(some))
            texts = pa.Array.from_buffers(pa.large_binary(), len(some), [None, *buffers])
            return texts.cast(pa.string())

        return pa.chunked_array(map(piece, range(0, len(nodes), _ARROW_PIECE)), pa.string())

    @cached_property
    def label_names(self) -> NDArray[np.object_]:
        return objects(list(map(self.graph.label_name, range(self.graph.label_count))))

    @cached_property
    def _places(self) -> dict[Any, int]:
        assert self.given is not None
        return dict(zip(self.given, range(len(self.given)), strict=True))

    def _is_given(self, item: Any) -> bool:
        try:
            return self.given is not None and item in self._places
        except TypeError:
            return False

    @staticmethod
    def _flat(ids: Any) -> list[Any] | NDArray[np.int64]:
        array = as_array(ids)
        if array.ndim > 1:
            raise InputError(f"nodes must have one dimension, not the shape {array.shape}")
        if array.dtype.kind == "i" or (array.dtype.kind == "u" and array.itemsize < 8):
            return np.ascontiguousarray(array, np.int64)
        items: list[Any] = array.ravel().tolist()
        return items
