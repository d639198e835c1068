"""A child process that answers one request at a time, and may crash or hang on any of them."""

from __future__ import annotations

import queue
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

DEFAULT_PROGRAMS = Path(__file__).resolve().parents[1] / "build" / "release" / "bin"

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Answer:
    """An answer is any lines, and then one that starts with "done"."""

    lines: list[str] = field(default_factory=list)
    value: str = ""  # the rest of the last line
    fault: str = ""  # why that line never came

    def tagged(self, tag: str) -> list[str]:
        return [line[len(tag) + 1 :] for line in self.lines if line.startswith(tag + " ")]


class Server:
    """Starts on the first request, and again after a fault."""

    def __init__(self, command: Sequence[str | Path], seconds: float) -> None:
        self.command = command
        self.seconds = seconds
        self.process: subprocess.Popen[str] | None = None

    def ask(self, request: str) -> Answer:
        if self.process is None:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="surrogateescape",
            )
        process = self.process
        assert process.stdin and process.stdout
        watchdog = threading.Timer(self.seconds, process.kill)
        watchdog.start()
        answer = Answer()
        try:
            try:
                print(request, file=process.stdin, flush=True)
            except BrokenPipeError:
                pass  # what it said before it ended is still there to read
            for line in process.stdout:
                if line.startswith("done "):
                    answer.value = line[5:].strip()
                    return answer
                answer.lines.append(line.rstrip())
            timed_out = watchdog.finished.wait(0.05)
        finally:
            watchdog.cancel()
        self.close()
        errors = answer.tagged("error")
        crash = f"crashed (status {process.returncode})"
        answer.fault = errors[-1] if errors else f"took over {self.seconds:g} s" if timed_out else crash
        return answer

    def close(self) -> None:
        if self.process:
            self.process.communicate()
            self.process = None


def map_on(servers: Sequence[Server], job: Callable[[Server, Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yields the results in order, with each server on one item at a time, and closes the servers."""
    idle: queue.SimpleQueue[Server] = queue.SimpleQueue()
    for server in servers:
        idle.put(server)

    def run(item: Item) -> Result:
        server = idle.get()
        try:
            return job(server, item)
        finally:
            idle.put(server)

    pool = ThreadPoolExecutor(len(servers))
    try:
        yield from pool.map(run, items)
    finally:
        pool.shutdown(cancel_futures=True)
        for server in servers:
            server.close()
