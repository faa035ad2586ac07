"""Lists the names that programs and scripts can use, one to a line. A release keeps those that its manual shows."""

import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import ROOT, kiln, run  # noqa: E402

HEADERS = sorted(path.name for path in (ROOT / "include/kiln").glob("*.h"))


def facts_of(node):
    name, members = node.get("name", ""), node.get("inner", [])
    if node["kind"] == "EnumDecl":
        yield from (f"constant {member['name']}" for member in members if member.get("name", "").startswith("KILN_"))
    elif not name.startswith("kiln_"):
        return
    elif node["kind"] == "RecordDecl":
        yield from (f"field {name}.{member['name']}" for member in members if member["kind"] == "FieldDecl")
    elif node["kind"] == "FunctionDecl":
        yield f"function {name}: {node['type']['qualType']}"
    elif node["kind"] == "TypedefDecl":
        yield f"type {name}"


def header_facts():
    source = "".join(f"#include <kiln/{name}>\n" for name in HEADERS)
    clang = "clang", "-std=c17", f"-I{ROOT / 'include'}", "-xc", "-"
    tree = json.loads(run(*clang, "-fsyntax-only", "-Xclang", "-ast-dump=json", input=source).stdout)
    yield from (f"header kiln/{name}" for name in HEADERS)
    for node in tree["inner"]:
        yield from facts_of(node)
    macros = re.findall(r"^#define (KILN_\w+)", run(*clang, "-E", "-dM", input=source).stdout, re.M)
    yield from (f"macro {name}" for name in sorted(macros) if not name.endswith("_H"))


def command_facts():
    for command in re.findall(r"^  (\w+)  ", kiln("--help").stdout.split("examples:")[0], re.M):
        yield f"command {command}"
        for names in re.findall(r"^ +((?:-\w, )?--?[\w-]+)", kiln(command, "--help").stdout, re.M):
            yield from (f"option {command} {name}" for name in names.split(", "))


def facts():
    return list(dict.fromkeys([*header_facts(), *command_facts()]))


def shown_facts():
    """Those whose name is in the manual or the examples. A field needs its struct's name there too."""
    paths = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "examples").rglob("*.[ch]")]
    text = "".join(path.read_text() for path in paths)
    words = {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text)}
    return [fact for fact in facts() if set(re.split(r"[ ./]", fact.partition(":")[0])[1:]) <= words]
