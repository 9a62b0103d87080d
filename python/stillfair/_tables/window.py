"""A stretch of a stream's bytes, which moves on as they are used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_FIRST_BYTES = 1 << 16


class Window:
    def __init__(self, stream: Any, size: int) -> None:
        self._stream = stream
        self.size = size
        # Whether the stream has no more than this holds.
        self.is_end = False
        self._room = np.empty(min(size, _FIRST_BYTES), np.uint8)
        self._held = 0
        self._fill()

    @property
    def text(self) -> NDArray[np.uint8]:
        """A quarter is held back, so that a last line of totals has rows above it."""
        return self._room[: self._held if self.is_end else self._held - self._held // 4]

    def drop(self, used: int) -> None:
        """Moves on. If no bytes could be used, it grows."""
        self.size *= 1 if used else 2
        self._held -= used
        self._room[: self._held] = self._room[used : used + self._held]
        self._fill()

    def _fill(self) -> None:
        while not self.is_end and self._held < self.size:
            if self._held == len(self._room):
                held, self._room = self._room, np.empty(self.size, np.uint8)
                self._room[: self._held] = held
            read = self._stream.readinto(self._room[self._held :])
            self._held += read
            self.is_end = not read
