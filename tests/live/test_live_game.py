"""The example game over real libraries: what it links, its precache, and following `kiln watch`."""
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import BUILD, KILN, run, wait_until

GAME = BUILD / "example_live"
PROJECT = """
    materials: ["*.material.yaml"]
    shader_maps:
      passes: { depth: false, shadow: false }
      where: ["HDR"]
    chunks: { count: 2 }
"""


def material(gain="2", tint="0.5"):
    return f"""
        shading: unlit
        usage: [static]
        parameters: {{ tint: {{ type: float3, default: [{tint}, 0, 0] }} }}
        outputs: {{ emissive: tint * {gain} }}
    """


def write_game(project):
    return project.write({"kiln.yaml": PROJECT, "a.material.yaml": material(), "b.material.yaml": material("3"),
                          "c.material.yaml": "parent: b\nset: { tint: [0, 1, 0] }\n"})


@contextmanager
def running(log, *arguments):
    with open(log, "w") as output, subprocess.Popen(arguments, stdout=output, stderr=output) as process:
        try:
            yield lambda text: wait_until(lambda: text in Path(log).read_text())
            assert process.poll() is None, Path(log).read_text()
        finally:
            process.terminate()


def test_a_game_links_only_libc_and_zstd():
    needed = set(re.findall(r"NEEDED.*\[lib(\w+)\.", run("readelf", "-d", GAME).stdout))
    assert "zstd" in needed and needed <= {"c", "pthread", "zstd", "asan", "ubsan", "tsan"}
    symbols = run("nm", GAME).stdout
    assert " kiln_live_tick\n" in symbols
    assert not re.findall(r" (kiln_builder_\w+|kiln_alloc|ZSTD_compress\w*|abort|exit)[@\n]", symbols)


def test_a_second_run_has_no_late_pipeline_even_after_an_edit(project):
    write_game(project).build()
    assert "2 pipelines created" in run(GAME, project.library, 1, "a", "b", "c").stdout
    project.write({"b.material.yaml": material("4")}).build()
    assert "2 pipelines created, 0 late; 0 draws skipped" in run(GAME, project.library, 2, "a", "b", "c").stdout
    assert "no shader is named 'd'" in run(GAME, project.library, 1, "d", status=1).stderr


def test_a_running_game_follows_kiln_watch(project):
    write_game(project).build()
    with (running("watch.log", KILN, "watch", project.folder) as watch_says,
          running("game.log", GAME, project.library, "1000000", "a", "c") as game_says):
        game_says("a: version 1")
        game_says("c: version 1")
        watch_says("Watching")
        chunks = set(project.library.glob("*.chunk"))
        project.write({"a.material.yaml": material(tint="0.25")})
        game_says("a: version 2, new values\n")
        wait_until(lambda: not chunks <= set(project.library.glob("*.chunk")))
        project.write({"b.material.yaml": material("nonsense")})
        watch_says("Failed")
        project.write({"b.material.yaml": material("5")})
        game_says("c: version 2, new shaders\n")
    assert not re.findall("version 3|error", Path("game.log").read_text())


def test_a_library_that_is_half_copied_is_waited_for(project):
    write_game(project).build()
    installed = Path(shutil.copytree(project.library, "installed"))

    def install(name, size=None):
        Path("download").write_bytes((project.library / name).read_bytes()[:size])
        Path("download").replace(installed / name)

    with running("game.log", GAME, installed, "1000000", "a") as game_says:
        game_says("a: version 1")
        project.write({"a.material.yaml": material("7")}).build()
        new = [path.name for path in project.library.glob("*.chunk") if not (installed / path.name).exists()]
        install("manifest.kiln", 30)
        game_says("manifest.kiln: error: damaged")
        install("manifest.kiln")
        game_says("which is missing")
        for name in new:
            install(name, 10)
        game_says("damaged: it has 10 bytes")
        for name in new:
            install(name)
        game_says("a: version 2, new shaders\n")
