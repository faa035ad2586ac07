"""Real servers on loopback, for the benchmarks and the tests."""

import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Callable, Mapping, Sequence, TypeVar

Self = TypeVar("Self", bound="Daemon")


def find_program(name: str) -> str | None:
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Daemon:
    """A program that runs, with its output in a file, until the `with` block ends."""

    def __init__(self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None) -> None:
        self.command, self.log, self.env = [find_program(str(command[0])) or command[0], *command[1:]], log, env or {}
        log.parent.mkdir(parents=True, exist_ok=True)
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env={**os.environ, **self.env}, process_group=0
            )

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            assert self.process.poll() is None and time.monotonic() < deadline, self.output()
            time.sleep(0.01)

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def freeze(self) -> None:
        os.killpg(self.process.pid, signal.SIGSTOP)

    def kill(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class Nats(Daemon):
    def __init__(self, folder: Path, *options: str | Path, jetstream: bool = True) -> None:
        self.port = free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        storage = ["-js", "-sd", str(folder)] if jetstream else []
        super().__init__(["nats-server", *storage, "-a", "127.0.0.1", "-p", str(self.port), *options], folder / "log")

    def start(self) -> None:
        super().start()
        self.wait_until(lambda: is_listening(self.port))


class Worker(Daemon):
    def start(self) -> None:
        super().start()
        self.wait_until(lambda: "ready" in self.output())


class Nginx(Daemon):
    """`location` and `server` are more lines for those blocks."""

    def __init__(self, folder: Path, location: str = "", server: str = "", tls: bool = False) -> None:
        self.port, self.entries = free_port(), folder / "root" / "kiln" / "ac"
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/kiln"
        (folder / "root").mkdir(parents=True, exist_ok=True)
        temporary = "".join(
            f"{kind}_temp_path temporary;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid pid; events {{}}
            http {{
                {temporary} access_log off;
                server {{
                    listen 127.0.0.1:{self.port} {"ssl" if tls else ""}; root root; {server}
                    location /kiln/ {{
                        dav_methods PUT; create_full_put_path on; client_max_body_size 256m; {location}
                    }}
                }}
            }}""")
        if os.getuid() == 0:
            (folder / "nginx.conf").write_text("user root;" + (folder / "nginx.conf").read_text())
        super().__init__(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder / "log")
        self.wait_until(lambda: is_listening(self.port))
