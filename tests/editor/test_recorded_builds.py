"""`kiln build --order-by` and `--strip-to`."""
import itertools
import struct

from harness import BUILD, compute, files_in, kiln, kiln_json, run

AXES = """
    shaders:
      - { name: s, source: s.comp, axes: { A: [0, 1, 2], UNUSED: flag, B: [0, 1, 2] }, where: ["A + B < 4"] }
      - { name: other, source: other.comp }
    """


def record(path, *items):
    run(BUILD / "tests" / "editor_record", path, *items)


def write_axes(project):
    return project.write({"kiln.yaml": AXES, "s.comp": compute("data[A] = B;"), "other.comp": compute("data[9] = 9;")})


def get(library, *words):
    return kiln("get", library, *words, "-o", "-", status=None, text=False)


def test_a_stripped_library_has_exactly_what_was_used(project):
    write_axes(project).build("-o", "../whole", "--cache", "../other-cache", "--axes-header", "../whole/axes.h")
    record("project/one.rec", "s A=1 B=2", "s? A=2 B=2 + s")
    record("project/two.rec", "s A=1 UNUSED=1")
    options = ["--strip-to", "one.rec", "--strip-to", "two.rec"]
    stats = project.build(*options, "--check", "--axes-header", "axes.h")
    assert [stats[key] for key in ("permutations", "compiled", "checked", "warnings")] == [3, 3, 3, 0]
    for a, unused, b in itertools.product(range(3), range(2), range(3)):
        words = ["s", f"A={a}", f"UNUSED={unused}", f"B={b}"]
        found = get(project.library, *words)
        if (a, unused, b) in {(1, 0, 2), (0, 0, 0), (1, 1, 0)}:
            assert found.returncode == 0 and found.stdout == get("whole", *words).stdout
        else:
            assert (b"A + B < 4" if a + b == 4 else b"none of the recordings") in found.stderr
    assert get(project.library, "other").returncode == 1
    assert (project.folder / "axes.h").read_bytes() == files_in("whole")["axes.h"]
    project.kiln("verify", project.library)
    project.assert_as_clean_build(*options[2:], *options[:2])


def test_a_recording_is_an_input_like_any_other(project):
    record("used.rec", "s A=1")
    options = ["--strip-to", "../used.rec", "--depfile", "s.d"]
    write_axes(project).build(*options)
    assert project.build(*options)["up_to_date"] and "used.rec" in (project.folder / "s.d").read_text()
    record("used.rec", "s A=1", "other", "s A=7", "gone")
    stats = project.build(*options)
    assert stats["permutations"] == 2 and [item["id"] for item in stats["diagnostics"]] == ["recording.outdated"]
    assert project.build()["permutations"] == 17

    record("used.rec", "gone")
    assert "would leave the library empty" in project.fail(*options)
    assert "none.rec: error: cannot read" in project.fail("--order-by", "none.rec")
    assert "s.comp: error: " in project.fail("--strip-to", "s.comp")


def test_stripping_keeps_instances_and_the_locations_of_pairs(project):
    project.write(
        {
            "kiln.yaml": """
                defaults: { bindings: auto, pair: mesh }
                shaders: [{ name: v, source: s.vert, axes: { FOG: flag } }, { name: p, source: s.frag }]
                materials: ['*.material.yaml']
                """,
            "s.vert": "#version 450\n#ifdef FOG\nout float fog;\n#endif\nout vec2 uv;\nvoid main() { uv = vec2(2);\n"
            "#ifdef FOG\nfog = 1;\n#endif\n}\n",
            "s.frag": "#version 450\nin vec2 uv;\nout vec4 color;\nvoid main() { color = uv.xyxy; }\n",
            "m.material.yaml": "domain: post_process\nparameters: { k: { type: float } }\noutputs: { emissive: k }",
            "used.material.yaml": "parent: m\nset: { k: 2 }",
        }
    ).build("-o", "../whole")
    record("project/a.rec", "v FOG=1 + p", "used stage=pixel")
    assert project.build("--strip-to", "a.rec")["permutations"] == 3
    for words in (["v", "FOG=1"], ["p"], ["used", "stage=pixel"]):
        assert project.get(*words) == get("whole", *words).stdout
    assert get(project.library, "m", "stage=pixel").returncode == 1


def blobs_in_first_groups(library, count):
    chunk = next(library.glob("*-*")).read_bytes()
    return [struct.unpack_from("<I", chunk, 8 + 24 * group)[0] for group in range(count)]


def test_ordering_moves_what_was_used_to_the_front_and_changes_no_content(project):
    write_axes(project).build()
    identity, unordered = kiln_json("ls", project.library)["identity"], files_in(project.library)
    assert blobs_in_first_groups(project.library, 2) == [2, 9]
    record("project/a.rec", "s A=2", "other", "s B=1")
    assert project.build("--order-by", "a.rec")["compiled"] == 0
    assert blobs_in_first_groups(project.library, 3) == [2, 3, 6]
    assert kiln_json("ls", project.library)["identity"] == identity
    project.kiln("verify", project.library)
    project.assert_as_clean_build("--order-by", "a.rec")
    ordered = files_in(project.library)
    record("project/a.rec", "s B=1", "other", "s A=2")
    project.build("--order-by", "a.rec")
    assert files_in(project.library) != ordered
    project.build()
    assert files_in(project.library) == unordered


def test_recordings_are_listed_and_merge_in_any_order():
    record("a.rec", "v + p? FOG=1 B=x", "only\x1b[2Ja")
    record("b.rec", "first", "v + p? B=x FOG=1")
    assert kiln_json("recording", "merge", "a.rec", "b.rec", "-o", "ab/all.rec")["count"] == 3
    kiln("recording", "merge", "b.rec", "a.rec", "-o", "ba/all.rec")
    assert files_in("ab") == files_in("ba")
    items = kiln_json("recording", "ls", "ab/all.rec")["items"]
    assert [(item["first_tick"], item["runs"]) for item in items] == [(1, 2), (1, 1), (2, 1)]
    assert items[0]["stages"][1] == {"name": "p", "values": {"B": "x", "FOG": "1"}, "optional": True}
    text = kiln("recording", "ls", "a.rec", "b.rec").stdout
    assert "p B=x FOG=1  (optional)\n" in text and "\x1b" not in text

    assert "none.rec: error: " in kiln("recording", "merge", "a.rec", "none.rec", "-o", "ab/all.rec", status=1).stderr
    assert files_in("ab") == files_in("ba")
    for words in (["ls"], ["merge", "a.rec"], ["ls", "a.rec", "-o", "x"], ["join", "a.rec"]):
        kiln("recording", *words, status=2)
