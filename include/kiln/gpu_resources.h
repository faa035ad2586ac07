/* GPU handles and the descriptors of what they name. Part of kiln/gpu.h. */
#ifndef KILN_GPU_RESOURCES_H
#define KILN_GPU_RESOURCES_H

#include <kiln/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 8 bits of kind, 32 of generation and 24 of index; zero is null. It holds no address, so it may be stored or sent
 * as a number, and a kiln_gpu never gives the same one out twice. Calls that take any kind take `handle.bits`. */
typedef uint64_t kiln_gpu_handle;

/* clang-format off */
typedef struct kiln_gpu_heap      { kiln_gpu_handle bits; } kiln_gpu_heap;
typedef struct kiln_gpu_buffer    { kiln_gpu_handle bits; } kiln_gpu_buffer;
typedef struct kiln_gpu_texture   { kiln_gpu_handle bits; } kiln_gpu_texture;
typedef struct kiln_gpu_sampler   { kiln_gpu_handle bits; } kiln_gpu_sampler;
typedef struct kiln_gpu_views     { kiln_gpu_handle bits; } kiln_gpu_views;
typedef struct kiln_gpu_pipeline  { kiln_gpu_handle bits; } kiln_gpu_pipeline;
typedef struct kiln_gpu_list      { kiln_gpu_handle bits; } kiln_gpu_list; /* Compiled commands. */
typedef struct kiln_gpu_fence     { kiln_gpu_handle bits; } kiln_gpu_fence;
typedef struct kiln_gpu_timer     { kiln_gpu_handle bits; } kiln_gpu_timer; /* An array of timestamps. */
typedef struct kiln_gpu_swapchain { kiln_gpu_handle bits; } kiln_gpu_swapchain;
typedef struct kiln_gpu_structure { kiln_gpu_handle bits; } kiln_gpu_structure; /* An acceleration structure. */
typedef struct kiln_gpu_shader_table { kiln_gpu_handle bits; } kiln_gpu_shader_table;
/* clang-format on */

typedef enum kiln_gpu_kind {
    KILN_GPU_KIND_NONE = 0,
    KILN_GPU_KIND_HEAP = 1,
    KILN_GPU_KIND_BUFFER = 2,
    KILN_GPU_KIND_TEXTURE = 3,
    KILN_GPU_KIND_SAMPLER = 4,
    KILN_GPU_KIND_VIEWS = 5,
    KILN_GPU_KIND_PIPELINE = 6,
    KILN_GPU_KIND_LIST = 7,
    KILN_GPU_KIND_FENCE = 8,
    KILN_GPU_KIND_TIMER = 9,
    KILN_GPU_KIND_SWAPCHAIN = 10,
    KILN_GPU_KIND_STRUCTURE = 11,
    KILN_GPU_KIND_SHADER_TABLE = 12,
} kiln_gpu_kind;

enum {
    KILN_GPU_MAX_ARGUMENTS = 8,
    KILN_GPU_MAX_COLOR_TARGETS = 8,
    KILN_GPU_MAX_VERTEX_BUFFERS = 8,
    KILN_GPU_MAX_ATTRIBUTES = 16,
    KILN_GPU_CONSTANT_ALIGNMENT = 256, /* Of the offsets of constants and of buffer views. */
    KILN_GPU_ROW_ALIGNMENT = 256,      /* Of rows of texels in a buffer. */
    KILN_GPU_TEXEL_ALIGNMENT = 512,    /* Of the first texel in a buffer. */
};

/* The binding model. Register space N is shader argument N and descriptor set N; a register's SPIR-V binding is its
 * number plus its shift. An argument has b0, t0 to t31, s0 to s15 and u0 to u15. */
enum {
    KILN_GPU_SHIFT_B = 0,
    KILN_GPU_SHIFT_T = 16,
    KILN_GPU_SHIFT_S = 48,
    KILN_GPU_SHIFT_U = 64,
    KILN_GPU_BINDING_LIMIT = 80,
};

