/* The values of a material's parameters. A function brings parameters of its own, named "function.parameter". */
#ifndef KILN_MATERIAL_BINDING_H
#define KILN_MATERIAL_BINDING_H

#include "pipeline/material/graph.h"

typedef struct kiln_bound_parameter {
    const char *name; /* In full. */
    const kiln_declaration *declaration;
    kiln_parameter_value value;
    const struct kiln_binding *function;
} kiln_bound_parameter;

/* Never changes, so that an instance shares what it leaves alone. */
typedef struct kiln_binding {
    const kiln_graph *graph;
    const kiln_bound_parameter *parameters[];
} kiln_binding;

typedef struct kiln_binder {
    kiln_material_files *files;
    kiln_table functions; /* Path -> kiln_graph, or null if it is faulty. */
} kiln_binder;

/* Lays `set` over what is inherited, or over the defaults. Both may be null. Null after an error. */
const kiln_binding *kiln_bind(kiln_binder *binder, const kiln_graph *graph, const kiln_binding *inherited,
                              const kiln_node *set);
void kiln_binder_free(kiln_binder *binder);

/* The binding has a parameter of that name. */
const kiln_bound_parameter *kiln_binding_find(const kiln_binding *binding, const char *name);
typedef void (*kiln_parameter_visitor)(void *user, const kiln_bound_parameter *parameter);
void kiln_binding_each(const kiln_binding *binding, kiln_parameter_visitor visit, void *user);

#endif
