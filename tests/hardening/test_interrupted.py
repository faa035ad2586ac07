"""Every command that writes, under SIGKILL, a full disk, a read-only cache and a twin that runs at the same time.

Each replaces what is in out/. KILN_TEST_MOMENTS says how many moments to try, at random, or `all`."""
import ctypes
import json
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import BUILD, ROOT, Project, files_in, kiln, run

sys.path += [str(ROOT / "tests/unreal"), str(ROOT / "tests/graph")]
import models  # noqa: E402
import unreal_files  # noqa: E402

MOMENTS = os.environ.get("KILN_TEST_MOMENTS", "2")
ARCHIVE = "ShaderArchive-Game-PCD3D_SM5.ushaderbytecode"


def shaders(version):
    Project("game").write({
        "kiln.yaml": "chunks: { count: 2, layout: ../out/kiln.layout }\ndefaults: { debug: separate }\nshaders:\n"
                     f"- {{ name: s, source: s.cs.hlsl, axes: {{ N: [{version}] }} }}\n"
                     f"- {{ name: t{version}, source: s.cs.hlsl, defines: {{ N: 9 }} }}\n",
        "s.cs.hlsl": "RWBuffer<float> data; [numthreads(1, 1, 1)] void main() { data[0] = N; }"})


def libraries(version):
    shaders(version)
    kiln("build", "game", "-o", f"v{version}")
    kiln("patch", "v1", f"v{version}", "-o", "patch")


def recordings(version):
    key = b"\1\0\1" + b"\1s\0" + bytes(4)
    body = bytes([1, version, 0, len(key)]) + key + b"\0"
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.argtypes, checksum.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64
    Path(f"{version}.rec").write_bytes(b"KLPR" + struct.pack("<IQ", 1, checksum(body, len(body))) + body)


def cooks(version):
    assets, parents = unreal_files.game(2 + version)
    unreal_files.write_cook("cook", assets, parents)
    unreal_files.write_cook("old", unreal_files.game(1)[0])


def tasks(version):
    Project(".").write({"a": f"a{version}", "b": f"b{version}", "tasks.json": json.dumps([
        {"command": "cp", "arguments": ["{input}", "{output}"], "input": name, "output": f"out/{name}"}
        for name in "ab"])})


def config(version):
    Project(".").write({"s.cfg": f"s.hlsl -T cs -D N={{0,{version}}}\n", "s.hlsl": "N\n", "dxc": (
        '#!/bin/sh\ncase "$*" in *-P*) exit 1;; *-Fo*) ;; *) echo dxcompiler; exit;; esac\n'
        'for word; do [ "$last" = -Fo ] && out=$word; last=$word; done\necho "DXBC $*" > "$out"\n')})
    Path("dxc").chmod(0o755)


def scene(version):
    models.Model().square(models.RED).save("m.gltf")


def nothing(version):
    pass


@dataclass
class Command:
    line: str  # {v} is 1 for the run that fills out/, and 2 for the run under test.
    prepare: object
    once: bool = False  # It starts from nothing, and refuses to be repeated once it is done.
    varies: bool = False  # Its output holds times.


COMMANDS = {
    "init": Command("kiln init out", nothing, once=True),
    "init-from": Command("kiln init out --from s.cfg", config, once=True),
    "templates": Command("kiln templates out/{v}", nothing),
    "build": Command("kiln build game -o out/lib -j 1", shaders),
    "build-files": Command("kiln build game -o out/lib -j 1 --files out/files --headers out/headers "
                           "--axes-header out/axes.h --depfile out/lib.d", shaders),
    "build-shared-cache": Command("kiln build game -o out/lib -j 1 --shared-cache cache/shared", shaders),
    "build-farm": Command("kiln build game -o out/lib -j 1 --farm command:env --no-local", shaders),
    "watch": Command("kiln watch game -o out/lib -j 1 --files out/files --json", shaders),
    "report": Command("kiln report game -o out/report.html -j 1", shaders, varies=True),
    "get": Command("kiln get v{v} s -o out/s.spv", libraries),
    "patch": Command("kiln patch v1 v{v} -o out/patch", libraries),
    "apply": Command("kiln apply v1 patch -o out/lib", libraries),
    "merge": Command("kiln merge v{v} -o out/lib", libraries),
    "recording-merge": Command("kiln recording merge {v}.rec -o out/all.rec", recordings),
    "cache-prune": Command("kiln cache prune --cache-size 8K", libraries),
    "cache-clear": Command("kiln cache clear", libraries),
    "farm-run": Command("kiln farm run tasks.json --farm command:env", tasks),
    "unreal-split": Command(f"kiln unreal split cook/{ARCHIVE} --parts 2 -o out", cooks),
    "unreal-merge": Command(f"kiln unreal merge cook/{ARCHIVE} -o out/{ARCHIVE}", cooks),
    "unreal-patch": Command(f"kiln unreal patch old/{ARCHIVE} cook/{ARCHIVE} -o out/{ARCHIVE}", cooks),
    "render": Command("kiln render m.gltf -o out/m.png --size {v}6x16 --backend mock", scene),
    "render-report": Command("kiln render m.gltf -o out/m.png --size {v}6x16 --backend mock "
                             "--graph-report out/graph.html", scene, varies=True),
    "view": Command("kiln view m.gltf --headless --frames 1 --size {v}6x16 --backend mock --no-overlay -o out/m.png "
                    "--record out/{v}.rec", scene, varies=True),
    "shadermake": Command("kiln-shadermake -p DXIL -c s.cfg -o out --compiler ./dxc -bBH", config),
}


