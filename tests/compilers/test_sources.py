"""Every compiler finds and reads sources as it would on Windows, and reads nothing that is not in its key."""
import json
import re
import shutil
import struct
import time

import pytest

from harness import compute, files_in, run

HLSL = "RWStructuredBuffer<int> o;\n[numthreads(1, 1, 1)] void main() { o[0] = V; }\n"
OP_CONSTANT = 43
CPP = {"format": "other", "command": ["cpp", "-P", "-nostdinc", "-D{define}", "-I{include}", "{source}", "{output}"]}
GLSLANG = {"command": ["glslangValidator", "-V", "{source}", "-o", "{output}"]}


@pytest.fixture(params=["embedded", "glslc", "dxc", "slangc", "cpp"])
def keys(request):
    if request.param in ("embedded", "cpp"):
        return CPP if request.param == "cpp" else {}
    return {"compiler": str(request.getfixturevalue(request.param))}


def write(project, keys, files, source="s.hlsl"):
    shader = {"name": "s", "source": source, "stage": "compute", **keys}
    return project.write({"kiln.yaml": json.dumps({"shaders": [shader]}), **files})


def instructions(code):
    words, at = struct.unpack(f"<{len(code) // 4}I", code), 5
    while at < len(words):
        yield words[at:at + (words[at] >> 16)]
        at += words[at] >> 16


def value(project):
    """The constant of three digits in what was built."""
    project.build()
    code = project.get("s")
    if code.startswith(b"\x03\x02\x23\x07"):
        numbers = [words[3] for words in instructions(code) if words[0] & 0xFFFF == OP_CONSTANT]
    else:
        numbers = [int(word) for word in re.findall(r"\d+", code.decode())]
    [found] = {number for number in numbers if 100 <= number < 1000}
    return found


@pytest.mark.parametrize("encoding, words", [("cp1252", "Größe"), ("gbk", "阴影颜色"), ("shift_jis", "表示 表 ")])
def test_comments_in_a_code_page_give_the_same_shader(project, keys, encoding, words):
    header = f'// {words}\r\n#define A 100 /* {words.strip()}\r\n*/ + 1 // "{words}\r\n#define V A\r\n'
    files = {"s.hlsl": f'/*{words}*/#include "h.h"\n{HLSL}', "h.h": header}
    write(project, keys, files).build()
    plain = files_in(project.library)
    project.write({name: text.encode(encoding) for name, text in files.items()})
    assert project.build()["warnings"] == 0 and files_in(project.library) == plain


@pytest.mark.parametrize("header, words", [
    ("\n// 表\n#define V 1\n".encode("shift_jis"), "ends in a backslash"),
    ('\n#define V "é"\n'.encode("cp1252"), "the byte 0xE9 is not UTF-8"),
    ("\n#define V 1\n".encode("utf-16-le"), "UTF-16 needs a byte order mark"),
], ids=["backslash", "string", "bare utf-16"])
def test_what_stays_ambiguous_is_refused_if_it_is_reached(project, keys, header, words):
    error = write(project, keys, {"s.hlsl": f'#include "h.h"\n{HLSL}', "h.h": header}).fail()
    assert "h.h:2:" in error and words in error
    assert value(project.write({"s.hlsl": f'#if 0\n#include "h.h"\n#endif\n#define V 101\n{HLSL}'})) == 101
    error = project.write({"s.hlsl": header}).fail()
    assert error.startswith("s.hlsl:2:") and words in error


def test_a_utf8_comment_stays_in_debug_info(project, slangc):
    write(project, {"compiler": "slangc", "debug": True}, {"s.hlsl": f"// 阴影\n#define V 1\n{HLSL}"}).build()
    assert "// 阴影".encode() in project.get("s")