/* Ways to use a resource. Its `usage` is the set of those that it allows; a barrier goes from some to others. */
typedef uint32_t kiln_gpu_states;
enum {
    KILN_GPU_STATE_UNDEFINED = 0,
    KILN_GPU_STATE_VERTICES = 1 << 0,
    KILN_GPU_STATE_INDICES = 1 << 1,
    KILN_GPU_STATE_CONSTANTS = 1 << 2,
    KILN_GPU_STATE_INDIRECT = 1 << 3,
    KILN_GPU_STATE_SHADER_READ = 1 << 4,  /* A t register. */
    KILN_GPU_STATE_SHADER_WRITE = 1 << 5, /* A u register, read or written. */
    KILN_GPU_STATE_COLOR_TARGET = 1 << 6,
    KILN_GPU_STATE_DEPTH_WRITE = 1 << 7,
    KILN_GPU_STATE_DEPTH_READ = 1 << 8,
    KILN_GPU_STATE_COPY_SOURCE = 1 << 9,
    KILN_GPU_STATE_COPY_DEST = 1 << 10,
    KILN_GPU_STATE_BUILD_INPUT = 1 << 11,     /* A buffer that a build reads. Any device allows it. */
    KILN_GPU_STATE_STRUCTURE_READ = 1 << 12,  /* A structure that is traced, or that a build makes instances of. */
    KILN_GPU_STATE_STRUCTURE_WRITE = 1 << 13, /* A structure that is built or updated. */
};

/* Without a suffix, unsigned and normalised. */
typedef enum kiln_gpu_format {
    KILN_GPU_FORMAT_NONE = 0,
    KILN_GPU_FORMAT_R8,
    KILN_GPU_FORMAT_RG8,
    KILN_GPU_FORMAT_RGBA8,
    KILN_GPU_FORMAT_RGBA8_SRGB,
    KILN_GPU_FORMAT_RGBA8_SNORM,
    KILN_GPU_FORMAT_RGBA8_UINT,
    KILN_GPU_FORMAT_BGRA8,
    KILN_GPU_FORMAT_BGRA8_SRGB,
    KILN_GPU_FORMAT_RG16,
    KILN_GPU_FORMAT_RGBA16,
    KILN_GPU_FORMAT_RGBA16_UINT,
    KILN_GPU_FORMAT_R16F,
    KILN_GPU_FORMAT_RG16F,
    KILN_GPU_FORMAT_RGBA16F,
    KILN_GPU_FORMAT_R32F,
    KILN_GPU_FORMAT_RG32F,
    KILN_GPU_FORMAT_RGB32F, /* Vertices only. */
    KILN_GPU_FORMAT_RGBA32F,
    KILN_GPU_FORMAT_R32_UINT,
    KILN_GPU_FORMAT_RGBA32_UINT,
    KILN_GPU_FORMAT_RGB10A2,
    KILN_GPU_FORMAT_RG11B10F,
    KILN_GPU_FORMAT_D16,
    KILN_GPU_FORMAT_D32F,
    KILN_GPU_FORMAT_D32F_S8, /* Copies only to and from another texture. */
    KILN_GPU_FORMAT_BC1,
    KILN_GPU_FORMAT_BC1_SRGB,
    KILN_GPU_FORMAT_BC3,
    KILN_GPU_FORMAT_BC3_SRGB,
    KILN_GPU_FORMAT_BC4,
    KILN_GPU_FORMAT_BC5,
    KILN_GPU_FORMAT_BC6H,
    KILN_GPU_FORMAT_BC7,
    KILN_GPU_FORMAT_BC7_SRGB,
} kiln_gpu_format;

/* Later versions may add fields at the end. */
typedef struct kiln_gpu_format_info {
    const char *name;
    uint32_t block_bytes; /* Zero for an unknown format. */
    uint32_t block_side;  /* Texels along a block: 1, or 4 when compressed. */
    bool depth, stencil, integer;
    bool srgb, floating;
} kiln_gpu_format_info;

/* Never null. */
const kiln_gpu_format_info *kiln_gpu_format_describe(kiln_gpu_format format);

