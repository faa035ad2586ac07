"""Projects that the benchmarks generate. The same seed gives the same files."""
import random
from pathlib import Path

HEAD = """#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba16f) uniform writeonly image2D result;
"""


def filter_function(name: str, rng: random.Random) -> str:
    """A loop of taps with a branch, as post-processing shaders have."""
    def number() -> str:
        return f"{rng.uniform(0.1, 2):.3f}"
    return f"""vec4 {name}(vec4 color, vec2 uv) {{
    vec4 sum = vec4(0.0);
    for (int i = 0; i < {rng.randint(3, 9)}; i++) {{
        vec4 tap = textureLod(source, uv + vec2(i * {number()}, {number()}) / 512.0, 0.0);
        float weight = exp(-dot(tap.rgb - color.rgb, tap.gbr - color.brg) * {number()});
        if (weight > {number()})
            tap.rgb = mix(tap.rgb, sqrt(abs(color.rgb)), weight * {number()});
        sum += vec4(tap.rgb * weight, weight);
    }}
    return sum / max(sum.a, {number()});
}}
"""


def main_function(body: str) -> str:
    return f"""void main() {{
    vec2 uv = vec2(gl_GlobalInvocationID.xy) / 512.0;
    vec4 color = textureLod(source, uv, 0.0);
{body}    imageStore(result, ivec2(gl_GlobalInvocationID.xy), color);
}}
"""


def write(folder: Path, files: dict[str, str]) -> Path:
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def distinct(folder: Path, shaders: int = 40, values: int = 8, functions: int = 11) -> Path:
    """No two permutations share anything."""
    rng = random.Random(1)
    files = {"kiln.yaml": f"defaults: {{ axes: {{ GAIN: {list(range(2, 2 + values))} }} }}\nshaders:\n"}
    for shader in range(shaders):
        names = [f"filter{i}" for i in range(functions)]
        calls = "".join(f"    color = {name}(color * GAIN, uv);\n" for name in names)
        files[f"s{shader}.comp"] = HEAD + "".join(filter_function(name, rng) for name in names) + main_function(calls)
        files["kiln.yaml"] += f"  - source: s{shader}.comp\n"
    return write(folder, files)


def flags(folder: Path, shaders: int, consulted: int, axes: str) -> Path:
    """Shaders over one header. All have `axes`, and each consults some of the flags F0, F1 and so on."""
    rng = random.Random(2)
    header = "".join(filter_function(f"filter{i}", rng) for i in range(shaders + consulted))
    files = {"common.glsl": header, "kiln.yaml": f"defaults: {{ axes: {{ {axes} }} }}\nshaders:\n"}
    for shader in range(shaders):
        calls = f"    color = filter{consulted + shader}(color, uv);\n"
        calls += "".join(f"#ifdef F{i}\n    color = filter{i}(color, uv);\n#endif\n" for i in range(consulted))
        files[f"s{shader}.comp"] = HEAD + '#include "common.glsl"\n' + main_function(calls)
        files["kiln.yaml"] += f"  - source: s{shader}.comp\n"
    return write(folder, files)


def flag_axes(count: int) -> str:
    return ", ".join(f"F{i}: flag" for i in range(count))


def wide(folder: Path, shaders: int, *sizes: int) -> Path:
    """Each shader consults three flags, and has further axes of these sizes that it does not."""
    unused = "".join(f", D{i}: {list(range(size))}" for i, size in enumerate(sizes))
    return flags(folder, shaders, 3, flag_axes(3) + unused)
