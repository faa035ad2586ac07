import pytest


@pytest.fixture(params=["shaderc", "slangc", "dxc", "glslc"])
def hlsl_compiler(request):
    """Each that makes SPIR-V of HLSL, as a value for the key `compiler`."""
    return request.param if request.param == "shaderc" else request.getfixturevalue(request.param)