@pytest.mark.parametrize("spelling", ['"Common\\Light.H"', "<LIGHT.h>", '"../Project/common/LIGHT.h"'])
def test_an_include_in_another_letter_case(project, keys, spelling):
    write(project, {**keys, "include": ["COMMON"]}, {
        "s.hlsl": f'#include {spelling}\n#include "common/light.h"\n{HLSL}',
        "common/light.h": '#pragma once\n#include "value.h"\nstatic int once;\n', "common/value.h": "#define V 101\n"})
    assert value(project) == 101 and project.build()["up_to_date"]
    assert value(project.write({"common/value.h": "#define V 102\n"})) == 102
    error = project.write({"common/Light.h": "#define V 103\n"}).fail()
    assert re.search(r"could be '\S*common/Light.h' or '\S*common/light.h'", error)
    (project.folder / "common/Light.h").unlink()
    assert value(project) == 102


def test_a_second_name_for_a_header_moves_no_line(project, keys):
    write(project, keys, {"s.hlsl": '#include "Inc/H.h"\n', "inc/h.h": "#pragma once\n\n#error here\n"})
    assert re.search(r"^inc/h.h:3:\d+: error", project.fail(), re.M)


def test_a_second_name_makes_nothing_outside_the_project_an_input(project, tmp_path):
    write(project, CPP, {"s.hlsl": '#include "Inc/H.h"\n', "inc/h.h": "101"}).build()
    assert project.write({tmp_path / "inc/h.h": ""}).build()["up_to_date"]


def test_the_case_as_written_wins_when_it_appears(project, keys):
    write(project, {**keys, "include": ["inc"]}, {"s.hlsl": f'#include "v.h"\n{HLSL}', "V.h": "#define V 101\n"},
          source="S.HLSL")
    assert value(project) == 101
    assert value(project.write({"inc/v.h": "#define V 102\n"})) == 102


def test_many_include_folders(project, keys):
    write(project, {**keys, "include": [f"d{i}" for i in range(30)]}, {
        "s.hlsl": f'#include "sub/a.h"\n{HLSL}', "d29/sub/a.h": "#include <../v.h>\n#include <w.h>\n", "v.h": "",
        "d25/w.h": "#define V 101\n", **{f"d{i}/other.h": "" for i in range(20)}})
    assert value(project) == 101
    assert project.write({"d12/unrelated.h": ""}).build()["up_to_date"]
    for folder, number in ("d22", 102), ("d12", 103), ("d2", 104):
        assert value(project.write({f"{folder}/w.h": f"#define V {number}\n"})) == number
    assert value(project.write({"d15/sub/a.h": "#define V 105\n"})) == 105


def test_a_folder_that_has_long_been_the_same_is_still_watched(project):
    write(project, {}, {"s.hlsl": f'#include "inc/v.h"\n{HLSL}', "inc/V.h": "#define V 101\n"}).build()
    time.sleep(2.2)
    assert project.build()["up_to_date"] and project.build()["up_to_date"]
    assert "could be" in project.write({"inc/V.H": ""}).fail()


def saving_first(project, program, path, text):
    """A compiler that saves a file as it starts, as a user might at that moment."""
    script = project.folder / "tools" / program.name
    project.write({script: f"#!/bin/sh\ncase \"$*\" in *s.hlsl*) echo '{text}' > '{path}';; esac\n"
                           f'exec {program} "$@"\n'})
    script.chmod(0o755)
    return {"compiler": str(script)}


@pytest.mark.parametrize("head, name, text", [
    ('#include "{}"', "v.h", "#define V {}"),
    ("#include <{}>", "v.h", "#define V {}"),
    ('import "{}";', "v.slang", "public static const int V = {};"),
])
def test_a_file_named_by_its_absolute_path_is_frozen(project, slangc, tmp_path, head, name, text):
    path = tmp_path / "sdk" / name
    write(project, saving_first(project, slangc, path, text.format(102)),
          {"s.hlsl": f"{head.format(path)}\n{HLSL}", path: text.format(101)})
    assert value(project) == 101 and "102" in path.read_text()
    path.unlink()
    assert str(path) in project.fail()


