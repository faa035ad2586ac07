#version 450
layout(local_size_x = 1) in;
layout(set = 0, binding = 64) buffer Data { uint words[]; };
// Mesa's software driver cuts any one loop short, so the dispatch is huge too.
void main() {
    while (atomicAdd(words[0], 2u) != 1u) {
    }
}
