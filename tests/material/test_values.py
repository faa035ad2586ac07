"""Generated code, run on Vulkan, against the same sums done here. draw.c sets the scene."""
import math
import os

import pytest

from harness import BUILD, run
from material_help import write

PIXELS = [((x + 0.5) / 4, (y + 0.5) / 4) for y in range(4) for x in range(4)]


def draw(project, *requests):
    """For each request, each pixel's red, green, blue, alpha and depth."""
    result = run(BUILD / "material_draw", project.library, input="".join(f"{line}\n" for line in requests), status=None,
                 env={"XDG_RUNTIME_DIR": os.getcwd(), **os.environ})
    if result.returncode == 77:
        pytest.skip(f"no Vulkan with validation: {result.stderr}")
    assert not result.returncode and not result.stderr, result.stderr
    rows = [[float(word) for word in line.split()] for line in result.stdout.splitlines()]
    assert len(rows) == len(requests)
    return [[row[i:i + 5] for i in range(0, 80, 5)] for row in rows]


def expect(picture, formula, note="", first=0):
    for pixel, (u, v) in zip(picture, PIXELS):
        wanted = formula(u, v)
        wanted = list(wanted) if isinstance(wanted, (list, tuple)) else [wanted] * 3
        assert pixel[first:first + len(wanted)] == pytest.approx(wanted, abs=1e-3, rel=1e-3), f"{note} at {u}, {v}"


def texel(u, v, scale=1):
    return [(1 + int(u % 1 * 2) + 2 * int(v % 1 * 2)) * c * scale for c in (0.1, 0.2, 0.05, 0.25)]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b))


def unit(a):
    return [x / math.sqrt(dot(a, a)) for x in a]


def towards(point, u, v):
    return [point[0] - (9 + 2 * u), point[1] - (1 - 2 * v), point[2]]


def unlit(emissive, **more):
    return {"shading": "unlit", "outputs": {"emissive": emissive}, **more}


def smooth(t):
    return t * t * (3 - 2 * t)


ARITHMETIC = {
    "[u + v * 2 - 1, -u / (v + 1) - -v, (u - 3) % 0.4]":
        lambda u, v: (u + v * 2 - 1, -u / (v + 1) + v, math.fmod(u - 3, 0.4)),
    "[abs(u - 0.5) * sign(v - 0.5), floor(u * 3) + ceil(v * 3), round(u * 3) + trunc(-v * 3) + frac(-u)]":
        lambda u, v: (math.copysign(u - 0.5, v - 0.5), math.floor(u * 3) + math.ceil(v * 3),
                      round(u * 3) + math.trunc(-v * 3) + 1 - u),
    "[sqrt(u) + rsqrt(v), exp(u) + exp2(v), log(u) + log2(v) + log10(u)]":
        lambda u, v: (u ** 0.5 + v ** -0.5, math.exp(u) + 2 ** v, math.log(u) + math.log2(v) + math.log10(u)),
    "[sin(u) + 2 * cos(v) + tan(u), asin(u) - acos(v) + atan(u), atan2(u, -v) + sinh(u) + cosh(v) * tanh(u)]":
        lambda u, v: (math.sin(u) + 2 * math.cos(v) + math.tan(u), math.asin(u) - math.acos(v) + math.atan(u),
                      math.atan2(u, -v) + math.sinh(u) + math.cosh(v) * math.tanh(u)),
    "[pow(u, v) + rcp(v), min(u, v) - 2 * max(u, 0.5), clamp(u, 0.2, 0.7) + saturate(v * 3 - 1)]":
        lambda u, v: (u ** v + 1 / v, min(u, v) - 2 * max(u, 0.5), min(max(u, 0.2), 0.7) + min(max(v * 3 - 1, 0), 1)),
    "[lerp(2, v, u), smoothstep(0, 1.5, u), remap(u, float2(1, 3), float2(5, 9)) + mad(u, v, radians(degrees(u)))]":
        lambda u, v: (2 + (v - 2) * u, smooth(u / 1.5), 5 + (u - 1) * 2 + u * v + u),
    "[(u < 0.5) + 2 * (v >= 0.3), (u > 0.5 && v <= 0.5) + 2 * (!(u > 0.3) || v > 0.7), floor(u * 2) == 1 ? v : 4]":
        lambda u,
        v: ((u < 0.5) + 2 * (v >= 0.3), (u > 0.5 and v <= 0.5) + 2 * (u <= 0.3 or v > 0.7), v if u > 0.5 else 4),
    "select(float3(u, v, 1) < 0.5, 7, float3(v, u, u))": lambda u, v: (7 if u < 0.5 else v, 7 if v < 0.5 else u, u),
    "select(float3(u, v, -1) > 0.3, 1 / floor(float3(u, v, 1) * 3), 3)":
        lambda u, v: (1 / int(u * 3) if u > 0.3 else 3, 1 / int(v * 3) if v > 0.3 else 3, 3),
    "[normalize(u - 0.5), length(v - 0.5), reflect(u, v)]":
        lambda u, v: (math.copysign(1, u - 0.5), abs(v - 0.5), u - 2 * u * v * v),
    "refract(normalize(float3(u, -1, 0)), float3(0, 1, 0), 0.5) * length(float2(3, 4))":
        lambda u, v: (2.5 * unit((u, 1))[0], -5 * math.sqrt(1 - unit((u, 1))[0] ** 2 / 4), 0),
    "cross(float3(u, v, 1), float3(2, u, 0)) + normalize(float3(u, 1, v)).zxy":
        lambda u, v: [a + b for a, b in zip((-u, 2, u * u - 2 * v), unit((v, u, 1)))],
    "[dot(float2(u, v), float2(2, u)), distance(float2(u, v), 1), reflect(float2(u, v), float2(0, 1)).y]":
        lambda u, v: (2 * u + u * v, math.hypot(u - 1, v - 1), -v),
    "float4(float2(u, v).yx, 3, u * 2).wzyx.rga + luminance(float3(u, 0, 1))":
        lambda u, v: [x + 0.2126 * u + 0.0722 for x in (2 * u, 3, v)],
    "float3(transform_uv(float2(u, v), float2(2, 3), float2(1, 0), pi / 2), rotate_uv(float2(u, v), pi).x)":
        lambda u, v: (3 * v + 1, -2 * u, 1 - u),
}


