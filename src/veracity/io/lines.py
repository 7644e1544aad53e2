"""A text file, plain or compressed, as blocks of whole lines in UTF-8."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.text import listed

BREAK = re.compile(rb"\r\n|\r|\n")

_USUAL_ENCODINGS = ("utf-8", "utf-16", "cp1252", "utf-16-le")
_LONGEST_QUOTE = 2**16  # bytes; a quote that is open for longer was never closed


@dataclass(frozen=True)
class Block:
    text: bytes
    line: int  # the first one's number, from 1

    @property
    def is_whole(self) -> bool:
        """A last line without its end may have been cut short."""
        return self.text.endswith((b"\n", b"\r"))

    @cached_property
    def lines(self) -> int:
        breaks = _count(self.text, b"\n") or _count(self.text, b"\r")
        return breaks if self.is_whole else breaks + 1

    def empty_lines(self) -> np.ndarray:
        """The numbers of the lines with nothing on them."""
        letters = np.frombuffer(self.text, np.uint8)
        ends = np.flatnonzero(letters == ord("\n" if b"\n" in self.text else "\r"))
        lengths = np.diff(ends, prepend=-1) - 1
        is_empty = (lengths == 0) | ((lengths == 1) & (letters[ends - 1] == ord("\r")))
        return self.line + np.flatnonzero(is_empty)

    def with_lines(self, others: dict[bytes, bytes]) -> "Block":
        """With some of its whole lines replaced."""
        *lines, last = BREAK.split(self.text)
        lines = [others.get(line, line) for line in lines]
        return replace(self, text=b"\n".join([*lines, last]))


def whole_lines(path: Path, encoding: str, size: int) -> Iterator[bytes]:
    """The file's text, about `size` bytes at a time."""
    try:
        with pa.transcoding_input_stream(pa.input_stream(path), encoding, "utf-8") as stream:
            text = stream.read(size)
            while more := stream.read(size):
                if end := _end_of_rows(text):
                    yield text[:end]
                limits.refuse_above(limits.LINE_BYTES, len(text) - end, "bytes or more in one line", path)
                text = text[end:] + more
            yield text
    except (UnicodeError, pa.ArrowException, OSError) as error:
        raise unreadable(path, encoding, error) from None


def numbered(texts: Iterable[bytes], line: int) -> Iterator[Block]:
    """These texts as blocks, of which the first starts on `line`."""
    for text in filter(None, texts):
        block = Block(text, line)
        line += block.lines
        yield block


def after_lines(text: bytes, count: int) -> bytes:
    """The text without its first lines."""
    if not count:
        return text
    return b"".join(BREAK.split(text, maxsplit=count)[count:])


def unreadable(path: Path, encoding: str, error: Exception) -> VeracityError:
    """The error to show for one that decoding or parsing raised."""
    if isinstance(error, UnicodeError) or "UTF8" in str(error):
        others = listed(f"`encoding: {each}`" for each in _USUAL_ENCODINGS if each != encoding)
        return VeracityError(f"{path}: this is not {encoding} text. Give its encoding in study.yaml, such as {others}")
    return VeracityError(f"{path}: not a readable table ({error})")


def _end_of_rows(text: bytes) -> int:
    """Just after the last line break, or one shortly before it that is outside quotes."""
    last = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
    if b'"' not in text:
        return last
    end = last
    quotes = _count(text, b'"') - text.count(b'"', end)
    while quotes % 2 and end > max(last - _LONGEST_QUOTE, 0):
        start = text.rfind(b"\n", 0, end - 1) + 1
        quotes -= text.count(b'"', start, end)
        end = start
    return last if quotes % 2 or not end else end


def _count(text: bytes, letter: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(letter)))
