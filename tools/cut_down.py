"""Makes a shader, in GLSL or SPIR-V assembly, shorter for as long as it still fails."""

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
    for line in re.finditer(r"^(#define|#extension|\w).*[^{\n]\n", text, re.MULTILINE):
        yield line.start(), line.end(), ""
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


def instruction_edits(text: str) -> Iterator[Edit]:
    """Drops runs of instructions whose results nothing else uses."""
    lines = list(re.finditer(r"^[^;\n].*\n", text, re.MULTILINE))
    last_use = {name: i for i, line in enumerate(lines) for name in re.findall(r"%\w+", line[0])}
    needed_until = [last_use[found[1]] if (found := re.match(r"\s*(%\w+) =", line[0])) else 0 for line in lines]
    size = len(lines) // 2
    while size > 0:
        for i in range(0, len(lines), max(size // 2, 1)):
            end = min(i + size, len(lines))
            if max(needed_until[i:end]) < end:
                yield lines[i].start(), lines[end - 1].end(), ""
        size //= 2
    for function in re.finditer(r"^.* = OpFunction (.*\n)*?\s*OpFunctionEnd\n", text, re.MULTILINE):
        yield function.start(), function.end(), ""


def operand_edits(text: str) -> Iterator[Edit]:
    """Makes a result a copy of one of its operands, or of a constant of its type."""
    constants = {found[2]: found[1] for found in re.finditer(r"(%\w+) = OpConstant\w* (%\w+)", text)}
    body = text.find("OpLabel")
    for found in re.compile(r"= Op(?!CopyObject|Variable|Function\b)\w+ (%\w+)( .*)").finditer(text, body):
        for source in filter(None, [constants.get(found[1]), *re.findall(r"%\w+", found[2])]):
            yield found.start(), found.end(), f"= OpCopyObject {found[1]} {source}"


def cut_down(text: str, still_fails: Callable[[str], bool], seconds: float) -> str:
    deadline = time.monotonic() + seconds
    is_assembly = "OpMemoryModel" in text
    before = None
    while text != before:
        before = text
        for edits in (instruction_edits, operand_edits) if is_assembly else (statement_edits, expression_edits):
            # The greatest saving comes first. An edit that was refused waits for the next round.
            refused: set[tuple[str, str]] = set()
            while time.monotonic() < deadline:
                for start, end, new in sorted(edits(text), key=lambda edit: edit[0] - edit[1] + len(edit[2])):
                    key = (text[start:end], new + text[end : end + 20])
                    if (len(new) >= end - start and not is_assembly) or key in refused or time.monotonic() > deadline:
                        continue
                    if still_fails(text[:start] + new + text[end:]):
                        text = text[:start] + new + text[end:]
                        break
                    refused.add(key)
                else:
                    break
    return text