def test_arithmetic_is_right_on_the_gpu_and_when_folded(project):
    materials = {}
    for i, text in enumerate(ARITHMETIC):
        text = f"float3({text[1:-1]})" if text[0] == "[" else text
        materials[f"live{i}"] = unlit(text, nodes={"u": "uv0.x", "v": "uv0.y"})
        materials[f"folded{i}"] = unlit(text, nodes={"u": 0.375, "v": 0.875})
    write(project, materials, passes={"depth": False, "shadow": False}).build()
    pictures = iter(draw(project, *materials))
    assert " v0 " in project.kiln("explain", "live0", "--hlsl").stdout  # The first temporary, which folding removes.
    for i, (text, formula) in enumerate(ARITHMETIC.items()):
        expect(next(pictures), formula, text)
        expect(next(pictures), lambda u, v: formula(0.375, 0.875), f"folded {text}")
        assert "refract" in text or " v0 " not in project.kiln("explain", f"folded{i}", "--hlsl").stdout


def test_inputs_textures_functions_and_instances(project):
    parameters = {"a": {"type": "float3", "default": [1, 2, 3]}, "b": {"type": "float2", "default": [4, 5]},
                  "c": {"type": "float", "default": 6}, "image": "texture2d", "other": "texture2d",
                  "cube": "texturecube",
                  "mask": "channel_mask", "weight": "layer_weight", "top": {"type": "function", "default": "red"}}
    cases = {
        "world_position + local_position * 2 + object_position + camera_position":
            lambda u, v: (29 + 2 * u + 2 * (2 * u - 1), 3 * (1 - 2 * v), 5),
        "float3(uv1 + pan_uv(screen_uv, float2(1, 0)), front_facing) + vertex_color.gba":
            lambda u, v: (v + u + 3.4, u + v + 0.6, 1.8),
        "world_normal + 2 * world_tangent.xyz + 3 * world_bitangent + fresnel(0.5) + ddx(uv0.x)":
            lambda u, v: [x + 0.25 + (1 - unit(towards((10, 0, 5), u, v))[2]) ** 0.5 for x in (2, 3, 1)],
        "sample(image, uv0).rgb + sample_level(other, uv1, 0).a + sample(cube, world_normal).g":
            lambda u, v: [x + texel(v, u)[3] + 0.2 for x in texel(u, v)[:3]],
        "a * b.y + c + b.x": lambda u, v: (15, 20, 25),
        "channel(mask, vertex_color)": lambda u, v: 0.2,
        "lerp(under(), top(gain = 2), layer_weight(weight, uv0)).color": lambda u, v: (0, 0, 1),
        "custom": lambda u, v: texel(u, v)[1] * 6,
    }
    custom = {"type": "float", "inputs": {"t": "image", "at": "uv0", "k": "c"},
              "hlsl": "KILN_SAMPLE(t, t_sampler, at).g * k"}
    materials = {f"m{i}": unlit(text, parameters=parameters, functions={"under": "blue"}, nodes={"custom": custom})
                 for i, text in enumerate(cases)}
    instances = {
        "i0": ("m3", {"other": "half"}, lambda u, v: [x + texel(v, u, 0.5)[3] + 0.2 for x in texel(u, v)[:3]]),
        "i1": ("m4", {"a": [0, 1, 0]}, lambda u, v: (10, 15, 10)),
        "i2": ("i1", {"c": 0}, lambda u, v: (4, 9, 4)),
        "i3": ("m5", {"mask": "ga"}, lambda u, v: 1.2),
        "i4": ("m6", {"weight": "w.png", "top.level": 3}, lambda u, v: (6 * texel(u, v)[0], 0, 1 - texel(u, v)[0])),
        "i5": ("i4", {"top": "blue"}, lambda u, v: (0, 0, 1 + texel(u, v)[0])),
    }
    materials.update({name: {"parent": parent, "set": values} for name, (parent, values, _) in instances.items()})
    layer = "inputs: {gain: {type: float, default: 1}}\nparameters: {level: {type: float, default: 1}}\n" \
        "outputs: {color: 'float3(%s) * gain * level'}"
    files = {"red.function.yaml": layer % "1, 0, 0", "blue.function.yaml": layer % "0, 0, 1"}
    write(project, materials, files, passes={"depth": False, "shadow": False}).build()
    formulas = [*cases.values(), *(formula for _, _, formula in instances.values())]
    for name, picture, formula in zip(materials, draw(project, *materials), formulas):
        expect(picture, formula, name)


