#!/usr/bin/env python3
"""Builds each kernel in each variant, into a folder that holds all that measure.py needs on another machine."""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from kernel import Kernel, read_folder
from table import BASELINES, PEER, UNOPTIMIZED

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KHRONOS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "whittle/khronos/bin"
# These belong to the machine's own C library.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread)\.so|ld-linux")


@dataclass
class Form:
    kernel: Kernel
    name: str
    folder: Path  # holds its source, and a module for each variant

    def module(self, variant: str) -> Path:
        return self.folder / f"{variant}.spv"

    def wants(self, variant: str) -> bool:
        return variant == UNOPTIMIZED or variant in (self.kernel.get("variants").split() or [variant])


def build(forms: list[Form], variant: str, command: list[str]) -> None:
    lines = [shlex.join([str(form.folder / form.kernel.path.name), "-o", str(form.module(variant)), "--target-env", "vulkan1.1",
                         f"-I{form.kernel.path.parent}", *form.kernel.forms[form.name],
                         *(form.kernel.get("needs").split() if variant != UNOPTIMIZED else []), *command[1:]])
             for form in forms if form.wants(variant)]
    if lines and subprocess.run([command[0], "build", "--batch", "-"], input="\n".join(lines), text=True, check=False).returncode == 2:
        sys.exit(f"the flags of the variant {variant} are wrong")


def build_with_peer(form: Form, peer: str) -> None:
    if form.wants(PEER) and form.module(UNOPTIMIZED).exists():
        subprocess.run([peer, "-O", form.module(UNOPTIMIZED), "-o", form.module(PEER)], check=False)


def pack(forms: list[Form], variants: list[str], folder: Path, most_groups: int) -> bool:
    """Writes one kernel's job and its distinct modules. Returns whether every variant was built."""
    kernel = forms[0].kernel
    if not all(form.module(UNOPTIMIZED).exists() for form in forms):
        print(f"{kernel.name} does not compile, and is left out", file=sys.stderr)
        return False
    folder.mkdir(parents=True)
    entries: list[dict[str, object]] = []
    references: list[int] = []
    for form in forms:
        first = len(references)
        numbers: dict[bytes, int] = {}
        for variant in filter(form.wants, variants):
            if not form.module(variant).exists():
                entries.append({"form": form.name, "variant": variant, "error": "it was not built"})
                continue
            module = form.module(variant).read_bytes()
            if module not in numbers:
                numbers[module] = len(references)
                references.append(first)
                (folder / f"{numbers[module]}.spv").write_bytes(module)
            entries.append({"form": form.name, "variant": variant, "module": numbers[module]})
    (folder / "job.amber").write_text(kernel.script(most_groups or sys.maxsize))
    # With 0, the timing program finds how many fill the device.
    repeats = 1 if most_groups else int(kernel.get("repeats") or 0)
    plan = {"name": kernel.name, "repeats": repeats, "references": references, "entries": entries}
    (folder / "kernel.json").write_text(json.dumps(plan))
    return not any("error" in entry for entry in entries)


def pack_programs(worker: Path, out: Path) -> None:
    linked = subprocess.run(["ldd", worker], check=True, stdout=subprocess.PIPE, text=True).stdout
    files = {name: Path(path) for name, path in re.findall(r"(\S+) => (/\S+)", linked) if not SYSTEM_LIBRARY.search(name)}
    with tempfile.TemporaryDirectory() as stripped:
        for name, path in {worker.name: worker, **files}.items():
            subprocess.run(["strip", "-o", Path(stripped, name), path], check=True)
        shutil.make_archive(str(out / "programs"), "gztar", stripped)
    for script in ("measure.py", "table.py"):
        shutil.copy(HERE / script, out)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("out", type=Path, help="the folder to write; an earlier one is replaced")
    add("folders", nargs="*", type=Path, help="more kernels or pairs")
    add("--variant", action="append", default=[], metavar="NAME=FLAGS", help="the flags may start with another whittle program")
    add("--only", default="", metavar="REGEX", help="takes the kernels whose FOLDER/NAME matches")
    add("--most-groups", type=int, default=0, metavar="N", help="in each direction, and no repeats, for a slow device")
    add("--programs", type=Path, default=ROOT / "build/release/bin", metavar="DIR")
    add("--whittle", help="by default the one among the programs")
    add("--peer", default=shutil.which("spirv-opt", path=KHRONOS) or "spirv-opt")
    args = parser.parse_intermixed_args()

    whittle = args.whittle or str(args.programs / "whittle")
    commands = {UNOPTIMIZED: [whittle, "-O0"], "whittle": [whittle, "-O"]}
    for variant in args.variant:
        name, _, text = variant.partition("=")
        flags = shlex.split(text)
        if not re.fullmatch(r"[\w.+-]+", name) or name in BASELINES or not flags:
            parser.error(f"--variant takes a new NAME=FLAGS, not {variant}")
        commands[name] = [whittle, *flags] if flags[0].startswith("-") else flags
    for folder in args.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")

    usual = [HERE / "kernels", ROOT / "bench/pairs", ROOT.parent / "shared/pairs", ROOT.parent / "shared/bit-pairs"]
    kernels: dict[str, Kernel] = {}
    for folder in dict.fromkeys(path.resolve() for path in usual + args.folders):
        for kernel in read_folder(folder):
            if kernel.name in kernels:
                kernel.name = f"{folder.parent.name}-{kernel.name}"
            kernels[kernel.name] = kernel
    chosen = [kernel for name, kernel in kernels.items() if re.search(args.only, name)]
    if not chosen:
        parser.error(f"no kernel matches {args.only}")

    if (args.out / "measure.py").exists() and (args.out / "programs.tar.gz").exists():
        shutil.rmtree(args.out)
    args.out.mkdir(parents=True, exist_ok=True)
    if any(args.out.iterdir()):
        parser.error(f"{args.out} holds other files")
    pack_programs(args.programs / "whittle-bench-gpu", args.out)

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        forms = [Form(kernel, name, Path(scratch, kernel.name, name)) for kernel in chosen for name in kernel.forms]
        for form in forms:
            form.folder.mkdir(parents=True)
            (form.folder / form.kernel.path.name).write_text(form.kernel.source, encoding="utf-8")
        for name, command in commands.items():
            build(forms, name, command)
        list(pool.map(lambda form: build_with_peer(form, args.peer), forms))
        variants = list(dict.fromkeys([*BASELINES, *commands]))
        built = [pack([form for form in forms if form.kernel is kernel], variants, args.out / "kernels" / kernel.name, args.most_groups)
                 for kernel in chosen]
    size = sum(path.stat().st_size for path in args.out.rglob("*") if path.is_file())
    print(f"{args.out}: {len(chosen)} kernels, {len(list(args.out.rglob('*.spv')))} modules, {size / 2**20:.1f} MiB")
    return 0 if all(built) else 1


if __name__ == "__main__":
    sys.exit(main())
