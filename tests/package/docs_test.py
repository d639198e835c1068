"""Runs the commands that the docs show, page by page. Usage: docs_test.py BUILD_FOLDER

They are the lines of `sh` blocks, and lines that start with `$ `. A block marked `sh developer` builds whittle or
measures for minutes, so its programs only have to exist.
"""
import os
import re
import shutil
import struct
import unittest

from installed import BUILD, ROOT, Installed

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
# The reader's own files, by the names that the docs give them.
SET_UP = """
cp -r "$R"/examples/* "$R"/examples/manual/* . && cp -r "$R"/examples . && chmod +x decode_test
for name in plain tuned decode; do cp blur.comp $name.comp; done
sed s/blur.comp/decode.comp/ blur.amber >decode.amber
sed '/#if/d; /#endif/d' tutorial/swap.comp >levels.comp
mkdir -p shaders textures build/release && ln -s "$B"/bin build/release/bin
whittle build -O0 blur.comp -o shader.spv
for name in before after shaders/a; do cp shader.spv $name.spv; done
whittle build --hoist levels.comp -o levels.spv
whittle build ported.frag -o ported.spv
head -c $((640 * 360 * 4)) /dev/zero >a.raw
"""
BLOCK = bytes.fromhex("fcfdffffffffffff") + bytes(8)


def ktx2(side, levels):
    """ASTC 4x4 (VkFormat 157) of void-extent blocks, with no data format descriptor."""
    data = [BLOCK * max(side >> level >> 2, 1) ** 2 for level in range(levels)]
    index, at = b"", 80 + 24 * levels
    for level in data:
        index += struct.pack("<3Q", at, len(level), len(level))
        at += len(level)
    header = struct.pack("<9I", 157, 1, side, side, 0, 0, 1, levels, 0) + bytes(32)
    return b"\xabKTX 20\xbb\r\n\x1a\n" + header + index + b"".join(data)


def blocks(page):
    return re.findall(r"^```([\w ]*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page, kind):
    return [line.removeprefix("$ ") for info, text in blocks(page) for line in text.splitlines()
            if line and (info == kind or (kind == "sh" and line.startswith("$ ")))]


class Docs(Installed):
    def test_every_command_runs(self):
        self.enter("files")
        self.shell(f"set -e; R='{ROOT}' B='{BUILD}'\n{SET_UP}")
        files = self.folder
        for name in ("rock.ktx2", "sky.ktx2", "textures/a.ktx2"):
            (files / name).write_bytes(ktx2(16, 3))
        (files / "rock.astc").write_bytes(bytes.fromhex("13aba15c040401" + "040000" * 2 + "010000") + BLOCK)
        (files / "job.json").write_text(next(text for info, text in blocks(ROOT / "docs/vic.md") if info == "json"))
        (files / "twice.amber").write_text(next(text for _, text in blocks(ROOT / "docs/run.md") if "#!amber" in text))

        has_all = shutil.which("llc-19") and "Vulkan" not in self.shell("whittle check blur.comp --on vulkan --runs 1", (0, 3))
        count = 0
        for page in PAGES:
            self.folder = shutil.copytree(files, self.top / "pages" / page.relative_to(ROOT), symlinks=True)
            for command in commands(page, "sh"):
                with self.subTest(page=str(page.relative_to(ROOT)), command=command):
                    # mutate exits with 1 for survivors; 3 is for a machine without a device or LLVM.
                    output = self.shell(command, (0, *[1] * (" mutate " in command), *[3] * (not has_all)))
                    self.assertNotIn("error:", output if has_all else "")
                if command.startswith("cd "):
                    self.folder /= command.split()[1]
                count += 1
        self.assertGreater(count, 50)

    def test_the_developers_programs_exist(self):
        path = os.pathsep.join([str(BUILD / "bin"), self.environment["PATH"]])
        for page in PAGES:
            for command in commands(page, "sh developer"):
                for word in re.findall(r"(?<![\w/-])(?:whittle-(?:bench|astc|vic)[\w-]*|(?:scripts|tools|bench|kernels)/[\w./]+)", command):
                    self.assertTrue((ROOT / word).exists() or shutil.which(word, path=path), f"{page.relative_to(ROOT)}: {word}")

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
                other = page.parent / target if target else page
                self.assertTrue(other.exists(), f"{page.relative_to(ROOT)}: {target}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", other.read_text(encoding="utf-8"), re.MULTILINE)
                    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, f"{page.relative_to(ROOT)}: {target}")


if __name__ == "__main__":
    unittest.main()