def test_custom_nodes_keep_out_of_each_others_way(project):
    nodes = {"a": "#define N 2\nreturn N;", "b": "#define N 3\n#define v0 N\nreturn v0;",
             "c": "schlick(PI) // returns a quarter; nothing more"}
    nodes = {name: {"type": "float", "include": "own.hlsli", "hlsl": code} for name, code in nodes.items()}
    write(project, {"m": {"nodes": nodes, "outputs": {"emissive": "float3(a, b, c) * 2", "occlusion": 0}}, "dark":
                    {"outputs": {"occlusion": 0}}},
          {"own.hlsli": "#define PI 3.0\nfloat schlick(float x) { return x / 4; }"},
          passes={"depth": False, "shadow": False}).build()
    glowing, dark = draw(project, "m", "dark")
    assert [x - y for x, y in zip(glowing[0][:3], dark[0])] == pytest.approx([4, 6, 1.5], abs=1e-3)


def test_noise_is_smooth_varied_and_in_range(project):
    write(project,
          {"m": unlit("float3(noise(uv0 * 9 - 4), noise(uv0 * 9 - 3.999), fractal_noise(world_position * 3))")}).build()
    first, near, fractal = list(zip(*draw(project, "m")[0]))[:3]
    assert first == pytest.approx(near, abs=0.005) and first != near
    for values in (first, fractal):
        assert 0 <= min(values) < 0.45 and 0.55 < max(values) <= 1 and len(set(values)) == 16


