"""Many arrays of different lengths in one memory-mapped file, looked up by id."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from affetto.files import read_json, write_json
from affetto.shards import shard_folders


def write_pack(stem: Path, arrays: Iterable[tuple[str, np.ndarray]], dtype: str) -> None:
    """Stream arrays, which agree on every axis but the first, to `stem`.bin and `stem`.json."""
    spans, start = {}, 0
    row_shape: tuple[int, ...] = ()
    with stem.with_suffix(".bin").open("wb") as file:
        for name, array in arrays:
            file.write(np.asarray(array, dtype).tobytes())
            spans[name], row_shape = (start, start + len(array)), array.shape[1:]
            start += len(array)
    write_json(stem.with_suffix(".json"), {"dtype": dtype, "row_shape": row_shape, "spans": spans})


class Pack(Mapping[str, np.ndarray]):
    """The pack of this name in the folder, or in all its shards."""

    def __init__(self, stem: Path) -> None:
        self._spans: dict[str, tuple[np.ndarray, int, int]] = {}
        for folder in shard_folders(stem.parent):
            index = read_json(folder / f"{stem.name}.json")
            if index["spans"]:  # an empty file cannot be mapped
                values = np.memmap(folder / f"{stem.name}.bin", index["dtype"], mode="c")
                rows = np.asarray(values).reshape(-1, *index["row_shape"])
                self._spans |= {name: (rows, *span) for name, span in index["spans"].items()}

    def __getitem__(self, name: str) -> np.ndarray:
        rows, start, end = self._spans[name]
        return rows[start:end]

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)
