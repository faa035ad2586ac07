"""Mistakes get a located error and exit 1; files as people really save them just work."""

import pytest

from harness import compute, files_in, kiln, kiln_json

SHADER = "shaders:\n  - name: s\n    source: s.comp\n"


@pytest.fixture
def built(project):
    project.write({"kiln.yaml": SHADER, "s.comp": compute()}).build()
    return project


@pytest.mark.parametrize(
    "text, place, words",
    [
        (SHADER + "    defnies: {}\n", "4:5", "did you mean 'defines'"),
        ("shader: []\n", "1:1", "did you mean 'shaders'"),
        (SHADER + "    axes: [A, B]\n", "4:11", "must be a map"),
        (SHADER + "    axes: { A: 3 }\n", "4:16", "list of values"),
        (SHADER + "    axes: { A: [1, 1] }\n", "4:20", "twice"),
        (SHADER + "    axes: { A: flag }\n    where:\n      - !A\n", "6:9", "in quotes"),
        (SHADER + "    axes: { A: flag }\n    where: [!A || B]\n", "5:", "at '|' in: where: [!A || B]"),
        (SHADER + "    axes: { HDR: flag }\n    where: ['1 && HRD']\n", "5:19", "did you mean 'HDR'"),
        (SHADER + "    axes: { T: [f16] }\n    where: ['T == f16']\n", "5:19", "in quotes"),
        (SHADER + "    axes: { A: [0, 1] }\n    where: ['A = 1']\n", "5:16", "=="),
        (SHADER + "    axes: { A: [0, 1] }\n    where: ['4 / A']\n", "5:14", "A=0"),
        (SHADER + "    when: [{ if: fp16, debug: true }]\nsettings: { fp16: off }\n", "4:18", "true and false"),
        (SHADER + "    axes: { A: [on, off] }\n    where: ['!A || 0']\n", "5:14", "true and false"),
        (SHADER + "    axes: { A:[0, 1] }\n", "4:", "at ':' in: axes: { A:[0, 1] }"),
        (SHADER + "    axes: { A: flag }\n    defines: { A: 1 }\n", "5:16", "is an axis"),
        (SHADER + "    axes: { A: flag }\n    when: [{ if: A, axes: { B: flag } }]\n", "5:18", "`where`"),
        (SHADER + "    entry: '{KIND}'\n", "4:12", "no such axis"),
        (SHADER + "    optimize: fast\n", "4:15", "performance, size or none"),
        (SHADER + "    args: [-fno-such]\n", "", "-fno-such"),
        (SHADER + "    source: t.comp\n", "4:5", "already set on line 3"),
        (SHADER + "  - { name: s, source: s.comp }\n", "4:13", "already a shader"),
        (SHADER + "\taxes: {}\n", "4:", "at a tab"),
        (SHADER.replace("s.comp", "t.comp"), "3:13", "t.comp"),
        (SHADER.replace("s.comp", '"sub\\x.comp"'), "3:", 'in: source: "sub\\x.comp"'),
        (SHADER + "import: [kiln.yaml]\n", "4:10", "cycle"),
        (SHADER + "targets: { v: { compiler_version: '1999' } }\n", "4:35", "pinned"),
        ("", "1:1", "empty"),
    ],
)
def test_a_mistake_in_the_project_file(built, text, place, words):
    error = built.write({"kiln.yaml": text}).fail()
    assert error.startswith(f"kiln.yaml:{place}") and ": error: " in error and words in error, error


@pytest.mark.parametrize(
    "files, place, words",
    [
        ({"s.comp": compute("", '\n#include "gone.h"')}, "s.comp:3:", "gone.h"),
        (
            {
                "s.comp": compute("", '#include "a.h"'),
                "a.h": '#include "b.h"\n#include "b.h"\n',
                "b.h": '#include "a.h"\n',
            },
            ".h:1:",
            "include cycle",
        ),
        (
            {"s.comp": compute("", '#include "a.h"'), "a.h": "#pragma once" + "\n" * 6 + "float x = nothing;\n"},
            "a.h:7:",
            "nothing",
        ),
        ({"s.comp": "#version 450\n"}, "s.comp", "entry point 'main'"),
        ({"s.comp": ""}, "s.comp", "error"),
        ({"s.comp": bytes(range(256))}, "s.comp", "error"),
        (
            {
                "kiln.yaml": "shaders: [{ source: s.hlsl, stage: pixel, entry: shade }]",
                "s.hlsl": "float4 main() : SV_Target { return 1; }",
            },
            "s.hlsl",
            "entry point 'shade'",
        ),
    ],
)
def test_a_mistake_in_a_source(built, files, place, words):
    error = built.write(files).fail()
    assert any(place in line and words in line for line in error.splitlines()), error