@pytest.mark.parametrize("mode", [None, "specialize", "uniform"])
def test_a_switch_gives_the_same_whenever_it_is_decided(project, mode):
    root = unlit("static_switch(a, static_switch(b && a, shared * 2, sin(uv0.y)), shared + static_switch(!b, 1, 2))",
                 parameters={"a": "switch", "b": "switch"}, nodes={"shared": "cos(uv0.x)"})
    materials = {"m": root, **{f"m{a}{b}": {"parent": "m", "set": {"a": a, "b": b}} for a in (0, 1) for b in (0, 1)}}
    result = write(project, materials, **({mode: ["a", "b"]} if mode else {})).build()
    assert result["shader_maps"] == (1 if mode else 4)
    for picture, formula in zip(draw(project, "m00", "m01", "m10", "m11"), [
            lambda u, v: math.cos(u) + 1, lambda u, v: math.cos(u) + 2, lambda u, v: math.sin(v), lambda u,
            v: 2 * math.cos(u)]):
        expect(picture, formula)


def test_factories_and_passes(project):
    lifts = {"static": 0, "instanced": 0.125, "skinned": 0.3, "morph": 0.25, "skinned_morph": 0.55}
    write(project, {
        "plain": unlit("world_position - float3(0, 0, 1)", usage=list(lifts)) | {
            "outputs": {"emissive": "world_position", "world_position_offset": [0, 0, -0.25]}},
        "cut": {"blend": "masked", "parameters": {"t": "texture2d"},
                "outputs": {"opacity_mask": "uv0.x", "world_position_offset": "float3(0, 0, sample(t, 0.1).r * 3.5)"}},
        "back": unlit("world_normal + front_facing", two_sided=True),
        "glass": {"blend": "translucent", "shading": "unlit", "outputs": {"opacity": "uv0.y"}},
        "post": {"domain": "post_process",
                 "outputs": {"emissive": "scene_color(uv0).rgb + scene_depth(screen_uv) + time"}},
    }).build()
    for picture, lift in zip(draw(project, *(f"plain factory={name}" for name in lifts)), lifts.values()):
        expect(picture, lambda u, v: (9 + 2 * u, 1 - 2 * v, lift - 0.25, 1, lift + 0.25))
    base, depth, color, spot, point, clamped, back, glass, post = draw(
        project, "cut", "cut pass=depth", "cut pass=depth COLOR=1", "cut pass=shadow LIGHT=spot",
        "cut pass=shadow LIGHT=point", "plain pass=shadow", "back", "glass", "post")
    for picture, wanted in ((base, 0.85), (depth, 0.85), (spot, 0.1)):
        expect(picture, lambda u, v: [wanted if u > 0.5 else 1], first=4)
    expect(color, lambda u, v: 0.85 if u > 0.5 else -1)
    expect(point, lambda u, v: [math.hypot(*towards((10, 0, 3.65), u, v)) / 10 if u > 0.5 else 1], first=4)
    expect(clamped, lambda u, v: [0], first=4)
    expect(back, lambda u, v: (0, 0, -1))
    expect(glass, lambda u, v: (0, 0, 0, v))
    expect(post, lambda u, v: [x + texel(u, v, 2)[0] + 3 for x in texel(u, v)[:3]])


COLOR, METALLIC, ROUGHNESS, NORMAL = (0.8, 0.5, 0.2), 0.25, 0.6, unit((0.1, 0.3, 1))


def lobe(normal, view, light, roughness):
    """Appendix B of the glTF specification, with its height-correlated visibility, times the cosine."""
    a2, nl, nv = roughness ** 4, dot(normal, light), dot(normal, view)
    nh = dot(normal, unit([a + b for a, b in zip(view, light)]))
    visibility = 0.5 / (nl * math.sqrt(nv * nv * (1 - a2) + a2) + nv * math.sqrt(nl * nl * (1 - a2) + a2))
    return nl * visibility * a2 / (math.pi * (nh * nh * (a2 - 1) + 1) ** 2)


def reflected(u, v, light, coat=0):
    view, light = unit(towards((10, 0, 5), u, v)), unit(light)
    edge = (1 - dot(view, unit([a + b for a, b in zip(view, light)]))) ** 5
    specular, fresnel = lobe(NORMAL, view, light, ROUGHNESS), 0.04 + 0.96 * edge
    dielectric = [(1 - fresnel) * c / math.pi * dot(NORMAL, light) + fresnel * specular for c in COLOR]
    base = [(1 - METALLIC) * d + METALLIC * specular * (c + (1 - c) * edge) for d, c in zip(dielectric, COLOR)]
    coat *= 0.04 + 0.96 * (1 - view[2]) ** 5
    return [x * (1 - coat) + coat * lobe((0, 0, 1), view, light, 0.5) for x in base]