/* Device memory in which buffers and textures are placed, and may overlap. */
typedef struct kiln_gpu_heap_desc {
    uint32_t struct_size;
    const char *label;
    uint64_t size;
} kiln_gpu_heap_desc;

typedef struct kiln_gpu_placement {
    kiln_gpu_heap heap; /* Null: Kiln sub-allocates. */
    uint64_t offset;
} kiln_gpu_placement;

typedef enum kiln_gpu_memory {
    KILN_GPU_MEMORY_DEVICE = 0,
    KILN_GPU_MEMORY_UPLOAD = 1,   /* The host writes and the GPU only reads. */
    KILN_GPU_MEMORY_READBACK = 2, /* The GPU only copies into it and the host reads. */
} kiln_gpu_memory;

typedef struct kiln_gpu_buffer_desc {
    uint32_t struct_size;
    const char *label;
    uint64_t size;
    kiln_gpu_states usage; /* Copying is always allowed, as far as `memory` permits. */
    kiln_gpu_memory memory;
    kiln_gpu_placement placement;
    const void *data; /* Optional: `size` bytes, which any later submission sees. */
} kiln_gpu_buffer_desc;

typedef enum kiln_gpu_shape {
    KILN_GPU_SHAPE_DEFAULT = 0, /* Of a texture: 3D, 2D array or 2D, by its size. Of a view: the texture's. */
    KILN_GPU_SHAPE_2D = 1,
    KILN_GPU_SHAPE_2D_ARRAY = 2,
    KILN_GPU_SHAPE_CUBE = 3,
    KILN_GPU_SHAPE_CUBE_ARRAY = 4,
    KILN_GPU_SHAPE_3D = 5,
} kiln_gpu_shape;

typedef struct kiln_gpu_texture_desc {
    uint32_t struct_size;
    const char *label;
    kiln_gpu_format format;
    kiln_gpu_shape shape;
    uint32_t width, height;
    uint32_t depth, layers, mips, samples; /* Zero means one; for the layers of a cube, six. */
    kiln_gpu_states usage;                 /* Copying is always allowed. */
    kiln_gpu_states state;                 /* Where it starts: by default undefined, or with `data`, SHADER_READ. */
    bool graphics_queue_only;              /* Lets some drivers keep a render target compressed. */
    kiln_gpu_placement placement;
    const void *data; /* Optional: for each layer, each mip, with no padding. Any later submission sees it. */
    size_t data_size;
} kiln_gpu_texture_desc;

/* A count of zero means all the rest. */
typedef struct kiln_gpu_subresources {
    uint32_t mip, mip_count, layer, layer_count;
} kiln_gpu_subresources;

typedef enum kiln_gpu_compare {
    KILN_GPU_COMPARE_OFF = 0, /* No comparison; in a stencil test, always true. */
    KILN_GPU_COMPARE_NEVER,
    KILN_GPU_COMPARE_LESS,
    KILN_GPU_COMPARE_EQUAL,
    KILN_GPU_COMPARE_LESS_EQUAL,
    KILN_GPU_COMPARE_GREATER,
    KILN_GPU_COMPARE_NOT_EQUAL,
    KILN_GPU_COMPARE_GREATER_EQUAL,
    KILN_GPU_COMPARE_ALWAYS,
} kiln_gpu_compare;

typedef enum kiln_gpu_filter {
    KILN_GPU_FILTER_LINEAR = 0,
    KILN_GPU_FILTER_NEAREST,
} kiln_gpu_filter;

typedef enum kiln_gpu_wrap {
    KILN_GPU_WRAP_REPEAT = 0,
    KILN_GPU_WRAP_MIRROR,
    KILN_GPU_WRAP_CLAMP,
} kiln_gpu_wrap;

typedef struct kiln_gpu_sampler_desc {
    uint32_t struct_size;
    const char *label;
    kiln_gpu_filter minify, magnify, mip;
    kiln_gpu_wrap wrap[3];
    kiln_gpu_compare compare;
    uint32_t anisotropy; /* Lowered to what the device has. */
    float mip_bias;
} kiln_gpu_sampler_desc;

