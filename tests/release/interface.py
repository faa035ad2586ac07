"""Lists what programs and scripts can depend on, a fact to a line. Run it to write a release's `interface.txt`."""

import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import ROOT, kiln, run  # noqa: E402

HEADERS = sorted(path.name for path in (ROOT / "include/kiln").glob("*.h"))


def written_value(node):
    if node["kind"] == "ConstantExpr":
        return int(node["value"])
    return next((value for inner in node.get("inner", []) if (value := written_value(inner)) is not None), None)


def facts_of(node):
    name, members = node.get("name", ""), node.get("inner", [])
    if node["kind"] == "EnumDecl":
        value = -1
        for member in (member for member in members if member["kind"] == "EnumConstantDecl"):
            written = written_value(member)
            value = value + 1 if written is None else written
            if member["name"].startswith("KILN_"):
                yield f"constant {member['name']} = {value}"
    elif not name.startswith("kiln_"):
        return
    elif node["kind"] == "RecordDecl":
        for place, member in enumerate(member for member in members if member["kind"] == "FieldDecl"):
            yield f"field {name}.{member['name']}: {place}, {member['type']['qualType']}"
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


if __name__ == "__main__":
    print(*facts(), sep="\n")
