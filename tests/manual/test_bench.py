"""The benchmarks are too slow to run here, but what they and the manual name must exist."""

import re
import sys

from harness import BUILD, ROOT, run


def names(pattern, paths):
    return {name for path in paths for name in re.findall(pattern, path.read_text())}


def test_the_manual_names_only_cases_that_exist():
    usage = run(sys.executable, "-B", ROOT / "bench/main.py", "--help").stdout
    cases = set(re.search(r"--case \{(.*?)\}", usage)[1].split(","))
    named = names(r"--case\s+([a-z_]+)", (ROOT / "docs").glob("*.md"))
    assert named and named <= cases


def test_each_measuring_program_belongs_to_a_case():
    built = names(r"add_executable\((\w+)", (ROOT / "bench").glob("*/CMakeLists.txt"))
    used = names(r'program\.with_name\("(\w+)"', (ROOT / "bench").glob("*.py"))
    assert built and built <= used
    assert all((BUILD / name).exists() for name in used - built)
