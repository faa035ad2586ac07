"""Projects that the library's tests share."""
import json
import shutil

from harness import compute, kiln, kiln_json

COMMON = "float shade(float x) {\n    x = sin(x * 1.5) + cos(x) * data[3];\n    return x;\n}\n"


def family(number, extra=""):
    steps = "".join(f"for (int i = 0; i < {k + 2}; i++) x = shade(x) * {number + k}.25 + sqrt(abs(data[i]));\n"
                    for k in range(2 + number % 3))
    return compute(f"float x = data[1] * GAIN;\n{steps}{extra}\ndata[0] = x;").replace(
        "void main", '#include "common.glsl"\nvoid main')


def write_families(project, numbers, chunks="{}", more=""):
    """Shaders s0, s1 ... with three permutations each. Those from 100 are in dlc/."""
    def source(number):
        return f"{'dlc/' if number >= 100 else ''}s{number}.comp"
    project.write({source(number): family(number) for number in numbers} | {"common.glsl": COMMON})
    shaders = json.dumps([{"name": f"s{number}", "source": source(number)} for number in numbers])
    return project.write({"kiln.yaml": f"include: [.]\ndefaults: {{ axes: {{ GAIN: [2, 3, 4] }}, reflect: true }}\n"
                                       f"shaders: {shaders}\nchunks: {chunks}\n{more}"})


def snapshot(project, name, *arguments):
    project.build(*arguments)
    return shutil.copytree(project.library, project.folder.parent / name)


def chunk_of(library):
    return {entry["name"]: entry["chunk"] for entry in kiln_json("ls", library)["entries"]}


def get(library, name, *arguments):
    return kiln("get", library, name, *arguments, "-o", "-", text=False).stdout
