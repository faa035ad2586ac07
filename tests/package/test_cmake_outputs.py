"""kiln_add_shaders with loose files and headers."""

import shutil

import pytest

from harness import KILN, ROOT, compute, run

CMAKE = f"""
    cmake_minimum_required(VERSION 3.25)
    project(game C)
    add_executable(kiln::kiln IMPORTED)
    set_target_properties(kiln::kiln PROPERTIES IMPORTED_LOCATION "{KILN}")
    include("{ROOT}/cmake/KilnShaders.cmake")
    kiln_add_shaders(shaders PROJECT shaders %s)
    kiln_add_shaders(others PROJECT others HEADERS "my headers")
    add_executable(game game.c)
    add_dependencies(game shaders)
    target_include_directories(game PRIVATE "${{CMAKE_BINARY_DIR}}/my headers")
    """
GAME = """
    #include "vulkan/%s.spv.h"
    #include <stdio.h>
    int main(void) { return !fwrite(kiln_vulkan_%s_spv, sizeof kiln_vulkan_%s_spv, 1, stdout); }
    """


@pytest.mark.parametrize("generator, outputs", [
    ("Ninja", 'HEADERS "my headers" FILES loose'),
    ("Ninja", 'ARGS --headers "${CMAKE_BINARY_DIR}/my headers" --files=loose'),
    ("Unix Makefiles", 'ARGS --headers "my headers" --files loose'),
], ids=["ninja", "ninja with options", "make"])
def test_one_build_gives_the_new_program(project, tmp_path, generator, outputs):
    out = tmp_path / "out"
    project.write({"CMakeLists.txt": CMAKE % outputs, "others/o.comp": compute(),
                   "others/kiln.yaml":
                       "shaders: [{ name: 'odd $é', source: o.comp }, { name: 'o#[', source: o.comp }]"})

    def build_with(name, number):
        project.write({"shaders/s.comp": compute(f"data[0] = uintBitsToFloat({number});")})
        run("cmake", "--build", out)
        shipped = run(out / "game", text=False).stdout
        assert number.to_bytes(4, "little") in shipped and shipped == (out / f"loose/vulkan/{name}.spv").read_bytes()

    for name in "ab":
        project.write({"shaders/kiln.yaml": f"shaders: [{{ name: {name}, source: s.comp }}]",
                       "game.c": GAME % (name, name, name)})
        if not out.exists():
            run("cmake", "-S", project.folder, "-B", out, "-G", generator)
        build_with(name, 0x40001111)
        build_with(name, 0x40002222)
    for folder in ("my headers", "loose"):
        shutil.rmtree(out / folder)
        run("cmake", "--build", out)
        assert list((out / folder).glob("vulkan/b.spv*"))
    again = run("cmake", "--build", out).stdout
    assert "no work to do" in again if generator == "Ninja" else "Linking" not in again
