"""glTF files as instances of kiln/gltf."""
import json
import math
import shutil
import struct

import pytest

from harness import DATA, kiln_json
from material_help import LEAN, counts, read


def model(**parts):
    return json.dumps({"asset": {"version": "2.0"}, **parts})


def glb(text):
    chunk = text.encode() + b" " * (-len(text) % 4)
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(chunk), len(chunk), b"JSON") + chunk


def with_models(project, files):
    return project.write({"kiln.yaml": json.dumps({"materials": "models/*", "shader_maps": {"where": LEAN}}),
                          **{f"models/{name}": content for name, content in files.items()}})


def factories(project):
    return {entry["name"]: entry["axes"][0]["values"] for entry in kiln_json("ls", project.library)["entries"]}


def test_every_supported_property_arrives(project):
    transform = {"KHR_texture_transform": {"offset": [0.25, 0.5], "scale": [2, 3], "rotation": math.pi / 2,
                                           "texCoord": 1}}
    materials = [
        {"name": "full", "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": True, "emissiveFactor": [1, 0.5, 0],
         "normalTexture": {"index": 1, "scale": 2},
         "pbrMetallicRoughness": {"baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0,
                                  "baseColorTexture": {"index": 0, "extensions": transform}},
         "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 5},
                        "KHR_materials_clearcoat": {"clearcoatFactor": 0.5}}},
        {"name": "twin", "alphaMode": "BLEND", "emissiveFactor": [1, 1, 1], "extensions": {"KHR_materials_unlit": {}}},
        {"name": "twin"}]
    primitives = [{"material": 0, "attributes": {"JOINTS_0": 0}},
                  {"material": 2, "targets": [{}], "attributes": {"COLOR_0": 0}}, {}]
    with_models(project, {"a.gltf": model(
        materials=materials, meshes=[{"primitives": primitives}],
        images=[{"uri": "../art/my%20wall.png"}, {"bufferView": 0}],
        textures=[{"source": 0, "sampler": 0}, {"source": 1}],
        samplers=[{"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}],
        nodes=[{"mesh": 0, "skin": 0}, {"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {}}}])}).build()
    assert factories(project) == {"models/a.gltf/full": ["instanced", "skinned"], "models/a.gltf/1": ["static"],
                                  "models/a.gltf/2": ["morph"], "models/a.gltf/default": ["static", "instanced"]}
    full, flat = read(project)["models/a.gltf/full"], read(project)["models/a.gltf/1"]
    assert counts(full, "blend", "lit", "two_sided", "needs_tangents") == (1, True, True, True)
    assert counts(flat, "blend", "lit", "two_sided") == (2, False, False) and flat["values"]["emissive"] == [0, 0, 0]
    for name, value in {"base_color": [0.1, 0.2, 0.3, 0.4], "metallic": [0], "roughness": [1], "alpha_cutoff": [0.25],
                        "emissive": [1, 0.5, 0], "emissive_strength": [5], "normal_scale": [2], "clear_coat": [0.5],
                        "base_color_map.u": [0, 3, 0.25], "base_color_map.v": [-2, 0, 0.5]}.items():
        assert full["values"][name] == pytest.approx(value), name
    assert full["textures"] == {
        "base_color_map.texture": {"path": "art/my wall.png", "srgb": True, "nearest": True, "wrap": [2, 1]},
        "normal_texture_map.texture": {"path": "models/a.gltf#1", "srgb": False, "nearest": False, "wrap": [0, 0]}}
    assert "inputs.uv1" in project.kiln("explain", "models/a.gltf/full", "--hlsl").stdout
    assert "inputs.vertex_color" in project.kiln("explain", "models/a.gltf/2", "--hlsl").stdout


def test_an_unknown_extension_warns_unless_it_is_required(project):
    with_models(project, {"a.glb": glb(model(extensionsUsed=["KHR_materials_sheen"]))})
    assert "models/a.glb: warning: the extension KHR_materials_sheen" in project.kiln("build").stderr
    with_models(project, {"a.glb": glb(model(extensionsRequired=["KHR_draco_mesh_compression"]))})
    assert "models/a.glb: error: the extension KHR_draco_mesh_compression" in project.fail()


@pytest.mark.parametrize("content, message", [
    (b"", "not glTF's JSON"), (b"{\n]", "a.glb:2:1: error"), (glb(model())[:-3], "cut short"), (b"glTF\2", "cut short"),
    (b"glTF\1\0\0\0\x0c\0\0\0", "glTF 1"), (b"glTF\2\0\0\0\0\0\0\0", "JSON chunk"),
    (b"version https://git-lfs", "Git LFS"),
    (model(materials={}), "`materials` must be an array"), (model(nodes=[{"mesh": 3}]), "nodes[0]"),
    (model(nodes=[{"mesh": 0}], meshes=[{"primitives": [{"material": -1}]}]), "meshes[0].primitives[0]"),
    (model(materials=[{}, {"normalTexture": {"index": 7}}]), "materials[1]: `index`"),
    (model(materials=[{"emissiveFactor": [1]}]), "`emissiveFactor` must be 3 numbers"),
    (model(materials=[{"alphaMode": "ADD"}]), "`alphaMode`"),
])
def test_a_malformed_model_is_an_error_that_names_it(project, content, message):
    errors = with_models(project, {"a.glb": content}).fail()
    assert errors.startswith("models/a.glb") and message in errors, errors


def test_the_khronos_samples_build(project):
    if not (DATA / "gltf").is_dir():
        pytest.skip(f"no {DATA / 'gltf'}")
    shutil.copytree(DATA / "gltf", project.folder / "models", ignore=shutil.ignore_patterns("*.md"))
    result = with_models(project, {}).build()
    used = factories(project)
    assert (len(used), result["shader_maps"], result["warnings"]) == (95, 17, 2)
    assert [used[f"models/{name}"] for name in ("Fox.glb/fox_material", "SimpleInstancing.glb/default",
                                                "AnimatedMorphCube.glb/Material")] == [["skinned"], ["instanced"],
                                                                                       ["morph"]]
    assert project.build("--only",
                         "models/AnisotropyStrengthTest*")["shader_maps"] == 2  # 49 spheres, and their labels.


def test_a_parent_may_be_in_a_model_that_is_not_listed(project):
    project.write({"kiln.yaml": json.dumps({"materials": "*.material.yaml", "shader_maps": {"where": LEAN}}),
                   "art/a.glb": glb(model(materials=[{"name": "fur/dark", "emissiveFactor": [1, 0.5, 0]}])),
                   "m.material.yaml": "parent: art/a.glb/fur/dark"}).build()
    assert {name: data["values"]["emissive"] for name, data in read(project).items()} == {"m": [1, 0.5, 0]}
    project.write({"m.material.yaml": "parent: art/a.glb/fur/drak"})
    assert "did you mean 'art/a.glb/fur/dark'" in project.fail()
