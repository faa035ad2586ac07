"""What the tests of materials share."""
import json

from harness import BUILD, run

# One base pixel shader for each map, so that tests compile little.
LEAN = "HDR && !SKY_LIGHT && !SHADOWS && INDIRECT == 'none' && LIGHTS == 0"


def write(project, materials, files=(), **shader_maps):
    """`materials` is from names to YAML or to objects."""
    config = {"materials": ["**/*.material.yaml"], "shader_maps": {"where": [LEAN], **shader_maps}}
    return project.write({"kiln.yaml": json.dumps(config), **dict(files), **{
        f"{name}.material.yaml": text if isinstance(text, str) else json.dumps(text) for name,
        text in materials.items()}})


def counts(result, *keys):
    return tuple(result[key] for key in keys)


def read(project):
    return json.loads(run(BUILD / "material_read", project.library).stdout)


def hlsl(project, name, *values):
    return project.kiln("explain", name, "--hlsl", *values).stdout
