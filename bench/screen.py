"""A screen of one's own, with `kiln view` on it. The viewer's tests use it too."""

import json
import mmap
import os
import signal
import struct
import subprocess
import threading
from pathlib import Path
from typing import Any

DEADLINE = 120


class Screen:
    """An Xvfb server, whose pixels are read from the file that it draws in."""

    def __init__(self, folder: Path, width: int, height: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.width, self.height = width, height
        self.server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", f"{width}x{height}x24", "-fbdir", folder, "-nolisten", "tcp",
             "-nocursor", "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        assert self.server.stdout
        number = self.server.stdout.readline().strip()
        assert number, "Xvfb did not start"
        self.variables = {"DISPLAY": f":{number}", "XDG_RUNTIME_DIR": str(folder)}
        with open(folder / "Xvfb_screen0", "rb") as file:
            self.memory = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        header = struct.unpack(">20I", self.memory[:80])
        self.start, self.pitch = header[0] + header[19] * 12, header[12]

    def close(self) -> None:
        self.memory.close()
        self.server.terminate()
        self.server.communicate()

    def grab(self) -> bytes:
        """Rows of blue, green, red and an unused byte."""
        return self.memory[self.start : self.start + self.pitch * self.height]

    def color(self, x: int, y: int) -> tuple[int, ...]:
        at = self.start + y * self.pitch + x * 4
        return tuple(reversed(self.memory[at : at + 3]))

    def send(self, *words: object) -> None:
        """Real input, in the words of xdotool."""
        subprocess.run(["xdotool", *map(str, words)], env={**os.environ, **self.variables}, check=True,
                       timeout=DEADLINE)


class Viewer:
    """A running `kiln view`, which fills the screen or has none."""

    def __init__(self, program: Path, screen: Screen | None, *arguments: object, folder: Path | None = None,
                 variables: dict[str, str] | None = None) -> None:
        where = ["--size", f"{screen.width}x{screen.height}"] if screen else ["--headless"]
        self.process = subprocess.Popen(
            [str(word) for word in (program, "view", *where, *arguments, "--json")], cwd=folder, text=True,
            env={**os.environ, **(screen.variables if screen else {}), **(variables or {})},
            stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.lines: list[str] = []
        self.heard = 0
        self.is_silent = False
        self.news = threading.Condition()
        self.listener = threading.Thread(target=self.listen)
        self.listener.start()

    def listen(self) -> None:
        assert self.process.stderr
        for line in self.process.stderr:
            with self.news:
                self.lines.append(line)
                self.news.notify_all()
        with self.news:
            self.is_silent = True
            self.news.notify_all()

    def says(self, words: str, seconds: float = DEADLINE) -> str:
        """The next line of stderr with these words, or "" if none comes in time."""
        with self.news:
            while self.news.wait_for(lambda: self.heard < len(self.lines) or self.is_silent, seconds):
                assert self.heard < len(self.lines), "the viewer ended:\n" + "".join(self.lines)
                self.heard += 1
                if words in self.lines[self.heard - 1]:
                    return self.lines[self.heard - 1]
        return ""

    def expect(self, words: str) -> str:
        line = self.says(words)
        assert line, f"the viewer never said {words!r}:\n" + "".join(self.lines)
        return line

    def resident_bytes(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * mmap.PAGESIZE

    def end(self, interrupt: bool = True) -> dict[str, Any]:
        if interrupt:
            self.process.send_signal(signal.SIGINT)
        assert self.process.stdout
        watchdog = threading.Timer(DEADLINE, self.process.kill)
        watchdog.start()
        output = self.process.stdout.read()
        status = self.process.wait()
        watchdog.cancel()
        self.listener.join()
        assert status == 0, f"exit {status}:\n" + "".join(self.lines)
        return dict(json.loads(output))

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.listener.join()
