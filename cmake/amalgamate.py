#!/usr/bin/env python3
"""Joins sources and their headers into one file. Usage: amalgamate.py OUT FOLDER... -- SOURCE...

A header that is in one of the folders is copied in. Each source's unnamed namespace gets a name of its own, which
only that source uses, so that two sources may have the same private names.
"""
from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

TOKEN = re.compile(r"""(?P<directive>^[ \t]*\#(?:\\\n|/\*(?s:.*?)\*/|.)*)
    |(?P<blank>//.*|/\*(?s:.*?)\*/|[ \t]+|\n)
    |R"(?P<delimiter>\w*)\((?s:.*?)\)(?P=delimiter)" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])+'
    |\d[\w.']* | (?P<word>\w+) | :: | -> | [=!<>]= | .""", re.MULTILINE | re.VERBOSE)
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
TYPE_KEYS = ("struct", "class", "union", "enum")

PROLOGUE = """// The run-time library of whittle, as one source file for C++20. It is generated, so do not edit it.
// LICENSE has its terms, and NOTICE names the headers of other projects that it contains.

// Constants are folded with each operation rounded on its own.
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__) && defined(__FP_FAST_FMA)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif

// Those headers are no longer the system's, whose warnings a compiler hides.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Weverything"
#elif defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
"""


class Headers:
    """The text of every header that has been included, each once and after those that it includes."""

    def __init__(self, folders: list[Path]) -> None:
        self.folders = folders
        self.texts: dict[Path, str] = {}
        self.read: set[Path] = set()

    def expand(self, path: Path) -> str:
        """A file gives up its headers, so that none follows a source's code or is under an #if."""
        def replace(token: re.Match) -> str:
            directive = token["directive"] or ""
            if directive.strip() == "#pragma once":
                return ""
            # A program may have its own Abseil, of another version.
            if directive.startswith("#define ABSL_OPTION_USE_INLINE_NAMESPACE"):
                return "#define ABSL_OPTION_USE_INLINE_NAMESPACE 1"
            if directive.startswith("#define ABSL_OPTION_INLINE_NAMESPACE_NAME"):
                return "#define ABSL_OPTION_INLINE_NAMESPACE_NAME whittle_copy"
            include = INCLUDE.match(directive)
            header = include and self.find(include[2], path.parent if include[1] == '"' else None)
            if not header:
                return token[0]
            # fast_float's headers name each other without a folder, and count on their places.
            if header.suffix == ".inc" or ("/" not in include[2] and header not in self.read):
                return self.expand(header)
            if header not in self.read:
                self.texts[header] = self.expand(header)
            return ""

        self.read.add(path)
        return TOKEN.sub(replace, path.read_text(encoding="utf-8"))

    def find(self, name: str, beside: Path | None) -> Path | None:
        # The folder of a library may be the system's, whose own headers must stay out.
        folders = self.folders if name.split("/")[0] in ("absl", "fp16", "fast_float", "whittle") or beside else []
        paths = (folder / name for folder in [*filter(None, [beside]), *folders])
        return next((path.resolve() for path in paths if path.is_file()), None)


@dataclass
class Scope:
    kind: str  # namespace, private (an unnamed namespace), type, body, or other
    name: str = ""
    statement: list[str] = field(default_factory=list)  # its tokens so far, without those in brackets
    depth: int = 0  # of parentheses


def declared_name(statement: list[str]) -> str | None:
    """What a statement declares, from its tokens up to the first of ( [ { = ; that is outside <>."""
    outer, angles = [], 0
    for token in statement:
        angles += token == "<"
        if not angles and token in ("(", "[", "{", "=", ";", ":", "final"):
            if token == "[" and not any(word.isidentifier() for word in outer):
                continue  # an attribute
            break
        if not angles:
            outer.append(token)
        angles -= token == ">"
    is_own = len(outer) > 1 and outer[-2] != "::" and not {"namespace", "operator"} & set(outer)
    is_own &= outer[:2] != ["using", "enum"]
    return outer[-1] if is_own and outer[-1].isidentifier() else None


def kind_of_brace(scope: Scope) -> str:
    words = scope.statement
    if scope.kind in ("body", "other") or scope.depth or not words:
        return "other"
    if words[0] == "namespace":
        return "namespace" if words[1:] else "private"
    if "(" not in words:
        return "type" if any(key in words for key in TYPE_KEYS) and "=" not in words else "other"
    is_variable = "=" in words and "operator" not in words
    ends_head = words[-1] in (")", "}", "const", "noexcept", "override", "try") or "->" in words
    return "body" if ends_head and not is_variable else "other"


def with_own_namespace(text: str, own: str) -> str:
    """Outside the renamed namespaces, a function's body uses them. Types and other mentions are qualified."""
    scopes = [Scope("namespace")]
    private: dict[str, str] = {}  # the namespace around each private name
    homes: list[str] = []
    before = ["", ""]

    def replace(match: re.Match) -> str:
        token = written = match[0]
        if match["directive"] or match["blank"]:
            return token
        scope = scopes[-1]
        kinds = {each.kind for each in scopes}
        here = "".join(f"::{each.name}" for each in scopes if each.name)
        if token in private and "private" not in kinds and before[1] not in (".", "->"):
            if before[1] == "::":
                written = f"{own}::{token}" if private[token].endswith(f"::{before[0]}") else token
            elif "body" not in kinds or token[0].isupper():
                written = f"{private[token].removeprefix('::')}::{own}::{token}"
        if scope.kind == "private" and token in ("{", ";") and not scope.depth:
            if name := declared_name([*scope.statement, token]):
                private[name] = here
        if token == "{":
            kind = kind_of_brace(scope)
            scopes.append(Scope(kind, "".join(scope.statement[1:]) if kind == "namespace" else ""))
            if kind == "private":
                written = f"{{ namespace {own} {{"
                homes.extend({here} - set(homes))
            elif kind == "body" and "private" not in kinds:
                written += "".join(f" using namespace {home}::{own};" for home in homes)
        elif token == "}":
            scopes.pop()
            written = "} }" if scope.kind == "private" else token
            if scope.kind in ("namespace", "private", "body"):
                scopes[-1].statement.clear()
            elif not scopes[-1].depth:
                scopes[-1].statement.append(token)
        elif token == ";" and not scope.depth:
            scope.statement.clear()
        else:
            scope.depth -= token == ")"
            if not scope.depth:
                scope.statement.append(token)
            scope.depth += token == "("
        before[:] = before[1], token
        return written

    return TOKEN.sub(replace, re.sub(r"^using enum .*;", r"namespace { \g<0> }", text, flags=re.MULTILINE))


def main(arguments: list[str]) -> None:
    split = arguments.index("--")
    out, *folders = map(Path, arguments[:split])
    sources = [Path(name) for name in arguments[split + 1:]]
    headers = Headers(folders)
    bodies = []
    for number, source in enumerate(sources):
        text = with_own_namespace(headers.expand(source), f"in_{source.stem}_{number}")
        bodies.append(f"// {source.parent.name}/{source.name}\n{text}")
    out.write_bytes("\n".join([PROLOGUE, *headers.texts.values(), *bodies]).encode())
    target, *read = (path.as_posix().replace(" ", "\\ ") for path in [out, *sorted(headers.read)])
    Path(f"{out}.d").write_text(f"{target}: {' '.join(read)}\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