typedef enum kiln_gpu_slot_type {
    KILN_GPU_SLOT_TEXTURE = 0, /* t: Texture2D and its kin. */
    KILN_GPU_SLOT_BUFFER,      /* t: StructuredBuffer, ByteAddressBuffer. */
    KILN_GPU_SLOT_SAMPLER,     /* s */
    KILN_GPU_SLOT_RW_TEXTURE,  /* u */
    KILN_GPU_SLOT_RW_BUFFER,   /* u */
    KILN_GPU_SLOT_STRUCTURE,   /* t: RaytracingAccelerationStructure, of the top level. */
} kiln_gpu_slot_type;

typedef struct kiln_gpu_slot {
    kiln_gpu_slot_type type;
    uint32_t index; /* The register's number: 3 for t3. */
    uint32_t count; /* Of an array, which takes one register; zero means one. */
} kiln_gpu_slot;

/* What one shader argument holds. Views suit any pipeline whose layout has equal contents. */
typedef struct kiln_gpu_layout {
    uint32_t constant_size; /* Bytes of b0; zero for none. */
    uint32_t slot_count;
    const kiln_gpu_slot *slots;
} kiln_gpu_layout;

/* Set the handle that the slot's type asks for. */
typedef struct kiln_gpu_view {
    kiln_gpu_texture texture;
    kiln_gpu_buffer buffer;
    kiln_gpu_sampler sampler;
    kiln_gpu_subresources subresources; /* A writable view has one mip. */
    kiln_gpu_shape shape;
    uint64_t offset, size; /* In a buffer; a size of zero means the rest. */
    kiln_gpu_structure structure;
} kiln_gpu_view;

typedef struct kiln_gpu_views_desc {
    uint32_t struct_size;
    const char *label;
    kiln_gpu_layout layout;
    /* One for each element of each slot, in order. With KILN_GPU_FEATURE_BINDLESS, those of an array may be zero. */
    const kiln_gpu_view *views;
    uint32_t view_count;
} kiln_gpu_views_desc;

/* In the back end's code format. Kiln checks its framing, entry point, bindings, inputs and outputs, and trusts
 * the rest to be a compiler's valid output. */
typedef struct kiln_gpu_shader {
    const void *code;
    size_t size;
    const char *entry; /* Null means "main". */
    const kiln_specialization *specializations;
    uint32_t specialization_count;
} kiln_gpu_shader;

typedef enum kiln_gpu_topology {
    KILN_GPU_TOPOLOGY_TRIANGLES = 0,
    KILN_GPU_TOPOLOGY_TRIANGLE_STRIP,
    KILN_GPU_TOPOLOGY_LINES,
    KILN_GPU_TOPOLOGY_LINE_STRIP,
    KILN_GPU_TOPOLOGY_POINTS, /* The vertex shader must write the point size. */
} kiln_gpu_topology;

typedef enum kiln_gpu_cull {
    KILN_GPU_CULL_NONE = 0,
    KILN_GPU_CULL_FRONT,
    KILN_GPU_CULL_BACK,
} kiln_gpu_cull;

typedef enum kiln_gpu_factor {
    KILN_GPU_FACTOR_ZERO = 0,
    KILN_GPU_FACTOR_ONE,
    KILN_GPU_FACTOR_SOURCE_COLOR,
    KILN_GPU_FACTOR_INVERSE_SOURCE_COLOR,
    KILN_GPU_FACTOR_DEST_COLOR,
    KILN_GPU_FACTOR_INVERSE_DEST_COLOR,
    KILN_GPU_FACTOR_SOURCE_ALPHA,
    KILN_GPU_FACTOR_INVERSE_SOURCE_ALPHA,
    KILN_GPU_FACTOR_DEST_ALPHA,
    KILN_GPU_FACTOR_INVERSE_DEST_ALPHA,
} kiln_gpu_factor;

