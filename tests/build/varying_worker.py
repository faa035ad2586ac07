#!/usr/bin/python3
"""Stands between Kiln and its worker, and makes the compiler give other bytes each time it is asked."""

import os
import subprocess
import sys

MAGIC = bytes.fromhex("03022307")
real = os.environ["REAL_WORKER"]
if sys.argv[1] != "--serve":
    os.execv(real, [real, *sys.argv[1:]])
worker = subprocess.Popen([real, "--serve"], stdout=subprocess.PIPE)
while header := worker.stdout.read(5):
    body = bytearray(worker.stdout.read(int.from_bytes(header[:4], "little")))
    if MAGIC in body:
        generator = body.index(MAGIC) + 8
        body[generator : generator + 4] = os.urandom(4)
    sys.stdout.buffer.write(header + body)
    sys.stdout.buffer.flush()
