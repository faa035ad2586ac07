/* What a model keeps so that it can be posed again without reading or allocating. */
#ifndef KILN_MODEL_RIG_H
#define KILN_MODEL_RIG_H

#include "content/model/access.h"

typedef struct kiln_pose {
    vec4 translation, rotation, scale;
} kiln_pose;

typedef struct kiln_rig_node {
    const json_t *json;
    char where[32];
    kiln_pose rest, pose;
    float *rest_weights, *weights;
    size_t weight_count;
    mat4 matrix, to_world;
    struct kiln_rig_node *parent;
    bool has_matrix, is_placed, is_shown;
} kiln_rig_node;

typedef struct kiln_rig_channel {
    kiln_accessor times, values;
    float *out;
    uint32_t width;
    bool is_cubic, is_step, is_rotation;
} kiln_rig_channel;

/* One primitive of one node, with all its instances. It is one or more of the model's draws. */
typedef struct kiln_rig_shape {
    kiln_model_draw whole;
    const char *where;
    kiln_rig_node *node, **joints;
    mat4 *inverse_binds;
    vec3 (*joint_boxes)[2]; /* Of the vertices that each joint moves. Null unless every vertex's weights add up to 1. */
    vec3 (*target_boxes)[2]; /* Of each morph target's deltas. */
    size_t first_draw, draw_count;
} kiln_rig_shape;

typedef struct kiln_rig {
    kiln_rig_node *nodes, **order; /* Parents come first in `order`. */
    size_t node_count;
    KILN_ARRAY(kiln_rig_shape) shapes;
    kiln_rig_channel *channels;
    size_t channel_count;
    bool has_read_channels, has_faulty_channels;
    float duration;
} kiln_rig;

void kiln_pose_to_matrix(kiln_pose it, mat4 out);
/* Fills its boxes, once the rest is checked. */
void kiln_rig_measure(kiln_model *model, kiln_rig_shape *shape);

#endif
