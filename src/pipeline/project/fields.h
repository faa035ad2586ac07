/* Checking what a YAML node is. Each function reports a located error and returns false or null. */
#ifndef KILN_PROJECT_FIELDS_H
#define KILN_PROJECT_FIELDS_H

#include "pipeline/project/yaml.h"

typedef KILN_ARRAY(const kiln_node *) kiln_node_list;

bool kiln_node_fail(const kiln_node *node, const kiln_reporter *reporter, const char *id, const char *format, ...)
    KILN_PRINTF(4, 5);

/* `what` names the node in the message, as in "`axes`". An empty value passes for an empty list or map. */
bool kiln_node_expect(const kiln_node *node, kiln_node_kind kind, const char *what, const kiln_reporter *reporter);
/* A list of texts, or one text alone. Appends them. */
bool kiln_node_texts(const kiln_node *node, const char *what, const kiln_reporter *reporter, kiln_node_list *texts);
bool kiln_node_boolean(const kiln_node *node, const char *what, const kiln_reporter *reporter, bool *value);
/* Finds the node's text among `choices`, in any case. Null choices are passed over. */
bool kiln_node_choice(const kiln_node *node, const char *const *choices, size_t count, const char *what,
                      const kiln_reporter *reporter, uint32_t *index);
/* Reports a key that is none of `known`, with the nearest. */
bool kiln_node_unknown_key(const kiln_node *key, const char *const *known, size_t count, const char *place,
                           const kiln_reporter *reporter);

/* Its text for a preprocessor, to which `true` is just an undefined name: so `true` gives "1" and `false` "0". */
const char *kiln_node_value(const kiln_node *node);

#endif
