#!/usr/bin/python3
"""A stand-in for dxc and fxc that acts out their documented quirks. Its "code" is the preprocessed source."""

import json
import os
import re
import signal
import struct
import subprocess
import sys
from pathlib import Path

arguments = sys.argv[1:]
if arguments == ["--version"]:
    sys.exit(print("libdxcompiler.so: 1.8(dev;4662-416fab6b)"))
with open(os.environ["STAND_IN_LOG"], "a") as log:
    print(json.dumps(arguments), file=log)


def values_of(option):
    return [arguments[i + 1] for i, word in enumerate(arguments[:-1]) if word == option]


source = arguments[-1]
if source.startswith("/"):
    sys.exit(f"dxc failed : Unknown argument: '{source}'")
preprocessed = subprocess.run(
    [
        "cpp",
        "-x",
        "c++",
        "-undef",
        "-nostdinc",
        *("-D" + word for word in values_of("-D")),
        *("-I" + word for word in values_of("-I")),
        source,
    ],
    capture_output=True,
    text=True,
)
sys.stderr.write(preprocessed.stderr)
text = re.sub(r'^# (\d+) ("[^"]*").*', r"#line \1 \2", preprocessed.stdout, flags=re.M)
if "-P" in arguments:
    if preprocessed.returncode == 0:
        Path((values_of("-Fi") or [Path(source).with_suffix(".i")])[0]).write_text(text)
    sys.exit(0)  # Even after an error.
if preprocessed.returncode:
    sys.exit(5)
if "-MD" in arguments or "SILENT" in text:
    sys.exit(0)  # With no object.
if "CRASH" in text:
    os.kill(os.getpid(), signal.SIGSEGV)

is_fxc, code, name, number = "fxc" in Path(sys.argv[0]).name, [], source, 1
for line in text.splitlines():
    if marker := re.match(r'#line (\d+) "(.*)"', line):
        number, name = int(marker[1]), marker[2]
        continue
    for word, severity in (("DUBIOUS", "warning"), ("WRONG", "error")):
        if word in line:
            column = line.index(word) + 1
            print(
                (
                    f"{os.path.abspath(name)}({number},{column}-{column + 4}): {severity} X3004: this is {word}"
                    if is_fxc
                    else f"{name}:{number}:{column}: {severity}: this is {word}\n{line}\n^"
                ),
                file=sys.stderr,
            )
    code += line.split()
    number += 1
if "WRONG" in text:
    sys.exit(5)
pdb = struct.pack("<HH", 0, 8) + b"cafe.pdb"
parts = struct.pack("<II", 1, 36) + b"ILDN" + struct.pack("<I", len(pdb)) + pdb
Path(values_of("-Fo")[0]).write_bytes(
    b"junk" if "JUNK" in text else b"DXBC" + bytes(24) + parts + " ".join(code).encode()
)
for folder in values_of("-Fd"):
    Path(folder, "cafe.pdb").write_text(text)
