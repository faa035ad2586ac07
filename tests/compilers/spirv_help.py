"""Reading modules that are too new for Debian's spirv-dis."""

import struct

OP_DECORATE, BINDING, DESCRIPTOR_SET = 71, 33, 34


def slots_in(code):
    """The (set, binding) of each resource, sorted."""
    words, at, decorations = struct.unpack(f"<{len(code) // 4}I", code), 5, {}
    while at < len(words):
        if words[at] == 4 << 16 | OP_DECORATE:
            decorations[words[at + 1:at + 3]] = words[at + 3]
        at += words[at] >> 16
    return sorted((decorations[variable, DESCRIPTOR_SET], number)
                  for (variable, kind), number in decorations.items() if kind == BINDING)
