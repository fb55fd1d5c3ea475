"""The words and arrays of a KataGo network file, one after another."""

import math
from typing import Any

import numpy as np

BINARY_MARK = b"@BIN@"
PIECE = 2**16  # bytes of a line that are taken apart at a time
LONGEST_WORD = 1000
MOST_BLANK_LINES = 100
CUT_SHORT = "it ends too soon"


class Words:
    """Raises ValueError or EOFError, with the cause."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._waiting: list[bytes] = []  # the next one last
        self._cut_word = b""  # the end of the last piece

    def word(self) -> str:
        if not self._waiting:
            self._read_piece()
        return self._waiting.pop()[:100].decode("ascii", "replace")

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
        if not (self._waiting or self._cut_word) and self._is_binary():
            if len(content := self._file.read(len(BINARY_MARK) + 4 * size)) < 5 + 4 * size:
                raise EOFError(CUT_SHORT)
            numbers = np.frombuffer(content, "<f4", size, len(BINARY_MARK)).copy()
        else:
            numbers = self._text_array(size)
        if not np.isfinite(numbers).all():
            raise ValueError("it holds numbers that are not finite")
        return numbers.astype(np.float32, copy=False).reshape(shape)

    def finish(self) -> None:
        """gzip checks its sum only at the end."""
        rest = self._cut_word + self._file.read(PIECE)
        if self._waiting or rest.strip() or len(rest) == PIECE:
            raise ValueError("there is more after the network's end")

    def _is_binary(self) -> bool:
        for _ in range(MOST_BLANK_LINES):
            if not self._file.peek(1)[:1].isspace():
                break
            self._file.read(1)
        return self._file.peek(1)[:1] == BINARY_MARK[:1]

    def _text_array(self, size: int) -> np.ndarray:
        numbers, done = np.empty(size, np.float32), 0
        while done < size:
            if not self._waiting:
                self._read_piece()
            words = self._waiting[: done - size - 1 : -1]
            del self._waiting[-len(words) :]
            try:
                with np.errstate(over="ignore"):
                    numbers[done : done + len(words)] = np.array(list(map(float, words)))
            except ValueError:
                raise ValueError("it has text where numbers belong") from None
            done += len(words)
        return numbers

    def _read_piece(self) -> None:
        """Never past a line's end, where binary data may follow."""
        for _ in range(MOST_BLANK_LINES):
            piece = self._file.readline(PIECE)
            words, self._cut_word = (self._cut_word + piece).split(), b""
            if len(piece) == PIECE and not piece[-1:].isspace():
                self._cut_word = words.pop()
            if len(self._cut_word) > LONGEST_WORD:
                raise ValueError("a word is far too long")
            if words:
                self._waiting = words[::-1]
                return
        raise EOFError(CUT_SHORT)