def outputs():
    return files_in("out")


def with_fault(fault):
    return {**os.environ, "LD_PRELOAD": str(BUILD / "tests/libdisk_faults.so"), "DISK_FAULT": fault}


def run_once(words, fault="", status=0):
    """`kiln watch` is stopped after its first build, and gets the status that `kiln build` would have."""
    if words[1] != "watch" or fault == "count":
        return run(words[0], words[1].replace("watch", "build"), *words[2:], env=with_fault(fault), status=status)
    pipe = subprocess.PIPE
    with subprocess.Popen(words, env=with_fault(fault), stdout=pipe, stderr=pipe, text=True) as watch:
        line = watch.stdout.readline()
        watch.kill()
        result = subprocess.CompletedProcess(words, int(not json.loads(line)["ok"]) if line else watch.wait(), line,
                                             watch.stderr.read())
    assert status in (None, result.returncode), result.stderr
    return result


class Stage:
    """The working folder just before the run under test, which can be had again and again."""

    def __init__(self, command):
        self.command, self.words = command, command.line.replace("{v}", "2").split()
        command.prepare(1)
        if not command.once:
            run_once(command.line.replace("{v}", "1").split())
        command.prepare(2)
        self.changing = [name for name in ("out", "cache") if Path(name).exists()]
        for name in self.changing:
            shutil.copytree(name, f"{name}.before")
        self.old = outputs()
        self.changes = int(re.search(r"disk changes: (\d+)", self.run("count").stderr)[1])
        self.new = outputs()
        assert self.changes > 0 and (self.new != self.old or self.words[1] == "cache")

    def reset(self):
        for name in "out", "cache":
            shutil.rmtree(name, ignore_errors=True)
        for name in self.changing:
            shutil.copytree(f"{name}.before", name)

    def run(self, fault="", status=0):
        return run_once(self.words, fault, status)

    def moments(self, seed):
        every = range(self.changes)
        return every if MOMENTS == "all" else random.Random(seed).sample(every, min(int(MOMENTS), len(every)))

    def is_new(self, name, content):
        return content == self.new.get(name) or self.command.varies and content[-99:] == self.new[name][-99:]

    def assert_nothing_half_written(self):
        found = {name: content for name, content in outputs().items() if ".kiln-tmp-" not in name}
        for name, content in found.items():
            assert content == self.old.get(name) or self.is_new(name, content), name
        assert self.old.keys() & self.new.keys() <= found.keys()
        if "lib/manifest.kiln" in found:
            kiln("verify", "out/lib")

    def is_done(self):
        found = outputs()
        return found.keys() == self.new.keys() and all(self.is_new(*item) for item in found.items())

    def assert_recovers(self):
        if not (self.command.once and self.is_done()):
            self.run()
        assert self.is_done(), sorted(outputs().keys() ^ self.new.keys())


def kill(stage):
    for moment in stage.moments("kill"):
        stage.reset()
        # Threads can make a change or two fewer than were counted.
        assert stage.run(f"kill {moment}", None).returncode in (-signal.SIGKILL, 0)
        stage.assert_nothing_half_written()
        stage.assert_recovers()


def fill_disk(stage):
    for moment in stage.moments("full"):
        stage.reset()
        result = stage.run(f"full {moment}", None)
        is_told = result.returncode == 1 and "no space" in result.stderr
        assert stage.is_done() if result.returncode == 0 else is_told, result.stderr
        assert not any(".kiln-tmp-" in name for name in outputs())
        stage.assert_nothing_half_written()
        stage.assert_recovers()


def lock_cache(stage):
    stage.reset()
    before = files_in("cache")
    result = stage.run(f"read-only {Path('cache').absolute()}", None)
    assert files_in("cache") == before
    if stage.words[1] in ("cache", "farm"):  # These have nowhere else to work.
        assert result.returncode == 1 and re.search("read-only|cannot be removed", result.stderr)
        assert outputs() == stage.old
    else:
        assert result.returncode == 0 and stage.is_done(), result.stderr


def run_twins(stage):
    stage.reset()
    with ThreadPoolExecutor() as threads:
        statuses = sorted(threads.map(lambda _: stage.run(status=None).returncode, range(2)))
    assert statuses == [0, 0] or stage.command.once and statuses == [0, 1]
    assert stage.is_done()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_leaves_the_old_or_the_new(name):
    stage = Stage(COMMANDS[name])
    for harm in kill, fill_disk, lock_cache, run_twins:
        harm(stage)
