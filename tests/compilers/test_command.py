"""A project's own command, wrapper scripts, and all else that a compiler's identity has to cover."""

import os
import shutil
import sys

import pytest

from harness import compute, kiln_json, run

PYTHON = sys.executable


def write_script(project, name, text):
    project.write({name: text})
    (project.folder / name).chmod(0o755)


def with_keys(project, keys):
    return project.write(
        {"s.comp": compute("data[0] = 1;"), "kiln.yaml": f"shaders: [{{ name: s, source: s.comp, {keys} }}]"}
    )


def words_given(project, keys, template):
    project.write({"echo.py": "import sys\nopen(sys.argv[2], 'w').write(' '.join(sys.argv[3:]))\n"})
    with_keys(
        project, f"format: other, {keys}, command: [{PYTHON}, echo.py, '{{source}}', '{{output}}', {template}]"
    ).build()
    return project.get("s").decode()


def test_a_command_from_a_template(project):
    project.write(
        {
            "s.comp": compute("data[0] = N + H;", '#extension GL_GOOGLE_include_directive : require\n#include "h.h"'),
            "inc/h.h": "#define H 1\n",
            "kiln.yaml": """
        shaders:
          - { name: s, source: s.comp, include: [inc], axes: { N: [1, 2] }, args: [--target-env, vulkan1.1],
              reflect: true,
              command: [glslangValidator, -V, '-D{define}', '-I{include}', '{args}', -o, '{output}', '{source}'] }
        """,
        }
    ).build("--check")
    assert "%float_3" in project.disassemble("s", "N=2") and kiln_json("get", project.library, "s")["reflection"]
    assert "nothing" in project.write({"inc/h.h": "#define H nothing\n"}).fail()


@pytest.mark.parametrize(
    "keys, template, words",
    [
        ("args: [-O, -g, -Os, -O0]", "a, '{args}', z", "a -O -g -Os -O0 z"),
        ("axes: { T: [one] }, args: ['-t={T:upper}', '{entry}']", "'{args}', '{define}'", "-t=ONE main T=one"),
        ("stage: pixel", "'{stage}', '{glsl_stage}', '{language}'", "pixel frag glsl"),
        ("env: vulkan1.1, spirv: '1.4'", "'{env}', 'spv{spirv}'", "vulkan1.1 spv1.4"),
        ("shifts: { t: 7 }", "'{shift_b}', '{shift_t}'", "0 7"),
        (
            "defines: { A: 1, B: 2 }, include: [x, y]",
            "--define, '{define}', -I, '{include}'",
            "--define A=1 --define B=2 -I x -I y",
        ),
        ("defines: { A: 1, B: 2 }", "--defines, '{define}', -I, '{include}'", "--defines A=1 B=2"),
        ("""defines: { X: "$(echo) {output}; 'b'" }""", "'{define}'", "X=$(echo) {output}; 'b'"),
    ],
)
def test_what_a_command_is_told(project, keys, template, words):
    assert words_given(project, keys, template) == words


def test_a_command_must_pass_on_the_axes(project):
    assert (
        "{define}"
        in with_keys(project, "axes: { A: flag }, format: other, command: [cp, '{source}', '{output}']").fail()
    )


@pytest.mark.parametrize(
    "body, words",
    [
        ("exit 0", "reported success and wrote no output"),
        ('echo junk > "$2"', "no DirectX container"),
        ("kill -SEGV $$", "crashed (Segmentation fault)"),
        ("echo out of luck; exit 3", "failed with exit status 3: out of luck"),
    ],
)
def test_a_failure_is_named_never_cached_and_leaves_no_folder(project, tmp_path, monkeypatch, body, words):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    write_script(project, "cc", f"#!/bin/sh\n{body}\n")
    with_keys(project, "format: dxil, command: [./cc, '{source}', '{output}']")
    assert words in project.fail() and words in project.fail()
    assert not list((tmp_path / "temporary").iterdir())


@pytest.mark.parametrize(
    "program", [f"{PYTHON}, tools/cc.py", "tools/cc.py", f"{PYTHON}, ROOT/tools/cc.py", "ROOT/tools/cc.py"]
)
def test_a_script_runs_from_a_copy_with_only_what_is_declared(project, program):
    write_script(project, "tools/cc.py", f"#!{PYTHON}\nimport sys, helper\nopen(sys.argv[2], 'w').write(helper.X)\n")
    command = f"format: other, command: [{program}, '{{source}}', '{{output}}']".replace("ROOT", str(project.folder))
    assert "No module named 'helper'" in with_keys(project.write({"tools/helper.py": "X = 'one'"}), command).fail()
    with_keys(project, f"{command}, compiler_files: [tools/helper.py]")
    for value in ("one", "two"):
        project.write({"tools/helper.py": f"X = '{value}'"}).build()
        assert project.get("s") == value.encode()


@pytest.mark.parametrize("word", ["{}", "--table={}", "-t{}"])
def test_a_file_that_a_word_names_by_absolute_path_is_tracked(project, tmp_path, word):
    write_script(project, "cc", '#!/bin/sh\nname=${3#--table=}\ncat "${name#-t}" > "$2"\n')
    with_keys(
        project, f"format: other, command: [./cc, '{{source}}', '{{output}}', '{word.format(tmp_path / 'table')}']"
    )
    for value in ("one", "two"):
        (tmp_path / "table").write_text(value)
        project.build()
        assert project.get("s") == value.encode()


