# One triangle over the screen.
domain: post_process
header: scene.hlsli
stages:
  vertex:
    source: post_process.vertex.hlsl
  pixel:
    source: post_process.pixel.hlsl
    uses: { emissive: true, opacity: true }
