/* The values of a material's parameters. A function brings parameters of its own, named "function.parameter". */
#ifndef KILN_MATERIAL_PARAMETERS_H
#define KILN_MATERIAL_PARAMETERS_H

#include "pipeline/material/graph.h"

typedef struct kiln_bound_parameter {
    const char *name; /* In full. */
    const kiln_declaration *declaration;
    kiln_parameter_value value;
    const struct kiln_parameter_set *function;
} kiln_bound_parameter;

/* Never changes, so that an instance shares what it leaves alone. */
typedef struct kiln_parameter_set {
    const kiln_material_graph *graph;
    const kiln_bound_parameter *parameters[];
} kiln_parameter_set;

typedef struct kiln_binder {
    kiln_material_files *files;
    kiln_table functions; /* Path -> kiln_material_graph, or null if it is faulty. */
} kiln_binder;

/* Lays `set` over what is inherited, or over the defaults. Both may be null. Null after an error. */
const kiln_parameter_set *kiln_bind(kiln_binder *binder, const kiln_material_graph *graph,
                                    const kiln_parameter_set *inherited, const kiln_node *set);
void kiln_binder_free(kiln_binder *binder);

/* The binding has a parameter of that name. */
const kiln_bound_parameter *kiln_parameter_set_find(const kiln_parameter_set *binding, const char *name);
typedef void (*kiln_parameter_visitor)(void *user, const kiln_bound_parameter *parameter);
void kiln_parameter_set_each(const kiln_parameter_set *binding, kiln_parameter_visitor visit, void *user);

#endif
