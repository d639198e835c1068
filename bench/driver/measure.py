"""Builds a module in several ways and has the driver compile each build. Both steps are cached."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from server import Server  # noqa: E402

CACHE_VERSION = "1"
# Variables that change what a driver's compiler makes, but not the driver's name.
DRIVER_VARIABLES = ("RADV_", "ACO_", "NIR_", "INTEL_", "ANV_", "NAK_", "NVK_", "TU_", "IR3_")


@dataclass(frozen=True)
class Result:
    statistics: dict[str, float] = field(default_factory=dict)  # by the driver's own names
    seconds: float = 0
    has_loop: bool = False
    fault: str = ""
    module: str = ""  # the file that the driver was given


@dataclass(frozen=True)
class Variant:
    name: str
    program: Path | None = None  # none for the modules as they are
    flags: tuple[str, ...] = ()

    @staticmethod
    def parse(text: str, whittle: Path) -> Variant:
        """From NAME=[PROGRAM] FLAGS. Raises ValueError."""
        name, equals, rest = text.partition("=")
        if not name or not equals or name.startswith("-"):
            raise ValueError(f"'{text}' is not NAME=FLAGS")
        words = shlex.split(rest)
        program = words.pop(0) if words and not words[0].startswith("-") else str(whittle)
        found = shutil.which(program)
        if not found:
            raise ValueError(f"cannot find the program {program}")
        return Variant(name, Path(found), tuple(words))

    def command(self, source: Path, output: Path) -> list[str]:
        assert self.program
        subcommand = [] if self.program.stem.endswith("-opt") else ["build"]
        return [str(self.program), *subcommand, *self.flags, str(source), "-o", str(output)]


def digest(*parts: str | bytes) -> str:
    return hashlib.sha256(b"\0".join(p.encode() if isinstance(p, str) else p for p in parts)).hexdigest()[:32]


@functools.cache
def program_digest(program: Path) -> str:
    return digest(program.read_bytes())


def forbid_driver_caches() -> None:
    """A shader that the driver has seen before would take no time."""
    os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
    os.environ["__GL_SHADER_DISK_CACHE"] = "0"
    os.environ["RADV_DEBUG"] = ",".join(filter(None, [os.environ.get("RADV_DEBUG"), "nocache"]))


def ask(server: Server, request: str) -> dict:
    is_used = server.process is not None
    answer = server.ask(request)
    if is_used and answer.fault.startswith("crashed"):
        answer = server.ask(request)  # an earlier module may have left the process in a bad state
    return {"fault": f"the driver {answer.fault}"} if answer.fault else json.loads(answer.value)


class Measurer:
    """Each entry of the cache is a file that appears whole, so a run may be stopped, or share it with others."""

    def __init__(self, cache: Path, driver: str, seconds: float, is_fresh: bool) -> None:
        settings = sorted(f"{key}={value}" for key, value in os.environ.items() if key.startswith(DRIVER_VARIABLES))
        self.builds = cache / "builds"
        self.results = cache / digest(CACHE_VERSION, driver, *settings)
        self.seconds = seconds
        self.is_fresh = is_fresh
        self.builds.mkdir(parents=True, exist_ok=True)
        self.results.mkdir(exist_ok=True)

    def build(self, variant: Variant, source: Path) -> Path:
        if variant.program is None:
            return source
        path = self.builds / f"{digest(program_digest(variant.program), *variant.flags, source.read_bytes())}.spv"
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=self.builds) as folder:
                output = Path(folder) / "out.spv"
                subprocess.run(variant.command(source, output), check=True, capture_output=True, text=True,
                               errors="replace", timeout=self.seconds)
                output.replace(path)
        return path

    def compile(self, server: Server, module: Path) -> Result:
        path = self.results / f"{digest(module.read_bytes())}.json"
        if path.exists() and not self.is_fresh:
            return Result(**json.loads(path.read_text()) | {"module": str(module)})
        result = Result(**ask(server, f"compile {module}"), module=str(module))
        if not result.fault:
            with tempfile.NamedTemporaryFile("w", dir=self.results, delete=False) as file:
                json.dump(asdict(result), file)
            Path(file.name).replace(path)
        return result

    def measure(self, server: Server, variant: Variant, source: Path) -> Result:
        try:
            module = self.build(variant, source)
        except subprocess.CalledProcessError as error:
            return Result(fault=f"the build failed with status {error.returncode}: {error.stderr.strip()}")
        except subprocess.TimeoutExpired:
            return Result(fault=f"the build took over {self.seconds:g} s")
        return self.compile(server, module)
