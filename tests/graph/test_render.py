"""`kiln render`, judged by its pixels."""
import json
import os
import re

import pytest
from harness import DATA, kiln, kiln_json, run
from models import RED, Model, everything, png, read_png

SIDE = 64


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("render-cache")


@pytest.fixture
def render(tmp_path, cache):
    def draw(model, *more, view="0,0"):
        path = model.save(tmp_path / "scene.gltf") if isinstance(model, Model) else model
        draw.results = kiln_json("render", path, "-o", tmp_path / "out.png", "--size", f"{SIDE}x{SIDE}", "--view", view,
                                 "--cache", cache, "--validate", *more)
        return read_png(tmp_path / "out.png")
    return draw


def at(rows, x, y):
    """The colour at a place on a board from -8 to 8 that fills 94% of the picture."""
    column, row = (int(SIDE / 2 * (1 + 0.94 * value / 8)) for value in (x, -y))
    return pytest.approx(tuple(rows[row][column * 4:column * 4 + 3]), abs=2)


def differences(a, b):
    return sum(abs(x - y) > 1 for one, other in zip(a, b) for x, y in zip(one, other))


def test_each_feature_draws_in_its_place(render):
    rows = render(everything(), "--time", 1)
    wanted = {(-4, 5): (188, 0, 0), (0, 5): (188, 0, 0), (4, 5): (188, 0, 0), (-4, 0): (0, 188, 0), (4, 0): (0, 0, 188),
              (0, 0): (188, 188, 188), (-4, -5): (137, 137, 137), (4, -5): (188, 188, 0)}
    assert wanted == {place: at(rows, *place) for place in wanted}
    assert (0, 0, 188) == at(render(everything()), 0, 0)
    assert render.results["compiled"] == 0


def test_the_sun_casts_shadows(render):
    rows = render(Model().square(RED, lit=True, scale=[8, 8, 1]).square(RED, (-2, 3, 2), lit=True, scale=[1.5, 1.5, 1]))
    assert at(rows, 0.9, -0.9).expected[0] + 15 < at(rows, -5, -5).expected[0]


def test_what_is_bright_blooms(render):
    def beside_a_lamp(strength):
        model = Model().square([0, 0, 0, 1], (0, 0, -0.1), scale=[8, 8, 1]).square([0, 0, 0, 1], lit=True)
        model["materials"][1].update(emissiveFactor=[1, 1, 1],
                                     extensions={"KHR_materials_emissive_strength": {"emissiveStrength": strength}})
        return at(render(model), 2, 0).expected[0]
    assert beside_a_lamp(0.5) == 0 and beside_a_lamp(30) > 30


def test_a_model_far_from_the_origin_is_framed_alike(render):
    near, far = (render(Model().square(RED, (x, x, x), scale=[1e5] * 3), view="25,20") for x in (0, 1e8))
    assert differences(near, far) <= 40


def test_devices_aliasing_and_the_prepass_change_nothing(render):
    model = everything().square(RED, (0, -2, 2), lit=True).square(RED, (0, -4, 0.5), lit=True, scale=[2, 2, 1])
    alone = render(model, view="25,20")
    for options in (["--devices", 2, "--no-aliasing"], ["--devices", 3, "--weights", "1,3,2", "--depth-prepass"]):
        assert differences(alone, render(model, *options, view="25,20")) <= 8
    assert differences(alone, render(model, view="27,20")) > 100


def test_culling_drops_the_draws_that_a_strip_cannot_see(render):
    model = Model().square(RED, (-7, 0, 0)).square(RED, (0, 0, 0)).square(RED, (7, 0, 0)).square(RED, (7, 7, 0))
    whole = render(model)
    assert render.results["culled"] == [0]
    assert differences(whole, render(model, "--devices", 2)) == 0
    assert render.results["culled"] == [2, 1]
    render(everything(), "--zoom", 3)
    assert render.results["culled"] == [6], "of eight instances, the board and the middle square are left"


def test_back_ends_mix(render):
    """The mock clears its strip and draws nothing in it."""
    rows = render(everything(), "--backend", "vulkan", "--backend", "mock")
    assert (188, 0, 0) == at(rows, -4, 5)
    assert tuple(rows[0][:3]) == at(rows, 4, 5)


