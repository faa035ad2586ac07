"""A small level with every kind of asset."""
import base64
import json
import sys
from pathlib import Path

from harness import ROOT, Project, files_in, kiln_json

sys.path += [str(ROOT / "tests" / "graph"), str(ROOT / "bench")]
import models  # noqa: E402
import servers  # noqa: E402, F401

FILES = {
    "kiln.yaml": """
        materials: ["materials/*.material.yaml"]
        shaders: [{ source: shaders/blur.comp }]
        shader_maps:
          where: ["HDR && SUN == 'dynamic' && INDIRECT == 'none' && LIGHTS == 0", "LIGHT == 'directional'"]
        """,
    "materials/base.material.yaml": """
        shading: unlit
        functions: { dim: functions/dim }
        parameters: { albedo: texture2d }
        nodes:
          glow: { type: float3, include: [shaders/glow.hlsli], hlsl: "glow()" }
        outputs: { emissive: "dim(sample(albedo, uv0).rgb) + glow" }
        """,
    "materials/wall.material.yaml": "parent: materials/base\nset: { albedo: textures/wall.png }\n",
    "materials/plain.material.yaml": "shading: unlit\noutputs: { emissive: 0.5 }\n",
    "functions/dim.function.yaml": "inputs: { color: float3 }\noutput: color * 0.5\n",
    "shaders/glow.hlsli": '#pragma once\n#include "level.h"\nfloat3 glow() { return float3(0, 0, LEVEL); }\n',
    "shaders/level.h": '#pragma once\n#include "glow.hlsli"\n#define LEVEL 0.25\n',
    "shaders/blur.comp": '#version 450\n#include "size.inc"\n#include "empty.inc"\n'
                         'layout(local_size_x = SIZE) in;\nvoid main() {}\n',
    "shaders/size.inc": "#define SIZE 8\n",
    "shaders/empty.inc": "",
    "textures/wall.png": models.png([200, 0, 0] * 4),
    "textures/floor.png": models.png([0, 200, 0] * 4),
}
MODEL = "models/level.gltf"


def two_squares(floor_uv=0.5):
    model = models.Model()
    model.square([1, 1, 1, 1], (-1, 0, 0), attributes={"TEXCOORD_0": model.data([[0, 0]] * 4)})
    texture = model.add("textures", source=model.add("images", uri="../textures/floor.png"))
    model.square([1, 1, 1, 1], (1, 0, 0), attributes={"TEXCOORD_0": model.data([[floor_uv, 0]] * 4)},
                 texture={"baseColorTexture": {"index": texture}})
    model["materials"][0]["name"] = "materials/wall"
    return model


def with_one_buffer(model):
    """The files of a model whose data is in level.bin."""
    data = b""
    for view in model["bufferViews"]:
        own = base64.b64decode(model["buffers"][view["buffer"]]["uri"].partition(",")[2])
        view.update(buffer=0, byteOffset=len(data))
        data += own
    model["buffers"] = [{"uri": "level.bin", "byteLength": len(data)}]
    return {MODEL: json.dumps(model), "models/level.bin": data}


class Level(Project):
    def __init__(self, folder):
        super().__init__(Path(folder).absolute())
        self.write({**FILES, **with_one_buffer(two_squares())})
        self.operands = [self.folder / MODEL, "--project", self.folder]

    def tree(self, *more, **options):
        return kiln_json("asset", "tree", *self.operands, *more, **options)

    def names(self):
        return {asset["path"]: asset["name"] for asset in self.tree()["assets"]}

    def push(self, share, *more, **options):
        return kiln_json("asset", "push", *self.operands, "--shared-cache", share, *more, **options)

    def files(self):
        return files_in(self.folder)


def pull(root, share, *more, to="out", **options):
    return kiln_json("asset", "pull", root, "-o", to, "--shared-cache", share, *more, **options)


def ids(results):
    return [diagnostic["id"] for diagnostic in results["diagnostics"]]
