"""kiln report: its figures, and its page in a browser."""
import html
import json
import re
import shutil
from pathlib import Path

import pytest

from harness import compute, kiln_json, run
from material_help import LEAN

ODD = "<img src=x onerror=alert(1)><!--<script>&amp;"


@pytest.fixture
def game(project):
    return project.write({
        "kiln.yaml": json.dumps({
            "materials": "*.material.yaml",
            "shaders": [{"name": "</script>blur", "source": "blur.comp", "axes": {"SIZE": [1, 2, 3], "IDLE": [0, 1]},
                         "where": "SIZE < 3 || IDLE"}],
            "shader_maps": {"where": LEAN.replace("!SKY_LIGHT && ", ""), "passes": {"depth": False, "shadow": False}}}),
        "blur.comp": compute("data[0] = SIZE;"),
        "rock.material.yaml":
            "usage: [static, skinned]\nparameters: {mossy: switch}\noutputs: {base_color: mossy * 0.5}",
        f"{ODD}.material.yaml": "parent: rock\nset: {mossy: true}"})


def test_each_choice_costs_what_would_go_without_it(game):
    data = kiln_json("report", cwd=game.folder)
    costs = {(row["name"], row["value"]): row["shaders"] for row in data["choices"]}
    assert len(data["shaders"]) == game.build()["shaders"] == 3 + 2 + 4
    assert [costs[key] for key in [("mossy", "true"), ("SKY_LIGHT", "1"), ("factory", "skinned"), ("SIZE", "all but 1"),
                                   ("IDLE", "0"), ("IDLE", "1")]] == [2, 2, 1, 2, 0, 1]
    assert [axis["name"] for axis in data["idle_axes"]] == ["IDLE"]
    assert [(cell["possible"], cell["permutations"],
             len(cell["jobs"])) for cell in data["cells"]] == [(6, 5, 3)] + [(480, 4, 3)] * 4


def test_the_page_draws_sorts_and_searches_and_names_stay_text(game):
    browser = shutil.which("chromium")
    if not browser:
        pytest.skip("no chromium")
    game.kiln("report", "-o", "report.html")
    page = (game.folder / "report.html").read_text()
    assert not re.search(r"https?:|<link|<img", page)
    Path("driven.html").write_text(page + """<script>
        const column = () => [...document.querySelectorAll("#counts td:nth-child(2)")].map(cell => cell.textContent);
        const seen = { totals: byId("totals").innerText.split(/\\s+/),
                       boxes: [...byId("map").children].map(box => box.textContent) };
        for (const step of ["up", "down"]) {
            document.querySelectorAll("#counts th button")[1].click();
            seen[step] = column();
        }
        byId("search").value = "ONERROR skinned";
        byId("search").dispatchEvent(new Event("input"));
        seen.found = column();
        seen.images = document.images.length;
        document.body.textContent = JSON.stringify(seen);</script>""")
    dom = run(browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
              "--window-size=1200,900",
              f"--user-data-dir={Path.cwd() / 'profile'}", "--dump-dom", Path("driven.html").resolve().as_uri()).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(\{.*\})", dom)[1]))
    assert seen["totals"][:10] == ["1,926", "possible", "1,905", "pruned", "12", "merged", "9", "compiled", "9",
                                   "shaders"]
    assert {ODD, "rock", "skinned", "base"} <= set(seen["boxes"]) and seen["images"] == 0
    assert seen["up"] == ["</script>blur", ODD, "rock"] == seen["down"][::-1] and seen["found"] == [ODD]
