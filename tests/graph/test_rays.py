"""Shadows and ambient occlusion in `kiln render`, traced and not. Some tests skip on a driver without rays."""
import math
import os
import shutil
import sys

import pytest
from harness import BUILD, KILN, ROOT, kiln, kiln_json, wait_until
from models import IDENTITY, Model, png, read_png, uri

sys.path += [str(ROOT / "bench"), str(ROOT / "tests/proxy")]
from proxy_server import needs_server, server  # noqa: E402
from screen import Screen, Viewer  # noqa: E402

SIDE = 128
GREY = [0.5, 0.5, 0.5, 1]
SLOPE = math.tan(math.radians(15))
# How far a shadow lies from what casts it, for each unit of height: the sun is 48 degrees up and 55 to the left.
SHADOW_STEP = (math.tan(math.radians(55)), -math.tan(math.radians(48)) / math.cos(math.radians(55)))


@pytest.fixture(scope="module")
def render(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rays")

    def draw(model, *more):
        draw.results = kiln_json("render", model.save(folder / "scene.gltf"), "-o", folder / "out.png", "--size",
                                 f"{SIDE}x{SIDE}", "--view", "0,0", "--cache", folder / "cache", "--validate", *more)
        return [row[1::4] for row in read_png(folder / "out.png")]
    draw.folder = folder
    return draw


@pytest.fixture(scope="module")
def has_rays(render):
    render(board(), "--shadows", "rays")
    return render.results["shadows"] == "rays"


@pytest.fixture
def rays(has_rays):
    if not has_rays:
        pytest.skip("the driver cannot trace rays")


def board():
    return Model().square(GREY, lit=True, scale=[8, 8, 1])


def linear(byte):
    return ((byte / 255 + 0.055) / 1.055) ** 2.4


def differences(a, b, beyond):
    return sum(abs(x - y) > beyond for one, other in zip(a, b) for x, y in zip(one, other))


def casters():
    """Each way to place a square, one unit over the board; and where the middles are after one second."""
    model = board()
    instances = {"TRANSLATION": model.data([[0, 0, 0], [5, 0, 0]]), "SCALE": model.data([[1, 1, 1], [-1, 1, 1]])}
    model.square(GREY, (-6, 6, 1), lit=True, extensions={"EXT_mesh_gpu_instancing": {"attributes": instances}})
    model.square(GREY, (0, 1, 1), lit=True, primitive={"targets": [{"POSITION": model.data([[-12, 0, 0]] * 4)}]},
                 weights=[0.5])
    joint = model.add("nodes", translation=[0, 0, 0])
    skin = model.add("skins", joints=[joint], inverseBindMatrices=model.data([IDENTITY]))
    model.square(GREY, lit=True, skin=skin, weights=[1],
                 primitive={"targets": [{"POSITION": model.data([[0, 1, 0]] * 4)}]},
                 attributes={"JOINTS_0": model.data([[0] * 4] * 4, "H"), "WEIGHTS_0": model.data([[1, 0, 0, 0]] * 4)})
    model.add("animations", channels=[{"sampler": 0, "target": {"node": joint, "path": "translation"}}],
              samplers=[{"input": model.data([[0], [2]]), "output": model.data([[-6, 0, 1], [4, 0, 1]])}])
    model.square(GREY, (4, 1, 1), lit=True, scale=[1, 1, 0])
    for x, cutoff in ((-6, 0.5), (-1, 2)):
        texture = model.add("textures", source=model.add("images", uri=uri(png([188] * 3))))
        model.square([1, 1, 1, 1], (x, -4, 1), lit=True, attributes={"TEXCOORD_0": model.data([[0, 0]] * 4)},
                     texture={"baseColorTexture": {"index": texture}})
        model["materials"][-1].update(alphaMode="MASK", alphaCutoff=cutoff)
    model.square(GREY, (4, 6, 1), lit=True).square([1, 1, 1, 0.9], (5.5, 4, 0.1), lit=True, scale=[1.5, 1.5, 1])
    return model, {"instance": (-6, 6), "mirrored instance": (-1, 6), "morph": (-6, 1), "skin and morph": (-1, 1),
                   "scaled flat": (4, 1), "masked": (-6, -4), "over glass": (4, 6)}


def under(rows, x, y):
    """The board's green in the shadow of a place one unit up."""
    column, row = (int(SIDE / 2 * (1 + 0.94 * value / 8)) for value in (x + SHADOW_STEP[0], -y - SHADOW_STEP[1]))
    return rows[row][column]


def test_traced_shadows_fall_where_the_map_has_them(render, rays):
    model, places = casters()
    mapped = render(model, "--time", 1)
    traced = render(model, "--time", 1, "--shadows", "rays")
    assert [render.results[key] for key in ("shadows", "occlusion", "diagnostics")] == ["rays", "off", []]
    lit = under(traced, 4, -4)
    assert under(traced, -1, -4) == pytest.approx(lit, abs=3), "what is cut away casts no shadow"
    assert [name for name, place in places.items() if abs(under(traced, *place) - under(mapped, *place)) > 1] == []
    assert [name for name, place in places.items() if name != "over glass" and under(traced, *place) > lit - 15] == []
    assert differences(mapped, traced, 8) < SIDE * SIDE / 100


def test_the_rays_cast_those_shadows_alone(render, rays):
    report = render.folder / "graph.html"
    rows = render(board().square(GREY, (0, 0, 1), lit=True), "--shadows", "rays", "--graph-report", report)
    assert under(rows, 0, 0) + 15 < under(rows, -4, 4)
    assert "sun rays" in report.read_text() and "shadow map" not in report.read_text()


def corner():
    """Two walls that meet at a right angle along the y axis, and reach to x = -4 and 4. The sun misses the left one."""
    model = Model()
    for side in (-1, 1):
        model.square(GREY, (2 * side, 0, 2), lit=True, scale=[8 ** 0.5, 4, 1],
                     rotation=[0, -side * math.sin(math.pi / 8), 0, math.cos(math.pi / 8)])
    return model


def openness(distance, reach):
    """The cosine-weighted integral, over the unit disc, in strips parallel to the wall."""
    strips = [(i + 0.5) / 1000 for i in range(1000)]
    return 1 - sum(2 * math.sqrt(1 - x * x) * max(1 - (distance / x / reach) ** 2, 0) for x in strips) / 1000 / math.pi


@pytest.mark.parametrize("how, tolerance", [("screen", 0.05), ("rays", 0.025)])
def test_occlusion_beside_a_wall_is_the_integral(render, request, how, tolerance):
    if how == "rays":
        request.getfixturevalue("rays")
    plain = render(corner())
    occluded = render(corner(), "--occlusion", how)
    assert (render.results["shadows"], render.results["occlusion"]) == ("map", how)
    camera = 4 + 4 / (SLOPE * 0.94)
    row, reach, checked = SIDE // 2, math.sqrt(4 * 4 + 4 * 4 + 2 * 2) / 5, 0
    for column in range(SIDE // 2):
        slope = (1 - (column + 0.5) / SIDE * 2) * SLOPE
        distance = camera * slope / (1 + slope) * 2 ** 0.5
        if 0.15 < distance < 2:
            checked += 1
            assert linear(occluded[row][column]) / linear(plain[row][column]) == pytest.approx(
                openness(distance, reach), abs=tolerance), distance
    assert checked >= 12


@pytest.mark.parametrize("how", ["screen", "rays"])
def test_a_slanted_plane_shades_nothing_of_itself(render, request, how):
    if how == "rays":
        request.getfixturevalue("rays")
    model = Model().square(GREY, lit=True, rotation=[-0.5, -0.3, 0.1, 0.65 ** 0.5])
    more = ["--shadows", "rays"] if how == "rays" else []
    assert differences(render(model), render(model, "--occlusion", how, *more), 2) == 0


@pytest.mark.parametrize("options", [["--occlusion", "screen"], ["--occlusion", "rays", "--shadows", "rays"]])
def test_strips_leave_no_seams(render, request, options):
    if "rays" in options:
        request.getfixturevalue("rays")
    model = casters()[0]
    alone = render(model, "--time", 1, *options)
    assert differences(alone, render(model, "--time", 1, *options, "--devices", 3, "--weights", "1,3,2"), 1) == 0


@needs_server
def test_a_proxy_traces_the_same_pixels(render, rays):
    def draw(*backends):
        render(casters()[0], "--time", 1, "--shadows", "rays", "--occlusion", "rays",
               *(word for backend in backends for word in ("--backend", backend)))
        assert [render.results[key] for key in ("shadows", "occlusion", "diagnostics")] == ["rays", "rays", []]
        return (render.folder / "out.png").read_bytes()
    with server() as proxy:
        assert draw(proxy) == draw("vulkan")
        assert draw("vulkan", proxy) == draw("vulkan", "vulkan")


@needs_server
def test_a_server_can_withhold_rays(render):
    for offer, shadows, warnings in ("on", "rays", []), ("off", "map", ["render.no-rays"]):
        with server("--backend", "mock", "--rays", offer) as proxy:
            render(board(), "--shadows", "rays", "--backend", proxy)
        assert render.results["shadows"] == shadows
        assert [it["id"] for it in render.results["diagnostics"]] == warnings


def test_a_viewer_follows_animation_devices_and_edits(render, rays, tmp_path):
    if not (BUILD / "kiln-window.so").exists() or not shutil.which("Xvfb") or not shutil.which("xdotool"):
        assert "CI" not in os.environ
        pytest.skip("a window needs GLFW, Xvfb and xdotool")
    model, options = casters()[0], ["--shadows", "rays", "--occlusion", "rays", "--samples", 1]
    before, after = (render(model, "--time", time, *options) for time in (0.5, 1))
    other = casters()[0]
    other["nodes"][1]["translation"][0] += 2
    edited = render(other, "--time", 0.5, *options)
    assert differences(before, after, 8) > 100 and differences(before, edited, 8) > 100
    screen = Screen(tmp_path / "screen", SIDE, SIDE)
    viewer = Viewer(KILN, screen, model.save(tmp_path / "scene.gltf"), "--view", "0,0", "--time", 0.5, "--cache",
                    render.folder / "cache", "--validate", folder=tmp_path)

    def shows(wanted, *keys):
        def seen():
            pixels = screen.grab()
            return [pixels[y * screen.pitch + 1::4][:SIDE] for y in range(SIDE)]
        screen.send("key", *keys)
        wait_until(lambda: differences(seen(), wanted, 2) < 10 or viewer.process.poll() is not None, 120)
    try:
        viewer.expect("Showing")
        shows(before, "o", "s", "c", "c")
        shows(after, *["period"] * 15)
        screen.send("key", "2")
        viewer.expect("Drawing on 2 devices")
        shows(before, *["comma"] * 15)
        other.save(tmp_path / "new").rename(tmp_path / "scene.gltf")
        shows(edited, "f")
        assert viewer.end()["diagnostics"] == []
    finally:
        viewer.kill()
        screen.close()


def test_a_device_without_rays_says_so_and_falls_back(render, has_rays):
    if has_rays:
        pytest.skip("the driver can trace rays")
    wanted = render(corner(), "--occlusion", "screen")
    assert render(corner(), "--shadows", "rays", "--occlusion", "rays") == wanted
    assert (render.results["shadows"], render.results["occlusion"]) == ("map", "screen")
    assert [it["id"] for it in render.results["diagnostics"]] == ["render.no-rays"] * 2
    render(corner(), "--shadows", "rays", "--backend", "mock", "--backend", "vulkan")
    assert "not every device" in render.results["diagnostics"][0]["message"]


def test_the_mock_finds_no_hazard(render):
    report = render.folder / "graph.html"
    render(casters()[0], "--shadows", "rays", "--occlusion", "rays", "--backend", "mock", "--devices", 2,
           "--graph-report", report)
    for words in ("deformed positions", "deformed mesh", "STRUCTURE_WRITE &rarr; STRUCTURE_READ",
                  "sun rays", "untraced shadow"):
        assert words in report.read_text()


@pytest.mark.parametrize("option, values", [("--shadows", "map or rays"), ("--occlusion", "off, screen or rays")])
def test_wrong_usage(option, values):
    assert f"{option} takes {values}, not 'on'" in kiln("render", "m.glb", "-o", "o.png", option, "on", status=2).stderr