def test_an_error_in_500_permutations_is_shown_once_with_its_cause(built):
    built.write(
        {
            "kiln.yaml": SHADER + f"    axes: {{ N: {list(range(10))}, M: {list(range(50))}, FOG: [0, 1] }}\n",
            "s.comp": compute("data[0] = N;", '#include "fog.h"'),
            "fog.h": "#if FOG\nfloat x = nothing;\n#endif\n",
        }
    )
    counts = kiln_json("build", built.folder, "--keep-going", status=1)
    errors = [d for d in counts["diagnostics"] if "nothing" in d["message"]]
    assert counts["failed"] == 500 and [(d["file"], d["line"]) for d in errors] == [(f"{built.folder}/fog.h", 2)]
    assert "in 500 of 1000 permutations of 's', with FOG=1\n" in built.fail("--keep-going")


def test_keep_going_shows_the_errors_of_every_shader(built):
    built.write(
        {
            "kiln.yaml": "shaders: [{ source: a.comp }, { source: b.comp }, { source: s.comp }]",
            "a.comp": compute("a;"),
            "b.comp": compute("b;"),
        }
    )
    error = built.fail("--keep-going")
    assert "a.comp:4:" in error and "b.comp:4:" in error
    assert built.build("--only", "s.comp")["compiled"] == 0


def test_warnings_come_back_from_the_cache(built):
    built.write({"s.comp": compute("", "#extension GL_KILN_none : warn")})
    first = built.build()
    unchanged, elsewhere = built.build(), built.build("-o", "other")
    assert first["warnings"] == 1 and unchanged["up_to_date"] and elsewhere["cached"] == 1
    assert first["diagnostics"] == unchanged["diagnostics"] == elsewhere["diagnostics"]


def test_a_rule_that_can_never_hold_is_warned_of(built):
    built.write({"kiln.yaml": SHADER + "    axes: { T: [f16, f32] }\n    where: [\"T == 'f61'\"]\n"})
    assert [d["id"] for d in built.build()["diagnostics"]] == ["rule.unknown-value", "space.empty"]
    built.write({"kiln.yaml": SHADER + "    when: [{ if: \"target == 'vulkn'\", debug: true }]\n"})
    assert "did you mean 'vulkan'" in built.build()["diagnostics"][0]["message"]


def test_a_further_output_that_fails_leaves_the_library(built):
    assert "cannot write" in built.write({"s.comp": compute("data[0] = 1;"), "file": ""}).fail("--files", "file/x")


@pytest.mark.parametrize(
    "encoding, newline", [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_ordinary_files_just_work(project, encoding, newline):
    files = {
        "kiln.yaml": "include: ['in clude\\dé']\nshaders:\n  - name: é\n    source: my shaders\\ünï 着色.comp\n",
        "my shaders/ünï 着色.comp": compute(
            "data[0] = one();", '#include "sub\\once.h"\n#include "../in clude/dé/sub/once.h"'
        ),
        "in clude/dé/sub/once.h": '// é\n#pragma once\n#include "once.h"\nfloat one() { return \\\n1; }',
    }
    assert project.write({name: text.encode() for name, text in files.items()}).build("--check")["warnings"] == 0
    plain = files_in(project.library)
    project.write({name: text.replace("\n", newline).encode(encoding) for name, text in files.items()}).build(
        "--cache", "other"
    )
    assert files_in(project.library) == plain


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "commands:"),
        (["biuld"], "did you mean 'build'"),
        (["build", "--chek"], "did you mean '--check'"),
        (["build", "-j", "0"], "whole number"),
        (["build", "-o"], "needs a value"),
        (["build", "a", "b"], "unexpected"),
        (["build", "--set", "x"], "NAME=VALUE"),
        (["get", "lib", "name"], "-o FILE"),
        (["cache", "burn"], "stats"),
    ],
)
def test_wrong_usage_is_exit_2(arguments, words):
    assert words in kiln(*arguments, status=2).stderr


def test_every_command_has_help_with_examples():
    listed = kiln("--help").stdout.split("commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listed.splitlines()]
    assert {"init", "build", "explain", "ls", "get", "verify", "cache"} <= set(commands)
    for command in commands:
        assert f"kiln {command}" in kiln(command, "--help").stdout.split("examples:\n")[1]


def test_no_project_and_no_compiler_are_named(built, monkeypatch):
    assert "kiln init" in kiln("build", status=1).stderr
    monkeypatch.setenv("KILN_WORKER", "/no/such/worker")
    assert "/no/such/worker" in built.fail()