@pytest.mark.parametrize("head, name, text, is_wrapped", [
    ('#include "studio.h"', "studio.h", "#define V (100 + Q)", False),
    ('#include "studio.h"', "studio.h", "#define V (100 + Q)", True),
    ("#include <sub/studio.h>", "sub/studio.h", "// Größe\n#define V (100 + Q)", False),
    ("import studio;", "studio.slang", "public static const int V = 100 + Q;", False),
])
def test_a_file_in_slangs_own_folder_is_a_source(project, slangc, tmp_path, head, name, text, is_wrapped):
    own = tmp_path / "böse bin"
    project.write({own / name: text.encode("cp1252")})
    shutil.copy(slangc, own)
    for library in slangc.parent.glob("*.so*"):
        (own / library.name).symlink_to(library)
    write(project, {"compiler": "tools/slangc" if is_wrapped else str(own / "slangc"), "defines": {"Q": 1}},
          {"s.hlsl": f"{head}\n{HLSL}", "tools/slangc": f'#!/bin/sh\nexec "{own}/slangc" "$@"\n'})
    (project.folder / "tools/slangc").chmod(0o755)
    assert value(project) == 101
    assert value(project.write({own / name: text.replace("100", "200")})) == 201


def test_a_precompiled_module_that_imports_another(project, slangc):
    def precompile(name, text):
        project.write({f"{name}.slang": text})
        run(slangc, f"{name}.slang", "-I", "lib", "-o", f"{name}.slang-module", cwd=project.folder)
        (project.folder / f"{name}.slang").unlink()

    precompile("lib/sub/base-x", "module base_x;\npublic int base() { return 101; }\n")
    precompile("mid", "module mid;\nimport sub.base_x;\npublic int mid() { return base(); }\n")
    write(project, {"include": ["lib"]}, {"s.slang": f"import mid;\n#define V mid()\n{HLSL}"}, "s.slang")
    assert value(project) == 101
    precompile("lib/sub/base-x", "module base_x;\npublic int base() { return 102; }\n")
    assert value(project) == 102


@pytest.mark.parametrize("head", [
    '#define HAS(x) __has_include(x)\n#if HAS("o.h")',
    '#define NAME "o.h"\n#if __has_include(NAME)',
    '#include "../has.h"\n#if HAS("o.h")',
    '#include "../has.h"\n#if HAS(<sub/o.h>)',
    '#define HAS __has_include\n#if HAS("o.h")',
    '#if GIVEN("o.h")',
    "#if __has_include(AXIS)",
    "#if __has_include_next(<sub/o.h>)"])
def test_has_include_behind_a_macro(project, head):
    defines = {"GIVEN(x)": "__has_include(x)"} if "GIVEN" in head else {}
    axes = {"AXIS": ['"o.h"'] if "AXIS" in head else [1]}
    write(project, {**CPP, "include": ["."], "defines": defines, "axes": axes},
          {"s.hlsl": '#include "sub/a.h"\n', "sub/a.h": f"{head}\n101\n#else\n102\n#endif\n",
           "has.h": "#define HAS(x) __has_include(x)\n"})
    assert value(project) == 102
    assert value(project.write({"sub/o.h": ""})) == 101


def test_dxc_finds_what_a_macro_tests_for(project, dxc):
    write(project, {"compiler": "dxc"}, {"s.hlsl": '#define HAS(x) __has_include(x)\n#if HAS("o.h")\n#define V 101\n'
                                                   f"#else\n#define V 102\n#endif\n{HLSL}"})
    assert value(project) == 102
    assert value(project.write({"o.h": ""})) == 101


def test_an_include_by_its_absolute_path(project, keys, tmp_path):
    write(project, keys, {"s.hlsl": f'#include "{tmp_path}/sdk/a.h"\n{HLSL}', tmp_path / "sdk/a.h": '#include "v.h"\n'})
    for number in 101, 102:
        assert value(project.write({tmp_path / "sdk/v.h": f"#define V {number}\n"})) == number


def test_an_axis_that_names_an_include(project):
    write(project, {**CPP, "axes": {"FILE": ['"a.h"', '"b.h"']}},
          {"s.hlsl": "#include FILE\n", "a.h": "1", "b.h": "2"})
    project.build()
    assert project.write({"b.h": "3"}).build()["compiled"] == 1
    assert [project.get("s", f'FILE="{name}"').strip() for name in ("a.h", "b.h")] == [b"1", b"3"]


