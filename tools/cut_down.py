"""Makes a GLSL source shorter for as long as it still fails."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator

# The text from `start` to `end` becomes the third.
Edit = tuple[int, int, str]

CLOSERS = {"(": ")", "{": "}", "[": "]"}


def brackets(text: str) -> dict[int, int]:
    """For the position of each opening bracket, that of its partner."""
    partners: dict[int, int] = {}
    open_at: list[int] = []
    for at, letter in enumerate(text):
        if letter in CLOSERS:
            open_at.append(at)
        elif letter in CLOSERS.values() and open_at:
            partners[open_at.pop()] = at
    return partners


def pieces(text: str, partners: dict[int, int], start: int, end: int, ends: str) -> list[tuple[int, int]]:
    """Splits a stretch after each of the letters in `ends` that no bracket holds."""
    found = []
    at = first = start
    while at < end:
        at = partners.get(at, at)
        if text[at] in ends:
            found.append((first, at + 1))
            first = at + 1
        at += 1
    return found + [(first, end)] * bool(text[first:end].strip())


def statement_edits(text: str) -> Iterator[Edit]:
    partners = brackets(text)
    blocks = [(start + 1, end) for start, end in partners.items() if text[start] == "{"]
    last_directive = max(match.end() for match in re.finditer(r"^#.*\n", text, re.MULTILINE))
    for start, end in [(last_directive, len(text)), *blocks]:
        statements = pieces(text, partners, start, end, ";}")
        size = len(statements)
        while size > 0:
            for i in range(0, len(statements), size):
                yield statements[i][0], statements[min(i + size, len(statements)) - 1][1], ""
            size //= 2
        for first, last in statements:
            if text[last - 1] == "}":
                inner = next(at for at, partner in partners.items() if partner == last - 1)
                yield first, last, text[inner + 1 : last - 1]


def expression_edits(text: str) -> Iterator[Edit]:
    partners = brackets(text)
    body = max(match.end() for match in re.finditer(r"^(#|layout).*\n", text, re.MULTILINE))
    for start, end in partners.items():
        if start < body or text[start] == "{":
            continue
        first = len(text[:start].rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"))
        parts = [text[a:b].strip(" ,?:") for a, b in pieces(text, partners, start + 1, end, ",?: ")]
        for part in filter(re.compile(r"\w").search, [*parts, "1", "true", "false"]):
            yield start + 1, end, part
            if text[start] == "(":
                yield first, end + 1, part


def cut_down(text: str, still_fails: Callable[[str], bool], seconds: float) -> str:
    deadline = time.monotonic() + seconds
    before = None
    while text != before:
        before = text
        for edits in (statement_edits, expression_edits):
            # The greatest saving comes first. An edit that was refused waits for the next round.
            refused: set[tuple[str, str]] = set()
            while time.monotonic() < deadline:
                for start, end, new in sorted(edits(text), key=lambda edit: edit[0] - edit[1] + len(edit[2])):
                    key = (text[start:end], new + text[end : end + 20])
                    if len(new) >= end - start or key in refused or time.monotonic() > deadline:
                        continue
                    if still_fails(text[:start] + new + text[end:]):
                        text = text[:start] + new + text[end:]
                        break
                    refused.add(key)
                else:
                    break
    return text
