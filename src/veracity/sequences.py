"""What a model is fed: sequences of unequal length, stored end to end so that none is padded to the longest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The indices from each start, as many as its count, end to end."""
    return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


@dataclass(frozen=True)
class Sequences:
    values: np.ndarray  # (steps of all the sequences, channels), float32
    offsets: np.ndarray  # (sequences + 1,) where each starts in `values`

    @classmethod
    def of(cls, sequences: Iterable[np.ndarray]) -> "Sequences":
        """From arrays of shape (steps,) or (steps, channels)."""
        arrays = [np.reshape(sequence, (len(sequence), -1)) for sequence in sequences]
        offsets = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
        return cls(np.concatenate(arrays, dtype=np.float32), offsets)

    @classmethod
    def of_vectors(cls, vectors: np.ndarray) -> "Sequences":
        """One step for each row of a (sequences, channels) matrix."""
        return cls(np.ascontiguousarray(vectors, np.float32), np.arange(len(vectors) + 1, dtype=np.int64))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def channels(self) -> int:
        return self.values.shape[1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[index] for index in range(len(self)))
