"""`kiln watch`."""
import contextlib
import json
import shutil
import struct
import subprocess

from harness import BUILD, KILN, compute, files_in, kiln, kiln_json, wait_until

SHADER = compute("data[0] = VALUE;", '#extension GL_GOOGLE_include_directive : require\n#include "value.h"')


@contextlib.contextmanager
def running(log, *command):
    with open(log, "w") as out, open(f"{log}.errors", "w") as errors:
        process = subprocess.Popen([str(word) for word in command], stdout=out, stderr=errors)
    try:
        yield process
        assert process.poll() is None
    finally:
        process.kill()
        process.wait()


def lines_of(log):
    with open(log) as file:
        return file.read().split("\n")[:-1]


def builds():
    return [json.loads(line) for line in lines_of("watch.log")]


def holds(project, value):
    code = kiln("get", project.library, "s", "-o", "-", status=None, text=False).stdout
    return struct.pack("<f", value) in code


def save_by_rename(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".tmp").write_text(text)
    path.with_suffix(".tmp").rename(path)


def write_project(project):
    return project.write(
        {
            "kiln.yaml": "include: [first, second]\nshaders: [{ name: s, source: s.comp }]\nchunks: { count: 2 }",
            "s.comp": SHADER,
            "second/value.h": "#define VALUE 10.5",
        }
    )


def test_the_library_follows_every_kind_of_edit(project):
    header = write_project(project).folder / "first" / "value.h"
    with running("watch.log", KILN, "watch", project.folder, "--json"):
        assert wait_until(builds)[0]["compiled"] == 1
        save_by_rename(header, "#define VALUE 11.5")
        wait_until(lambda: len(builds()) > 1 and holds(project, 11.5))
        for value in range(41):
            save_by_rename(header, f"#define VALUE {value}.25")
        wait_until(lambda: holds(project, 40.25))
        shutil.rmtree(header.parent)
        wait_until(lambda: holds(project, 10.5))

        # Not the folder's listing: the last build may still be removing the chunks that it replaced.
        chunks = [chunk["file"] for chunk in kiln_json("ls", project.library)["chunks"]]
        before = {name: (project.library / name).read_bytes() for name in ("manifest.kiln", *chunks)}
        for name, broken in (("s.comp", "#version 450\nnonsense"), ("kiln.yaml", "shaders: ["), ("kiln.layout", "?")):
            path, count = project.folder / name, len(builds())
            good = path.read_text()
            save_by_rename(path, broken)
            failed = wait_until(lambda: [build for build in builds()[count:] if not build["ok"]])[0]
            assert failed["diagnostics"][0]["file"].endswith(name) and files_in(project.library) == before
            save_by_rename(path, good)
            wait_until(lambda: builds()[-1]["ok"])

        project.library.rename("old-library")
        wait_until(lambda: holds(project, 10.5))
        project.folder.rename("away")
        wait_until(lambda: not builds()[-1]["ok"])
        shutil.copytree("away", "back")
        (project.folder.parent / "back" / "second" / "value.h").write_text("#define VALUE 12.5")
        shutil.move("back", project.folder)
        wait_until(lambda: builds()[-1]["ok"] and holds(project, 12.5))
    project.assert_as_clean_build()


def test_a_running_game_picks_up_the_new_library(project):
    def code_sizes():
        return [int(line) for line in lines_of("game.log")]

    write_project(project)
    with running("watch.log", KILN, "watch", project.folder, "--json"):
        wait_until(builds)
        with running("game.log", BUILD / "tests" / "editor_game", project.library, "s"):
            first = wait_until(code_sizes)
            assert first == [len(project.get("s"))]
            project.write({"second/value.h": "#define VALUE sin(data[1])"})
            wait_until(lambda: code_sizes() != first)
            assert code_sizes()[1:] == [len(project.get("s"))]


def test_an_edit_overtakes_a_build_that_would_never_end(project):
    project.write(
        {
            "kiln.yaml": "shaders: [{ name: s, source: s.comp, command: [sh, slow.sh, '{source}', '{output}'] }]",
            "slow.sh": f"touch '{project.folder.parent}/started'; exec sleep 1000",
            "s.comp": compute("data[0] = 13.5;"),
        }
    )
    with running("watch.log", KILN, "watch", project.folder, "-j", "1", "--timeout", "1000"):
        wait_until((project.folder.parent / "started").exists)
        save_by_rename(project.folder / "kiln.yaml", "shaders: [{ name: s, source: s.comp }]")
        assert wait_until(lambda: lines_of("watch.log"))[0].startswith("Built ") and holds(project, 13.5)


def test_it_needs_a_project():
    assert "no such project file" in kiln("watch", status=1).stderr