typedef enum kiln_gpu_blend_op {
    KILN_GPU_BLEND_ADD = 0,
    KILN_GPU_BLEND_SUBTRACT,
    KILN_GPU_BLEND_REVERSE_SUBTRACT,
    KILN_GPU_BLEND_MIN,
    KILN_GPU_BLEND_MAX,
} kiln_gpu_blend_op;

typedef struct kiln_gpu_blend {
    kiln_gpu_factor source, dest;
    kiln_gpu_blend_op op;
} kiln_gpu_blend;

typedef struct kiln_gpu_color_output {
    kiln_gpu_format format; /* The first NONE ends the outputs. */
    bool blend;
    kiln_gpu_blend color, alpha;
    uint32_t keep_mask; /* Channels left unwritten: 1 red, 2 green, 4 blue, 8 alpha. */
} kiln_gpu_color_output;

typedef enum kiln_gpu_stencil_op {
    KILN_GPU_STENCIL_KEEP = 0,
    KILN_GPU_STENCIL_ZERO,
    KILN_GPU_STENCIL_REPLACE,
    KILN_GPU_STENCIL_INCREMENT_CLAMP,
    KILN_GPU_STENCIL_DECREMENT_CLAMP,
    KILN_GPU_STENCIL_INVERT,
    KILN_GPU_STENCIL_INCREMENT_WRAP,
    KILN_GPU_STENCIL_DECREMENT_WRAP,
} kiln_gpu_stencil_op;

typedef struct kiln_gpu_stencil_face {
    kiln_gpu_compare compare;
    kiln_gpu_stencil_op fail, depth_fail, pass;
} kiln_gpu_stencil_face;

typedef struct kiln_gpu_depth_stencil {
    kiln_gpu_format format;
    kiln_gpu_compare compare;
    bool write;
    float bias, slope_bias;
    kiln_gpu_stencil_face front, back;
    uint8_t stencil_ignore_mask, stencil_keep_mask; /* Bits not compared; bits not written. */
} kiln_gpu_depth_stencil;

typedef struct kiln_gpu_vertex_stream {
    uint32_t stride;
    bool per_instance;
} kiln_gpu_vertex_stream;

typedef struct kiln_gpu_attribute {
    kiln_gpu_format format; /* NONE for an unused location. */
    uint32_t stream, offset;
} kiln_gpu_attribute;

/* One of the first three; or any of the last three, or none, which makes a hit group. */
typedef struct kiln_gpu_ray_group {
    kiln_gpu_shader generation, miss, callable;
    kiln_gpu_shader closest_hit, any_hit, intersection; /* Boxes need an intersection shader; triangles have none. */
} kiln_gpu_ray_group;

/* Either `compute`, or `ray_groups`, or `vertex` and all up to `depth`. The code is not needed after the call. */
typedef struct kiln_gpu_pipeline_desc {
    uint32_t struct_size;
    const char *label;
    kiln_gpu_layout arguments[KILN_GPU_MAX_ARGUMENTS];
    kiln_gpu_shader compute;
    kiln_gpu_shader vertex, pixel;
    kiln_gpu_vertex_stream streams[KILN_GPU_MAX_VERTEX_BUFFERS];
    kiln_gpu_attribute attributes[KILN_GPU_MAX_ATTRIBUTES]; /* By location. */
    kiln_gpu_topology topology;
    kiln_gpu_cull cull;
    bool front_clockwise; /* As seen in the picture. */
    bool alpha_to_coverage;
    uint32_t samples;
    kiln_gpu_color_output colors[KILN_GPU_MAX_COLOR_TARGETS];
    kiln_gpu_depth_stencil depth;
    const kiln_gpu_ray_group *ray_groups;
    uint32_t ray_group_count;
    uint32_t ray_depth; /* How deep traces nest; zero means one, where only the generation shader traces. */
} kiln_gpu_pipeline_desc;