def test_a_command_gets_only_the_variables_that_the_project_names(project, monkeypatch):
    monkeypatch.setenv("KILN_SHARED_CACHE_TOKEN", "secret")
    monkeypatch.setenv("OTHER", "secret")
    write_script(project, "cc", '#!/bin/sh\nenv > "$2"\n')
    command = "format: other, command: [./cc, '{source}', '{output}'], compiler_environment: "
    with_keys(project, command + "[QUALITY, FIXED=1]")
    for value in ("low", "high"):
        monkeypatch.setenv("QUALITY", value)
        project.build()
        assert {f"QUALITY={value}", "FIXED=1"} < set(project.get("s").decode().splitlines())
        assert b"secret" not in project.get("s")
    monkeypatch.setenv("OTHER", "changed")
    assert project.build()["up_to_date"]
    assert (
        "no compiler gets KILN_SHARED_CACHE_TOKEN" in with_keys(project, command + "[KILN_SHARED_CACHE_TOKEN]").fail()
    )


def test_a_wrapper_is_asked_for_its_version_at_each_build(project, tmp_path):
    def install(version):
        (tmp_path / "sdk").write_text(
            f'[ "$1" = --version ] && {{ echo shaderc {version}; exit; }}\nexec glslc -DSDK={version} "$@"\n'
        )

    write_script(project, "tools/glslc", f'#!/bin/sh\nexec sh {tmp_path}/sdk "$@"\n')
    with_keys(project, "compiler: tools/glslc").write({"s.comp": compute("data[0] = SDK;")})
    for version in (11, 12):
        install(version)
        assert project.build()["compiled"] == 1 and f"%float_{version}" in project.disassemble("s")
        assert project.build()["up_to_date"]


def test_a_compilers_libraries_are_in_its_identity_without_ldd(project, tmp_path, monkeypatch):
    def install(value):
        (tmp_path / "part.c").write_text(f"int part(void) {{ return {value}; }}")
        run("cc", "-shared", "-fPIC", "part.c", "-o", "libpart.so", env={"PATH": os.defpath})

    install(1)
    (tmp_path / "cc.c").write_text(
        "#include <stdio.h>\nint part(void);\n"
        'int main(int n, char **words) { return fprintf(fopen(words[n - 1], "w"), "%d", part()) < 0; }'
    )
    run("cc", "cc.c", "-o", "cc", "-L.", "-lpart", f"-Wl,-rpath,{tmp_path}")
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    assert not shutil.which("ldd")
    with_keys(project, f"format: other, command: [{tmp_path}/cc, '{{source}}', '{{output}}']")
    for value in (1, 2):
        install(value)
        project.build()
        assert project.get("s") == b"%d" % value


def test_a_library_that_dxc_opens_by_name_is_in_its_identity(project, dxc, tmp_path):
    sdk = shutil.copytree(dxc.parent, tmp_path / "sdk", copy_function=os.symlink)
    (sdk / "dxc").unlink()
    shutil.copy(dxc, sdk)
    project.write(
        {
            "s.ps.hlsl": "float4 main() : SV_Target { return 1; }",
            "kiln.yaml": f"shaders: [{{ source: s.ps.hlsl, compiler: {sdk}/dxc }}]",
        }
    ).build()
    for version in (b"one", b"two"):
        (sdk / "libdxil.so").write_bytes(version)
        assert project.build()["compiled"] == 1
    assert project.build()["up_to_date"]


@pytest.mark.parametrize(
    "body, name, text",
    [
        ('. "$(dirname "$0")/flags.sh"\nexec glslc $FLAGS "$@"', "flags.sh", "FLAGS=-DV=%d"),
        ('here=$(dirname "$0")\nexec sh $here/inner.sh "$@"', "inner.sh", 'exec glslc -DV=%d "$@"'),
        ('exec glslc -I"$(dirname "$0")/inc" "$@"', "inc/v.h", "#define V %d"),
    ],
)
def test_what_a_wrapper_names_beside_it_is_in_its_identity(project, body, name, text):
    write_script(project, "tools/glslc", f'#!/bin/sh\necho "$@" >> {project.folder}/log\n{body}\n')
    source = compute("data[0] = V;", "#ifndef V\n#include <v.h>\n#endif")
    with_keys(project, "compiler: tools/glslc").write({"s.comp": source, "log": ""})
    for value in (11, 12):
        project.write({f"tools/{name}": text % value}).build()
        assert f"%float_{value}" in project.disassemble("s")


@pytest.mark.parametrize("program", ["./cc", "inner"])
def test_what_a_command_starts_from_the_path_is_in_its_identity(project, monkeypatch, program):
    monkeypatch.setenv("PATH", f"{project.folder}/bin:{os.environ['PATH']}")
    write_script(project, "cc", '#!/bin/sh\ntool > "$2"\n')
    write_script(project, "bin/inner", '#!/bin/sh\n"$(dirname "$0")/tool" > "$2"\n')
    with_keys(project, f"format: other, command: [{program}, '{{source}}', '{{output}}']")
    for value in (1, 2):
        write_script(project, "bin/tool", f"#!/bin/sh\necho {value}\n")
        project.build()
        assert project.get("s") == b"%d\n" % value


@pytest.mark.parametrize("source, keys", [("linked/s.comp", ""), ("s.comp", "include: [linked]")])
def test_two_dots_after_a_linked_folder_lead_where_they_do_on_the_disk(project, tmp_path, source, keys):
    text = compute("data[0] = V;", '#include <../v.h>' if keys else '#include "../v.h"')
    (tmp_path / "engine/shaders").mkdir(parents=True)
    (project.folder / "linked").symlink_to(tmp_path / "engine/shaders")
    project.write({source: text, "v.h": "#define V 3\n"})
    project.write({"kiln.yaml": f"shaders: [{{ name: s, source: {source}, compiler: glslc, {keys} }}]"})
    for value in (11, 12):
        (tmp_path / "engine/v.h").write_text(f"#define V {value}\n")
        project.build()
        assert f"%float_{value}" in project.disassemble("s")
