"""The words and arrays of a KataGo network file, one after another."""

import math
from collections import deque
from typing import Any

import numpy as np

BINARY_MARK = b"@BIN@"
LONGEST_LINE = 2**26
MOST_BLANK_LINES = 100
CUT_SHORT = "it ends too soon"


class Words:
    """Raises ValueError or EOFError, with the cause."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._waiting: deque[bytes] = deque()

    def word(self) -> str:
        if not self._waiting:
            self._read_line()
        return self._waiting.popleft()[:100].decode("ascii", "replace")

    def count(self, meaning: str, low: int, high: int) -> int:
        word = self.word()
        if not word.isdecimal() or not low <= int(word) <= high:
            wanted = low if low == high else f"from {low} to {high}"
            raise ValueError(f"{meaning} must be {wanted}, not {word!a:.20}")
        return int(word)

    def number(self) -> float:
        return float(self.array(1)[0])

    def array(self, *shape: int) -> np.ndarray:
        size = math.prod(shape)
        if not self._waiting and self._is_binary():
            if len(content := self._file.read(len(BINARY_MARK) + 4 * size)) < 5 + 4 * size:
                raise EOFError(CUT_SHORT)
            numbers = np.frombuffer(content, "<f4", size, len(BINARY_MARK)).copy()
        else:
            while len(self._waiting) < size:
                self._read_line()
            words = [self._waiting.popleft() for _ in range(size)]
            try:
                numbers = np.array(words, np.float64)
            except ValueError:
                raise ValueError("it has text where numbers belong") from None
        if not (np.abs(numbers) <= np.finfo(np.float32).max).all():
            raise ValueError("it holds numbers that are not finite")
        return numbers.astype(np.float32, copy=False).reshape(shape)

    def finish(self) -> None:
        """gzip checks its sum only at the end."""
        if self._waiting or self._file.read(LONGEST_LINE).strip():
            raise ValueError("there is more after the network's end")

    def _is_binary(self) -> bool:
        for _ in range(MOST_BLANK_LINES):
            if not self._file.peek(1)[:1].isspace():
                break
            self._file.read(1)
        return self._file.peek(1)[:1] == BINARY_MARK[:1]

    def _read_line(self) -> None:
        for _ in range(MOST_BLANK_LINES):
            if len(line := self._file.readline(LONGEST_LINE)) == LONGEST_LINE:
                raise ValueError("a line is far too long")
            if words := line.split():
                self._waiting.extend(words)
                return
        raise EOFError(CUT_SHORT)
