"""`kiln view` on a screen of its own, judged by its pixels and driven by real keys."""
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import zlib

import pytest
from harness import BUILD, KILN, ROOT, kiln, kiln_json, run, wait_until

sys.path += [str(ROOT / "bench"), str(ROOT / "tests" / "graph"), str(ROOT / "tests" / "proxy")]
from models import BLUE, GREEN, RED, Model, everything, png, read_png  # noqa: E402
from proxy_server import needs_server, server  # noqa: E402
from screen import Screen, Viewer  # noqa: E402

SIDE = 480
BOARD, PLAIN_RED, PLAIN_GREEN, PLAIN_BLUE = (188, 188, 188), (188, 0, 0), (0, 188, 0), (0, 0, 188)
UV = [[0, 0]] * 4


def unlit(color, more=""):
    return f"shading: unlit\n{more}outputs: {{ base_color: '{color}' }}\n"


FILES = {
    # Only what the renderer draws, so that a library of it is built quickly.
    "kiln.yaml": "materials: ['*.material.yaml']\nshader_maps:\n"
                 "  where: [\"HDR && LIGHTS == 0 && INDIRECT == 'none'\", \"LIGHT == 'directional'\", COLOR == 0]\n",
    "m1.material.yaml": unlit("float3(0.5, 0, 0)"),
    "m2.material.yaml": unlit("ink",
                              "nodes:\n  ink: { type: float3, include: [ink.hlsli], hlsl: 'return the_ink();' }\n"),
    "ink.hlsli": "float3 the_ink() {\n    return float3(0, 0.5, 0);\n}\n",
    "m3.material.yaml": unlit("sample(map, uv0).rgb",
                              "parameters: { map: { type: texture2d, default: map.png, srgb: true } }\n"),
    "map.png": png(PLAIN_BLUE),
}


def board(own=RED, at=(0, -4, 0)):
    """The project has m1 to m3, in a row. The board and the square below are the model's own."""
    model = Model().square([0.5, 0.5, 0.5, 1], (0, 0, -0.1), scale=[8, 8, 1])
    for x in (-4, 0, 4):
        model.square([0, 0, 0, 1], (x, 0, 0), attributes={"TEXCOORD_0": model.data(UV)})
    return model.square(own, at)