def local_light(u, v, height, reach, intensity):
    way = towards((10, 0, height), u, v)
    return [x * c * (1 - (dot(way, way) / reach ** 2) ** 2) / dot(way, way) for x,
            c in zip(reflected(u, v, way), intensity)]


@pytest.mark.parametrize("mode", [None, "specialize", "uniform"])
def test_the_base_pass_lights_as_gltf_says(project, mode):
    outputs = {"base_color": COLOR, "metallic": METALLIC, "roughness": ROUGHNESS, "normal": NORMAL}
    requests = ["", "SHADOWS=1", "LIGHTS=1", "LIGHTS=2", "LIGHTS=1 SHADOWS=1", "SUN=static INDIRECT=lightmap",
                "INDIRECT=volume", "SKY_LIGHT=1", "HDR=0"]
    write(project, {"direct": {"outputs": {**outputs, "occlusion": 0}}, "open": {"outputs": outputs},
                    "coated": {"outputs": {**outputs, "occlusion": 0, "clear_coat": 1, "clear_coat_roughness": 0.5}}},
          where=["!HDR + SKY_LIGHT + (SHADOWS || LIGHTS) + (INDIRECT != 'none') < 2 && LIGHTS + SHADOWS < 3"],
          passes={"depth": False, "shadow": False},
          **({mode: ["HDR", "SKY_LIGHT", "SHADOWS", "SUN", "INDIRECT", "LIGHTS"]} if mode else {})).build()
    sun, shadowed, point, both, all_shadowed, static, _, _, display, plain, mapped, volume, sky, coated, dimmed = draw(
        project, *(f"direct {request}" for request in requests), "open", "open INDIRECT=lightmap",
        "open INDIRECT=volume",
        "open SKY_LIGHT=1", "coated", "open SHADOWS=1")

    def sunlight(u, v, part=1, coat=0):
        return [2 * x * part for x in reflected(u, v, (0, 0.6, 0.8), coat)]

    def minus(a, b):
        return [[x - y for x, y in zip(p, q)] for p, q in zip(a, b)]

    def cone(u, v):
        return (10 * unit(towards((10, 0, 9), u, v))[2] - 9.7) ** 2

    def tone(x):
        return 1.055 * (x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)) ** (1 / 2.4) - 0.055

    expect(sun, sunlight)
    expect(coated, lambda u, v: sunlight(u, v, coat=1))
    expect(shadowed, lambda u, v: sunlight(u, v, u > 0.5))
    expect(static, lambda u, v: sunlight(u, v, texel(v, u)[3]))
    expect(display, lambda u, v: [tone(x) for x in sunlight(u, v)])
    expect(minus(point, sun), lambda u, v: local_light(u, v, 4, 10, (9, 0, 0)))
    expect(minus(both, point), lambda u, v: local_light(u, v, 9, 100, (0, 80 * cone(u, v), 0)))
    expect(minus(all_shadowed, shadowed), lambda u, v: local_light(u, v, 4, 10, (9 * (v > 0.5), 0, 0)))
    expect(minus(mapped, plain), lambda u, v: [0.75 * c * x for c, x in zip(COLOR, texel(v, u))])
    expect(minus(volume, plain), lambda u, v: [0.75 * c * x for c, x in zip(COLOR, (0.2, 0.4, 0.1))])
    ambient = minus(plain, sun)
    for screened, pixel in zip(minus(dimmed, shadowed), ambient):
        assert screened[:3] == pytest.approx([x / 4 for x in pixel[:3]], abs=1e-4)
    # All of the diffuse part, and of the specular part what a rough surface does not lose.
    assert all(0.5 < (x / 0.1 - 0.75 * c) / (0.03 + 0.25 * c) < 1 for pixel in ambient for x, c in zip(pixel, COLOR))
    for added, pixel in zip(minus(sky, plain), ambient):
        assert added[:3] == pytest.approx([pixel[0], pixel[1] * 2, pixel[2] / 2], abs=1e-4)
