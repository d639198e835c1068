#!/usr/bin/env python3
"""Holds the includes to the table of layers in docs/architecture.md, and that table to the tree."""

import re
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def layers() -> list[str]:
    rows = re.findall(r"^\| (`(?:src|kernels)/[^|]*)\|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return [folder for row in rows for folder in re.findall(r"`([^`]+)`", row)]


def wrong_includes(root: Path, order: list[str]) -> list[str]:
    by_name = {Path(folder).name: folder for folder in order}
    found = []
    for rank, folder in enumerate(order):
        allowed = [other for other in order[:rank + 1] if folder.startswith("src/") or other.startswith("kernels/")]
        for path in sorted((root / folder).rglob("*.[chi]*")):
            if path.suffix not in (".c", ".h", ".cpp", ".hpp", ".inc"):
                continue
            for name in re.findall(r'^\s*#\s*include\s*["<]([\w.]+)/', path.read_text(), re.MULTILINE):
                # Vulkan's own headers share a name with our folder.
                is_khronos = name == "vulkan" and '"vulkan/' not in path.read_text()
                if name == ".." or (name in by_name and by_name[name] not in allowed and not is_khronos):
                    found.append(f"{path.relative_to(root)} includes from {name}/")
    return found


class Layers(unittest.TestCase):
    def test_the_table_has_every_folder(self):
        folders = [f"{top}/{path.name}" for top in ("src", "kernels") for path in (ROOT / top).iterdir() if path.is_dir()]
        self.assertCountEqual(layers(), folders)

    def test_a_folder_includes_only_from_those_above_it(self):
        self.assertEqual(wrong_includes(ROOT, layers()), [])

    def test_a_wrong_include_is_found(self):
        with tempfile.TemporaryDirectory() as name:
            for path, text in {"src/ir/a.hpp": '#include "passes/b.hpp"', "src/passes/b.hpp": '#include "ir/a.hpp"',
                               "src/ir/c.cpp": '#include "../passes/b.hpp"', "kernels/vic/d.cpp": "#include <ir/a.hpp>"}.items():
                (Path(name) / path).parent.mkdir(parents=True, exist_ok=True)
                (Path(name) / path).write_text(text)
            self.assertEqual([line.split()[0] for line in wrong_includes(Path(name), layers())],
                             ["src/ir/a.hpp", "src/ir/c.cpp", "kernels/vic/d.cpp"])


if __name__ == "__main__":
    unittest.main()