@pytest.mark.parametrize("head, place", [
    ('#define P "{0}/v.h"\n#include P', "s.hlsl:1"),
    ("#define P <{0}/v.h>\n#if __has_include(P)\n#endif", "s.hlsl:1"),
    ("#define TEXT(x) #x\n#include TEXT({0}/v.h)", "s.hlsl:2"),
    ("#define D {0}\n#define T(x) #x\n#define TEXT(x) T(x)\n#include TEXT(D/v.h)", "s.hlsl:1"),
    ('#define M "{0}/m"\nimport M;', "s.hlsl:1"),
    ("#include GIVEN", "kiln.yaml:1"),
    ("#define TEXT(x) #x\n#if __has_include(TEXT(v.h))\n#endif", "s.hlsl:2")])
def test_a_path_that_cannot_be_frozen_is_refused(project, tmp_path, head, place):
    sdk = tmp_path / "sdk"
    write(project, {**CPP, "defines": {"GIVEN": f'"{sdk}/v.h"'} if "GIVEN" in head else {}},
          {"s.hlsl": head.format(sdk) + "\n101\n", sdk / "v.h": "", sdk / "m.slang": ""})
    error = project.fail()
    assert error.startswith(place) and "macro" in error


def test_a_path_that_macros_put_together_is_not_found(project):
    write(project, CPP, {"s.hlsl": "#define TEXT(x) #x\n#include TEXT(v.h)\n", "v.h": ""})
    assert "a path that macros put together" in project.fail()


def test_what_only_mentions_a_path_is_not_refused(project, tmp_path):
    write(project, CPP, {"v.h": "", "s.hlsl": f"""
        #ifndef __has_include
        #define __has_include(x) 0
        #endif
        #line 1 "{project.folder}/v.h"
        #define TEXT(x) #x // It's in "{project.folder}/v.h", see http://localhost {tmp_path}
        #define NAME "v.h"
        #include NAME
        #if defined(__has_include) && __has_include("v.h")
        101
        #endif
        """})
    assert value(project) == 101


@pytest.mark.parametrize("compiler", [CPP, {"compiler": "slangc"}], ids=["cpp", "slangc"])
def test_an_include_that_a_macro_names(project, slangc, compiler):
    write(project, {**compiler, "defines": {"CONFIG": '"v.h"'}, "include": ["inc"]},
          {"s.hlsl": f"#include CONFIG\n{HLSL}", "inc/v.h": "#define V 101\n"})
    assert value(project) == 101
    assert value(project.write({"v.h": "#define V 102\n"})) == 102


@pytest.mark.parametrize("version", ["450", "310 es", "150"])
@pytest.mark.parametrize("compiler", [{}, GLSLANG], ids=["embedded", "glslangValidator"])
def test_a_preamble_follows_the_version_and_moves_no_line(project, compiler, version):
    def build(preamble, head, body="vec4(gl_VertexIndex * V)"):
        text = f"{head}\nvoid main() {{\ngl_Position = {body};\n}}\n"
        return write(project, {**compiler, "stage": "vertex", "preamble": preamble}, {"s.vert": text}, "s.vert")

    head = f"#version {version} // own\n/* a\n b */" if "es" in version else f"/* a\n b */\n#version {version}"
    assert value(build("#extension GL_EXT_device_group : enable\n#define V 101", head)) == 101
    assert "s.vert:5" in build("#define V 101\n\n", head, "oops").fail()
    assert "s.vert:3" in build(f"#version {version}\n#define V 101", "//", "oops").fail()
    assert "in its preamble" in build("int x = oops;", head).fail()
    assert "so has its `preamble`" in build("#version 450", head).fail()


def test_a_preamble_gives_what_the_compiler_makes_of_the_same_text(project):
    extension = "#extension GL_EXT_scalar_block_layout : require"
    write(project, {**GLSLANG, "preamble": extension}, {"s.comp": compute()}, "s.comp").build()
    given = files_in(project.library)
    write(project, GLSLANG, {"s.comp": compute("", extension)}, "s.comp").build()
    assert files_in(project.library) == given