enum {
    KILN_GPU_MAX_GEOMETRIES = 1 << 16, /* These three are for one structure. */
    KILN_GPU_MAX_PRIMITIVES = 1 << 28,
    KILN_GPU_MAX_INSTANCES = 1 << 22,
    KILN_GPU_MAX_RAY_GROUPS = 1 << 12,
    KILN_GPU_MAX_RECORDS = 1 << 20, /* Of each sort in a shader table. */
    KILN_GPU_MAX_RECORD_DATA = 1024,
    KILN_GPU_MAX_RAYS = 1 << 30, /* Of one trace. */
};

typedef enum kiln_gpu_geometry_type {
    KILN_GPU_GEOMETRY_TRIANGLES = 0, /* A position is three floats. */
    KILN_GPU_GEOMETRY_BOXES,         /* A box is six floats: the least x, y and z, and the greatest. */
} kiln_gpu_geometry_type;

/* The form of a geometry. Each build says where its data is. */
typedef struct kiln_gpu_geometry {
    kiln_gpu_geometry_type type;
    uint32_t count;        /* Of triangles or boxes. */
    uint32_t stride;       /* Of positions (a multiple of 4) or boxes (of 8); zero means packed. */
    uint32_t index_size;   /* 2 or 4 bytes; zero for no indices. */
    uint32_t vertex_count; /* With indices, which must all be below it. */
    bool non_opaque;       /* An any-hit shader or a ray query decides on each hit. */
} kiln_gpu_geometry;

/* A bottom-level structure has geometries, all of one type, and a top-level one has instances. It holds nothing until
 * it is built, on each device. */
typedef struct kiln_gpu_structure_desc {
    uint32_t struct_size;
    const char *label;
    const kiln_gpu_geometry *geometries;
    uint32_t geometry_count;
    uint32_t instance_count; /* The most that a build may give; if it is updatable, what each must give. */
    bool updatable;
    bool fast_build; /* Rather than fast to trace. */
} kiln_gpu_structure_desc;

typedef struct kiln_gpu_shader_record {
    uint32_t group; /* In the pipeline's `ray_groups`. */
    uint32_t size;
    const void *data; /* Optional: what its shaders see as their shader record. */
} kiln_gpu_shader_record;

/* Which groups of a pipeline a trace runs. Shaders choose a miss or a callable by its index here, and a hit by the sum
 * of the instance's `hit_record`, the ray's offset, and the ray's stride times the geometry's index. */
typedef struct kiln_gpu_shader_table_desc {
    uint32_t struct_size;
    const char *label;
    kiln_gpu_pipeline pipeline;
    kiln_gpu_shader_record generation;
    const kiln_gpu_shader_record *misses, *hits, *callables;
    uint32_t miss_count, hit_count, callable_count;
} kiln_gpu_shader_table_desc;

/* A counter that starts at zero and that submissions raise. */
typedef struct kiln_gpu_fence_desc {
    uint32_t struct_size;
    const char *label;
} kiln_gpu_fence_desc;

typedef struct kiln_gpu_timer_desc {
    uint32_t struct_size;
    const char *label;
    uint32_t count;
} kiln_gpu_timer_desc;

typedef enum kiln_gpu_window_system {
    KILN_GPU_WINDOW_HEADLESS = 0, /* Presents to nothing. */
    KILN_GPU_WINDOW_X11,          /* Display * and Window. */
    KILN_GPU_WINDOW_WAYLAND,      /* wl_display * and wl_surface *. */
    KILN_GPU_WINDOW_WIN32,        /* HINSTANCE and HWND. */
    KILN_GPU_WINDOW_METAL,        /* Null and CAMetalLayer *. */
} kiln_gpu_window_system;

/* The window must outlive the swap chain's release and the kiln_gpu_wait_idle after it. Unlike any other, this
 * release may wait for the graphics queue. */
typedef struct kiln_gpu_swapchain_desc {
    uint32_t struct_size;
    const char *label;
    kiln_gpu_window_system system;
    void *display;
    uintptr_t window;
    bool no_vsync;
} kiln_gpu_swapchain_desc;

#ifdef __cplusplus
}
#endif

#endif