def test_a_host_whose_locale_has_a_decimal_comma_gets_the_same(tmp_path, cache):
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (tmp_path / "map").write_text(f"<code_set_name> ASCII\nCHARMAP\n{characters}END CHARMAP\n")
    (tmp_path / "text").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
    # Its status is 1 because the other categories are missing.
    run("localedef", "-c", "-f", tmp_path / "map", "-i", tmp_path / "text", tmp_path / "comma", status=1)
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "host.so", input='#include <locale.h>\n'
        '__attribute__((constructor)) static void start(void) { setlocale(LC_NUMERIC, "comma"); }')
    command = "render", everything().save(tmp_path / "scene.gltf"), "--size", f"{SIDE}x{SIDE}", "--cache", cache
    kiln(*command, "-o", tmp_path / "plain.png")
    kiln(*command, "-o", tmp_path / "comma.png", "--graph-report", tmp_path / "graph.html",
         env={**os.environ, "LOCPATH": str(tmp_path), "LD_PRELOAD": str(tmp_path / "host.so")})
    page = (tmp_path / "graph.html").read_text()
    assert re.search(r"\d,\d MiB", page), "the locale was in effect"
    assert re.search(r"width:\d+\.\d+%", page) and not re.search(r":\d+,\d+%", page)
    assert read_png(tmp_path / "comma.png") == read_png(tmp_path / "plain.png")


def test_the_mock_finds_no_hazard_and_names_stay_text(render, tmp_path):
    path = everything().save(tmp_path / "<b>&.gltf")
    render(path, "--backend", "mock", "--devices", 3, "--depth-prepass", "--graph-report", tmp_path / "graph.html")
    page = (tmp_path / "graph.html").read_text()
    assert "<b>" not in page and "http" not in page
    for words in ("Device 2", "depth pre-pass", "copy from device 1", "Waits for the compute queue", "bloom mip 3"):
        assert words in page


def test_materials_come_from_a_library(render, project):
    project.write({"kiln.yaml": "materials: [m0.material.yaml]\n",
                   "m0.material.yaml": "shading: unlit\noutputs: { base_color: 'float3(0, 0.5, 0.5)' }\n"})
    project.build()
    assert (0, 188, 188) == at(render(Model().square(RED), "--library", project.library), 0, 0)


def test_materials_come_from_a_project(render, project, cache):
    project.write({"kiln.yaml": "materials: ['*.material.yaml']\n", "sky.png": png([0, 188, 188]),
                   "m0.material.yaml": "shading: unlit\n"
                                       "parameters: { map: { type: texture2d, default: sky.png, srgb: true } }\n"
                                       "outputs: { base_color: 'sample(map, uv0).rgb' }\n",
                   "invert.material.yaml": "domain: post_process\noutputs: { emissive: 0.5 - scene_color(uv0).rgb }\n"})
    assert (0, 188, 188) == at(render(Model().square(RED), "--project", project.folder), 0, 0)
    assert (188, 0, 0) == at(render(Model().square(RED), "--project", project.folder, "--post", "invert"), 0, 0)
    assert "'m0' is not a post-process material" in kiln("render", "scene.gltf", "-o", "bad.png", "--cache", cache,
                                                         "--project", project.folder, "--post", "m0", status=1).stderr


@pytest.mark.parametrize("source", ["--project", "--library"])
def test_a_base_pass_that_is_pruned_is_an_error_with_its_rule(project, cache, source):
    project.write({"kiln.yaml": "materials: [m0.material.yaml]\nshader_maps: { where: [\"pass != 'base'\"] }\n",
                   "m0.material.yaml": "outputs: { roughness: 1 }\n"})
    project.build()
    result = kiln("render", Model().square(RED).save("scene.gltf"), "-o", "out.png", "--backend", "mock", source,
                  project.library if source == "--library" else project.folder, "--cache", cache, status=1)
    assert "pass != 'base'" in result.stderr


def test_a_models_image_files_are_found_with_and_without_a_library(render, project):
    model = Model()
    texture = model.add("textures", source=model.add("images", uri="../art/a%20b.png"))
    model.square([1, 1, 1, 1], attributes={"TEXCOORD_0": model.data([[0, 0]] * 4)},
                 texture={"baseColorTexture": {"index": texture}})
    project.write({"kiln.yaml": "materials: [models/sign.gltf]\n", "models/sign.gltf": json.dumps(model),
                   "art/a b.png": png([188, 0, 188])})
    project.build()
    for options in ([], ["--library", project.library]):
        assert (188, 0, 188) == at(render(project.folder / "models/sign.gltf", *options), 0, 0)
        assert not render.results["diagnostics"]