def read_font():
    rows = re.findall(r'"([.# ]{95})"', (ROOT / "src/render/view/font.c").read_text())
    return {"".join(row[i % 16 * 6:i % 16 * 6 + 5] for row in rows[i // 16 * 9:i // 16 * 9 + 9]): chr(32 + i)
            for i in range(96)}


class Window:
    font = read_font()

    def __init__(self, screen, viewer):
        self.screen, self.viewer, self.last_read = screen, viewer, (b"", "")

    def color(self, x, y):
        return self.screen.color(*(int(SIDE / 2 * (1 + 0.94 * value / 8)) for value in (x, -y)))

    def until(self, condition, seen):
        def holds():
            assert self.viewer.process.poll() is None
            return condition()
        try:
            wait_until(holds, 120)
        except AssertionError:
            pytest.fail(f"{seen()}\n{''.join(self.viewer.lines)}")

    def shows(self, wanted):
        def seen():
            return {place: self.color(*place) for place in wanted}
        self.until(lambda: all(seen()[place] == pytest.approx(wanted[place], abs=2) for place in wanted), seen)

    def text(self):
        """The overlay, read back through its font. Ink is what is brighter than the corner of its cell."""
        pixels, pitch, lines = self.screen.grab(), self.screen.pitch, []
        if pixels == self.last_read[0]:
            return self.last_read[1]

        def light(x, y):
            return max(pixels[y * pitch + x * 4:y * pitch + x * 4 + 3])
        for top in range(3, SIDE - 13, 11):
            lines.append("")
            for left in range(3, SIDE - 8, 6):
                dots = "".join(".#"[light(left + 1 + i % 5, top + 1 + i // 5) > 125] for i in range(45)) \
                    if light(left, top) < 125 else ""
                lines[-1] += self.font.get(dots, " ")
        self.last_read = pixels, "\n".join(line.strip() for line in lines)
        return self.last_read[1]

    def reads(self, pattern, present=True):
        self.until(lambda: bool(re.search(pattern, self.text())) == present, self.text)

    def press(self, *keys):
        self.screen.send("key", *keys)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("view-cache")


@pytest.fixture
def start(project, cache):
    project.write({**FILES, "board.gltf": json.dumps(board())})
    viewers = []

    def begin(*more, screen=None, model="board.gltf", **options):
        size = [] if screen else ["--size", "64x64"]
        viewers.append(Viewer(KILN, screen, model, "--view", "0,0", "--cache", cache, *size, *more,
                              folder=project.folder, **options))
        viewers[-1].expect("Showing")
        return viewers[-1]
    yield begin
    for viewer in viewers:
        viewer.kill()


@pytest.fixture
def window(start, tmp_path):
    if not (BUILD / "kiln-window.so").exists() or not shutil.which("Xvfb") or not shutil.which("xdotool"):
        assert "CI" not in os.environ
        pytest.skip("a window needs GLFW, Xvfb and xdotool")
    screen = Screen(tmp_path / "screen", SIDE, SIDE)
    yield lambda *more, **options: Window(screen, start(*more, screen=screen, **options))
    screen.close()


def save(project, files):
    """By renaming, so that no file is ever half written, however long the machine keeps the test waiting."""
    for name, content in files.items():
        project.write({name + "~": content})
        os.rename(project.folder / (name + "~"), project.folder / name)


def errors(results):
    return [one for one in results["diagnostics"] if one["severity"] == "error"]


def test_edits_show_and_a_broken_shader_leaves_the_last_good_one(window, project):
    it = window("--time", 0, "--validate")
    it.shows({(-4, 0): PLAIN_RED, (0, 0): PLAIN_GREEN, (4, 0): PLAIN_BLUE, (0, -4): PLAIN_RED, (4, -4): BOARD})

    project.write({"m1.material.yaml": unlit("float3(0.5, 0.5, 0)")})
    it.shows({(-4, 0): (188, 188, 0), (0, 0): PLAIN_GREEN})
    project.write({"ink.hlsli": FILES["ink.hlsli"].replace("0.5, 0)", "0.5, 0.5)")})
    it.shows({(0, 0): (0, 188, 188)})
    save(project, {"map.png": png([188, 0, 188])})
    it.shows({(4, 0): (188, 0, 188)})

    project.write({"ink.hlsli": "float3 the_ink() {\n    return no_such_ink;\n}\n"})
    assert "ink.hlsli:2" in it.viewer.expect("no_such_ink")
    it.reads(r"ink\.hlsli:2.*error.*no_such_ink")
    # Other edits go on meanwhile, and so do other devices, which are given what can no longer be compiled.
    project.write({"m1.material.yaml": unlit("float3(0, 0, 0.5)")})
    it.press("2")
    it.reads("2 devices: vulkan")
    it.shows({(-4, 0): PLAIN_BLUE, (-0.5, 0): (0, 188, 188), (0.5, 0): (0, 188, 188), (4, 0): (188, 0, 188)})

    project.write({"ink.hlsli": FILES["ink.hlsli"].replace("(0, 0.5", "(0.5, 0")})
    it.shows({(-0.5, 0): PLAIN_RED, (0.5, 0): PLAIN_RED})
    it.reads("error", present=False)
    it.press("q")
    assert it.viewer.end(interrupt=False)["reloads"] >= 5


def test_the_model_reloads_and_half_written_files_change_nothing(window, project):
    it = window("--time", 0, "--validate")
    moved = json.dumps(board(GREEN, (4, -4, 0)))
    project.write({"board.gltf": moved[:len(moved) // 2], "map.png": png(PLAIN_RED)[:40]})
    it.reads(r"board\.gltf:1:\d+: error")
    it.reads(r"map\.png: error")
    # This one is longer than a line, and is broken between words.
    project.write({"m1.material.yaml": unlit("a_name_that_nothing_in_this_material_declares")})
    said = it.viewer.expect("a_name_that").split()
    assert len(" ".join(said)) > SIDE / 6
    it.reads(r"\s".join(map(re.escape, said)))
    project.write({"m1.material.yaml": FILES["m1.material.yaml"]})
    it.shows({(0, -4): PLAIN_RED, (4, -4): BOARD, (4, 0): PLAIN_BLUE})
    project.write({"board.gltf": moved, "map.png": png(PLAIN_RED)})
    it.shows({(0, -4): BOARD, (4, -4): PLAIN_GREEN, (4, 0): PLAIN_RED})
    it.reads("error", present=False)

    # A material passes to the project when that gains it, and changes its state like its code.
    project.write({"m4.material.yaml": unlit("float3(0, 0, 0.5)")})
    it.shows({(4, -4): PLAIN_BLUE})
    project.write({"m4.material.yaml": "blend: translucent\noutputs: { base_color: 0, metallic: 1, opacity: 0.5 }\n"})
    it.until(lambda: 135 <= min(it.color(4, -4)) <= max(it.color(4, -4)) < 160, lambda: it.color(4, -4))
    (project.folder / "m4.material.yaml").unlink()
    it.shows({(4, -4): PLAIN_GREEN})

    # Other meshes, factories and materials, with a buffer and an image of their own.
    model = everything()
    for material, name in zip(model["materials"], ["board", "m0", "m4", "skin", "glass", "sign"]):
        material["name"] = name
    model["buffers"][0]["uri"], model["images"][0]["uri"] = "corners.bin", "art/a.png"
    corners = [-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0]
    heard = len(it.viewer.lines)
    save(project, {"corners.bin": struct.pack("<12f", *corners), "art/a.png": png(PLAIN_BLUE),
                   "board.gltf": json.dumps(model)})
    it.shows({(0, 0): PLAIN_BLUE, (-4, 0): PLAIN_GREEN, (0, 5): PLAIN_RED, (4, -5): PLAIN_BLUE, (7, -2): BOARD})
    save(project, {"art/a.png": png(PLAIN_RED), "corners.bin": struct.pack("<12f", *(x / 2 for x in corners))})
    it.shows({(4, -5): PLAIN_RED, (7, -2): it.color(8.4, 0), (2, -2): BOARD})
    assert not [line for line in it.viewer.lines[heard:] if "error" in line]
    it.viewer.end()


def test_a_texture_is_followed_while_its_model_is_broken(start, project):
    model = Model()
    texture = model.add("textures", source=model.add("images", uri="skin.png"))
    model.square([1, 1, 1, 1], (0, 0, 0), attributes={"TEXCOORD_0": model.data(UV)},
                 texture={"baseColorTexture": {"index": texture}})
    project.write({"art/a.gltf": json.dumps(model), "art/skin.png": png(PLAIN_RED), "skin.png": png(PLAIN_BLUE)})
    viewer = start("-o", "last.png", "--time", 0, "--no-overlay", model="art/a.gltf")
    save(project, {"art/a.gltf": "{"})
    viewer.expect("a.gltf:1")
    save(project, {"art/skin.png": png(PLAIN_GREEN)})
    viewer.expect("Reloaded")
    viewer.end()
    assert tuple(read_png(project.folder / "last.png")[32][32 * 4:32 * 4 + 3]) == pytest.approx(PLAIN_GREEN, abs=2)


def test_a_burst_of_saves_that_rename_materials_is_no_error(start, project):
    def edit(prefix):
        model = board()
        for i in range(30):
            model.square(RED, (i / 4, 4, 0))
        for i, material in enumerate(model["materials"]):
            material["name"] = f"{prefix}{i}"
        return json.dumps(model)

    versions = [edit("a"), edit("b")]
    # It takes several saves within a frame, so these frames are real ones.
    viewer = start()
    for turn in range(60):
        save(project, {"board.gltf": versions[turn % 2]})
        viewer.says("Reloaded", turn % 6 / 200)
    save(project, {"board.gltf": "{"})
    viewer.expect("board.gltf:1")
    assert [one["id"] for one in viewer.end()["diagnostics"]] == ["gltf.syntax"]


def test_keys_and_the_mouse(window, project):
    everything().save(project.folder / "all.gltf")
    (project.folder / "kiln.yaml").unlink()
    it = window("--time", 0, "--validate", model="all.gltf")
    still = {(0, 0): PLAIN_BLUE, (-4, 0): PLAIN_GREEN, (4, -5): (188, 188, 0), (4, 0): BOARD}
    it.shows(still)
    it.reads(r"base +\d+\.\d\d ms")
    it.press("b")
    it.reads("mock, which draws nothing")
    it.shows({(0, 0): it.color(8.4, 0)})
    it.press("3", "b", "d", "a")
    it.reads(r"(?s)3 devices: vulkan.*depth pre-pass")
    it.shows(still)

    it.press("bracketright")
    it.reads("00000006 00000001 00000000 00000000 00000000")
    it.press("bracketright", "bracketright", "bracketright")
    it.reads(r"base +culled")
    it.until(lambda: len({*it.color(-4, 0)}) == 1 and it.color(-4, 0)[0] < it.color(8.4, 0)[0] == 255,
             lambda: it.color(-4, 0))
    it.press("0", "1", "a", "o")
    it.reads("paused", present=False)
    it.shows(still)

    it.screen.send("mousemove", 240, 240, "mousedown", 3, "mousemove", 353, 240, "mouseup", 3)
    it.shows({(4, 0): PLAIN_BLUE, (0, 0): PLAIN_GREEN})
    it.press("f")
    it.shows(still)
    # From behind, the squares are not drawn.
    it.screen.send("mousemove", 0, 240, "mousedown", 1, "mousemove", 470, 240, "mouseup", 1)
    it.shows({(0, 0): it.color(8.4, 8.4)})
    it.screen.send("mousedown", 1, "mousemove", 0, 240, "mouseup", 1, "click", "--repeat", 5, "--delay", 1, 4)
    it.shows({(0, 0): PLAIN_BLUE, (1.6, 1.6): PLAIN_BLUE})
    it.press("f", *["period"] * 30)
    it.shows({(4, 0): PLAIN_BLUE, (0, 0): BOARD})
    it.press("o", "space")
    it.reads(r"playing (?!1\.00)")
    it.press("Escape")
    assert not errors(it.viewer.end(interrupt=False))


def test_a_back_end_that_cannot_be_had_leaves_the_old_one(window, project):
    shutil.copy(BUILD / "kiln-gpu-mock.so", project.folder / "other.so")
    it = window("--time", 0, "--backend", "vulkan", "--backend", "./other.so")
    it.press("b")
    it.viewer.expect("Drawing on 2 devices: vulkan\n")
    (project.folder / "other.so").unlink()
    it.press("b")
    it.reads("cannot draw on")
    it.shows({(-4, 0): PLAIN_RED, (4, 0): PLAIN_BLUE})


@needs_server
def test_a_proxy_shows_edits_and_a_local_device_takes_over_when_it_goes(window, project):
    with server() as proxy:
        it = window("--time", 0, "--backend", proxy)
        project.write({"map.png": png(PLAIN_GREEN)})
        it.shows({(-4, 0): PLAIN_RED, (4, 0): PLAIN_GREEN})
        it.reads("1 device: proxy")
    project.write({"m1.material.yaml": unlit("float3(0, 0, 0.5)")})
    it.shows({(-4, 0): PLAIN_BLUE, (4, 0): PLAIN_GREEN})
    it.reads("a device was lost")
    it.viewer.end()


def test_a_library_that_kiln_watch_keeps_current(window, project, cache):
    project.build("--cache", cache)
    with subprocess.Popen([KILN, "watch", "--cache", cache], cwd=project.folder, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as watch:
        try:
            it = window("--time", 0, "--library", project.library)
            it.shows({(-4, 0): PLAIN_RED, (0, 0): PLAIN_GREEN})
            save(project, {"ink.hlsli": FILES["ink.hlsli"].replace("0.5, 0)", "0.5, 0.5)")})
            it.shows({(-4, 0): PLAIN_RED, (0, 0): (0, 188, 188)})
            assert not errors(it.viewer.end())
        finally:
            watch.kill()


def test_the_default_stands_in_for_a_material_that_never_compiled(start, project):
    project.write({"m1.material.yaml": "outputs: { base_color: nonsense }\n"})
    viewer = start("-o", "last.png", "--time", 0, "--no-overlay")
    results = viewer.end()
    assert [(one["file"], one["line"]) for one in errors(results)] == [("m1.material.yaml", 1)]
    assert results["pipelines_late"] > 0
    row = read_png(project.folder / "last.png")[32]
    grey, green = row[17 * 4:17 * 4 + 3], row[32 * 4:32 * 4 + 3]
    assert 60 < min(grey) <= max(grey) < min(min(grey) + 25, 180) and tuple(green) == pytest.approx(PLAIN_GREEN, abs=2)
    assert "nonsense" in project.kiln("view", "board.gltf", "--headless", "--frames", 1, "--backend", "mock",
                                      status=1).stderr


def test_a_frame_is_what_render_draws(start, project, cache):
    everything().square(RED, (0, -2, 2), lit=True).save(project.folder / "all.gltf")
    common = ["--time", 1, "--view", "25,20", "--size", "128x128", "--cache", cache, "--samples", 4]
    (project.folder / "kiln.yaml").unlink()
    start(*common, "--frames", 1, "--no-overlay", "-o", "view.png", model="all.gltf").end(interrupt=False)
    project.kiln("render", "all.gltf", *common, "-o", "render.png")
    assert read_png(project.folder / "view.png") == read_png(project.folder / "render.png")


def test_a_recording_replays_with_no_late_pipeline_even_after_an_edit(start, project, cache):
    project.write({"kiln.yaml": FILES["kiln.yaml"].replace("yaml']", "yaml', board.gltf]")})
    start("--backend", "mock", "--frames", 2, "--record", "board.pipelines").end(interrupt=False)
    stored = (project.folder / "board.pipelines").read_bytes()
    assert b"board.gltf/m4" in stored and b"SKY_LIGHT" not in stored and b"tone_map" not in stored
    project.write({"m1.material.yaml": "outputs: { base_color: world_normal }\n"})
    second = start("--backend", "mock", "--frames", 2, "--precache", "board.pipelines").end(interrupt=False)
    assert (second["pipelines_late"], second["diagnostics"]) == (0, [])
    assert second["pipeline_cache_hits"] > 0

    project.write({"board.pipelines": stored[:-3]})
    for option in ("--precache", "--record"):
        result = project.kiln("view", "board.gltf", "--headless", "--frames", 1, "--backend", "mock", "--cache", cache,
                              option, "board.pipelines", status=1)
        assert "board.pipelines: error" in result.stderr and "Showing" not in result.stderr
    assert (project.folder / "board.pipelines").read_bytes() == stored[:-3]


def test_a_killed_viewer_has_saved_its_recording_and_each_run_counts_once(start, project):
    def runs():
        return [item["runs"] for item in json.loads(project.kiln("recording", "ls", "r", "--json").stdout)["items"]]
    start("--backend", "mock", "--record", "r").kill()
    first = runs()
    assert first and set(first) == {1}
    start("--backend", "mock", "--record", "r", "--precache", "r").end()
    assert runs() == [2] * len(first)


def test_a_root_hash_is_not_drawn_with_the_working_folders_project(start, project, tmp_path):
    def left_square(*more):
        root = project.kiln("asset", "push", "board.gltf", *more, *share).stdout.strip()
        start(*share, "--frames", 1, "--no-overlay", "-o", "last.png", model=root).end(interrupt=False)
        return tuple(read_png(project.folder / "last.png")[32][17 * 4:17 * 4 + 3])

    share = ["--shared-cache", tmp_path / "share"]
    assert left_square() == (0, 0, 0)
    assert left_square("--project", ".") == pytest.approx(PLAIN_RED, abs=2)


@pytest.mark.parametrize("name, status", [("skin.png", 1), ("map.png", 0)])
def test_a_missing_texture_fails_a_script_as_it_fails_render(project, cache, name, status):
    model = board()
    texture = model.add("textures", source=model.add("images", uri="skin.png"))
    model.square([1, 1, 1, 1], (4, -4, 0), attributes={"TEXCOORD_0": model.data(UV)},
                 texture={"baseColorTexture": {"index": texture}})
    project.write({**FILES, "board.gltf": json.dumps(model), "skin.png": png(PLAIN_RED)})
    (project.folder / name).unlink()
    common = ["board.gltf", "--project", ".", "--backend", "mock", "--size", "64x64", "--cache", cache]
    for command in (["render", "-o", "out.png"], ["view", "--headless", "--frames", 1]):
        assert name in project.kiln(*command, *common, status=status).stderr


def test_a_recording_that_cannot_be_written_is_refused_at_the_start(project, cache):
    project.write({**FILES, "board.gltf": json.dumps(board())})
    common = ["view", "--headless", "--frames", 1, "--backend", "mock", "--cache", cache, "--record"]
    said = project.kiln(*common, "map.png/run.rec", "board.gltf", status=1).stderr
    assert "map.png/run.rec: error: cannot write it" in said and "Showing" not in said
    project.kiln(*common, "runs/run.rec", "absent.gltf", status=1)
    assert not list(project.folder.glob("runs/*"))


def test_a_saved_texture_is_pending_while_it_is_read_and_frames_go_on(window, project, tmp_path):
    hold = tmp_path / "hold"
    held = {"LD_PRELOAD": str(BUILD / "tests/libdisk_faults.so"), "DISK_FAULT": f"hold {hold}"}
    it = window("--time", 0, variables=held)
    # No other test has these texels, so their mip chain is made, and held on its way into the cache.
    hold.touch()
    save(project, {"map.png": png([188, 188, 1])})
    it.reads("loading 1 asset")
    it.press("period")
    it.reads(r"paused 0\.03")
    it.shows({(4, 0): PLAIN_BLUE})
    hold.unlink()
    it.shows({(4, 0): (188, 188, 0)})
    it.reads("loading", present=False)


def large_png(shade):
    """A megabyte once it is decoded."""
    small, side = png([0, 0, 0]), 512
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0),
              b"IDAT" + zlib.compress(bytes([0] + [shade] * side * 3) * side, 1))
    return small[:8] + b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c))
                                for c in chunks) + small[-12:]


def test_a_thousand_reloads_leave_nothing_behind(start, project):
    """Each round saves 20 materials' values, one's code, a texture and the model. The bench saves code 1,000 times."""
    def edit(turn):
        model = board(BLUE, (0, -4, turn / 100))
        files = {"map.png": large_png(turn), "ink.hlsli": FILES["ink.hlsli"].replace("0.5", f"0.5{turn:03}1"),
                 "root.material.yaml": unlit("tint", f"parameters: {{ tint: {{ type: float, default: {turn} }} }}\n")}
        for i in range(20):
            model.square(RED, (i / 4, 4, 0))
        save(project, {**files, "board.gltf": json.dumps(model)})

    def churn(first, last):
        edit(first)
        viewer, sizes = start("--backend", "mock", "--time", 0, "--no-overlay"), []
        for turn in range(1, last - first + 1):
            edit(first + turn)
            while int(re.search(r"(\d+) in all", viewer.expect("Reloaded"))[1]) < turn * 23:
                pass
            sizes.append(viewer.resident_bytes())
        return viewer.end(), sizes

    project.write({f"m{i}.material.yaml": "parent: root\n" for i in range(5, 25)})
    few, _ = churn(0, 2)
    many, sizes = churn(10, 66)
    assert many["reloads"] > 1000 and not many["diagnostics"]
    assert many["gpu_objects"] <= few["gpu_objects"] + 40
    # Keeping only the textures would add 50 MB.
    assert min(sizes[-6:]) < max(sizes[6:12]) + 12e6


def test_without_a_screen_it_says_so(project, monkeypatch):
    project.write({"board.gltf": json.dumps(board())})
    monkeypatch.delenv("DISPLAY", raising=False)
    results = kiln_json("view", "board.gltf", cwd=project.folder, status=1)
    assert [one["id"] for one in results["diagnostics"]] == ["view.window"]
    assert not re.search("glfw|X11|vulkan", run("ldd", KILN).stdout)


@pytest.mark.parametrize("words", [["--frames", 0], ["--record", "./model.glb"], ["--library", "a", "--project", "b"]])
def test_wrong_usage(words):
    assert words[0] in kiln("view", "model.glb", *words, status=2).stderr
