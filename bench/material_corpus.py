"""A generated game's worth of materials."""
import json
import random
from pathlib import Path
from typing import Any

SHARED_FUNCTION = "functions/weather.function.yaml"
WEATHER = """inputs: { color: float3 }
parameters: { dust: { type: float, default: 0.2 } }
nodes:
  amount: saturate(world_normal.y) * dust
output: lerp(color, float3(0.45, 0.4, 0.35), amount)
"""
# {a} and {b} are earlier nodes.
STEPS = [
    "{a} * {b}", "{a} + {b} * {k}", "lerp({a}, {b}, {k})", "saturate({a} - {b}.gbr)", "pow(abs({a}), {k})",
    "max({a}, {b} * tint)", "{a} * sample({t}, uv0 * {k}).rgb", "lerp({a}, {b}, sample({t}, uv1).a)",
    "{a} * (0.5 + noise(world_position * {k}))", "lerp({a}, tint, fresnel({k}))", "{a} * vertex_color.rgb",
    "smoothstep(0, 1 + {k}, {a})", "{a} + sin({b} * {k} + time) * 0.1", "lerp({a}, luminance({b}), {k})",
    "{a} + sample({t}, pan_uv(uv0, {k})).rgb * 0.3", "{a} * sample({t}, rotate_uv(uv0, {k})).g",
]
# Four base pixel shaders for each map, which keeps a cold build to minutes.
SHADER_MAPS = {"where": ["HDR && INDIRECT == 'none'"], "specialize": ["LIGHTS"]}


def root(rng: random.Random) -> dict[str, Any]:
    nodes = {"n0": "sample(t0, uv0).rgb * tint"}
    count = rng.randint(5, 12)
    switches = dict(zip(rng.sample(range(1, count), 2), ("detail", "worn")))
    for i in range(1, count):
        text = rng.choice(STEPS).format(a=f"n{i - 1}", b=f"n{rng.randrange(i)}", k=f"k{rng.randrange(3)}",
                                        t=f"t{rng.randrange(3)}")
        nodes[f"n{i}"] = f"static_switch({switches[i]}, {text}, n{i - 1})" if i in switches else text
    outputs = {"base_color": f"weather(n{count - 1})", "roughness": f"saturate(n{rng.randrange(count)}.g + k0)"}
    for name, text, chance in [("normal", "normal_map(bumps, uv0, k1)", 0.7), ("metallic", "sample(t1, uv0).b", 0.4),
                               ("emissive", "n1 * k2", 0.15), ("clear_coat", "k1", 0.1),
                               ("world_position_offset", "world_normal * sin(time * k2) * 0.05", 0.1)]:
        if rng.random() < chance:
            outputs[name] = text
    blend = rng.choices(["opaque", "masked", "translucent"], [8, 1, 1])[0]
    if blend != "opaque":
        outputs["opacity_mask" if blend == "masked" else "opacity"] = "sample(t0, uv0).a * k0"
    parameters = {"tint": "float3", "detail": "switch", "worn": "switch", "bumps": "texture2d",
                  **{f"k{i}": "float" for i in range(3)}, **{f"t{i}": "texture2d" for i in range(3)}}
    return {"blend": blend, "usage": ["static", *rng.sample(["instanced", "skinned", "morph"], rng.randrange(3))],
            "parameters": parameters, "functions": {"weather": "functions/weather"}, "nodes": nodes, "outputs": outputs}


def generate(folder: Path, roots: int = 200, instances: int = 5000, **project: Any) -> Path:
    """Roots are materials/rN/root, and instances materials/rN/iM. Every root calls SHARED_FUNCTION."""
    rng = random.Random(5)
    files: dict[str, Any] = {}
    families = [[f"materials/r{i}/root"] for i in range(roots)]
    for family in families:
        files[family[0]] = root(rng)
    assert len({json.dumps(material["nodes"]) for material in files.values()}) == roots
    for i in range(instances):
        values: dict[str, Any] = {"tint": [round(rng.random(), 3) for _ in range(3)], "k0": round(rng.random(), 3),
                                  "t0": f"textures/{rng.randrange(instances)}.png"}
        if rng.random() < 0.06:
            values[rng.choice(["detail", "worn"])] = True
        family, name = families[i % roots], f"materials/r{i % roots}/i{i}"
        files[name] = {"parent": rng.choice(family), "set": values}
        family.append(name)
    texts = {f"{name}.material.yaml": json.dumps(material, indent=1) for name, material in files.items()}
    texts[SHARED_FUNCTION] = WEATHER
    texts["kiln.yaml"] = json.dumps({"materials": "materials/**/*.material.yaml", "shader_maps": SHADER_MAPS,
                                     **project})
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