@pytest.mark.parametrize("array, change, words", [
    ("accessors", {"count": 5}, r"accessors\[0\]: its 5 elements do not fit"),
    ("accessors", {"count": 2}, r"primitives\[0\]: index 2 is past its 2 vertices"),
    ("accessors", {"type": "VEC2"}, r"accessors\[0\] must be of type VEC3"),
    ("bufferViews", {"byteOffset": 4}, r"bufferViews\[0\]: it must lie within"),
    ("buffers", {"uri": "gone.bin"}, r"buffers\[0\]: cannot read '.*gone.bin'"),
    ("nodes", {"children": [0]}, r"nodes\[0\]: its ancestors form a cycle"),
    ("nodes", {"scale": [1, "2", 3]}, r"nodes\[0\]: `scale` must be 3 numbers"),
    ("nodes", {"children": 0}, r"nodes\[0\]: `children` must be an array"),
    ("meshes", {"primitives": [{"mode": "4"}]}, r"primitives\[0\]: `mode` must be a whole number"),
    ("animations", {"channels": [{"sampler": 1}]}, r"channels\[0\]: it needs the index of one of the animation's"),
    ("images", {"uri": "data:;base64,AAAA"}, "#0: error: cannot read it as PNG or JPEG"),
])
def test_a_malformed_model_is_a_located_error(tmp_path, cache, array, change, words):
    model = everything() if array in ("images", "animations") else Model().square(RED)
    model[array][0].update(change)
    result = kiln("render", model.save(tmp_path / "bad.gltf"), "-o", tmp_path / "out.png", "--backend", "mock",
                  "--cache", cache, "--time", 0, status=1)
    assert re.search(r"bad\.gltf.*" + words, result.stderr)
    assert not (tmp_path / "out.png").exists()


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("array, fault", [("accessors", {"count": 77}), ("nodes", {"mesh": 77}),
                                          ("materials", {"alphaMode": 77}), ("primitives", {"mode": 77})])
def test_an_error_gives_the_line_and_column(tmp_path, cache, array, fault, indent):
    model = Model().square(RED).square(RED)
    model["asset"]["extras"] = {array: [{}, {}], "note": '\\"], é {:\\'}
    item = model["meshes"][1][array][0] if array == "primitives" else model[array][1]
    item.update(fault)
    rest = dict(item)
    item.clear()
    item.update(here=0, **rest)
    text = json.dumps(model, indent=indent, ensure_ascii=False)
    (tmp_path / "bad.gltf").write_text(text, encoding="utf-8")
    lines = text[:text.rindex("{", 0, text.index('"here"')) + 1].split("\n")
    result = kiln("render", tmp_path / "bad.gltf", "-o", tmp_path / "out.png", "--backend", "mock", "--cache", cache,
                  status=1)
    assert f"bad.gltf:{len(lines)}:{len(lines[-1])}: error" in result.stderr


@pytest.mark.parametrize("option", ["-o", "--graph-report"])
def test_the_model_is_never_overwritten(tmp_path, option):
    path = Model().square(RED).save(tmp_path / "scene.gltf")
    before, more = path.read_bytes(), ["-o", tmp_path / "out.png"] if option != "-o" else []
    assert "different files" in kiln("render", path, *more, option, f"{tmp_path}/./scene.gltf", status=2).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("words", [["--size", "0x4"], ["--size", "640"], ["--devices", 9], ["--weights", "1,2"],
                                   ["--time", "nan"], ["--post", "x"], ["--size", "8.5x8"]])
def test_wrong_usage(words):
    assert words[0] in kiln("render", "model.glb", "-o", "out.png", *words, status=2).stderr


@pytest.mark.skipif(not (DATA / "gltf").is_dir(), reason="KILN_TEST_DATA has no gltf folder")
def test_real_models(render):
    paths = sorted(DATA.glob("gltf/*.glb"))
    assert paths
    for path in paths:
        rows = render(path, "--time", 1, view="25,20")
        covered = sum(abs(row[i] - rows[0][0]) > 10 for row in rows for i in range(0, len(row), 4))
        assert covered > SIDE * SIDE / 40, path.name
