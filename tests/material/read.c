/* material_read LIBRARY: prints every material as JSON, read as a game reads it. */
#include <kiln/library.h>
#include <kiln/material.h>

#include <jansson.h>
#include <string.h>

static json_t *describe(const kiln_material *m) {
    json_t *values = json_object(), *textures = json_object();
    for (const kiln_material_parameter *p = m->parameters; p < m->parameters + m->parameter_count; p++) {
        json_t *list = json_array();
        for (uint32_t i = 0; i < p->width; i++) {
            float number;
            memcpy(&number, (const char *)m->constants + p->offset + 4 * i, sizeof number);
            json_array_append_new(list, json_real(number));
        }
        json_object_set_new(values, p->name, list);
    }
    for (const kiln_material_texture *t = m->textures; t < m->textures + m->texture_count; t++)
        json_object_set_new(textures, t->name,
                            json_pack("{s:s, s:b, s:b, s:[i, i]}", "path", t->path, "srgb", t->srgb, "nearest",
                                      t->nearest, "wrap", t->wrap[0], t->wrap[1]));
    return json_pack("{s:i, s:b, s:b, s:b, s:b, s:o, s:o}", "blend", m->blend, "lit", m->lit, "two_sided", m->two_sided,
                     "moves_vertices", m->moves_vertices, "needs_tangents", m->needs_tangents, "values", values,
                     "textures", textures);
}

int main(int count, char **words) {
    kiln_library *library;
    kiln_reporter reporter = kiln_stderr_reporter();
    if (count != 2 || kiln_library_open(KILN_DESC(kiln_library_desc, .path = words[1], .reporter = reporter), &library))
        return 1;
    json_t *all = json_object();
    const kiln_library_entry *entry;
    for (uint32_t i = 0; (entry = kiln_library_get_entry(library, i)); i++) {
        const kiln_material *material;
        if (kiln_material_read(
                KILN_DESC(kiln_material_desc, .data = entry->data, .size = entry->data_size, .reporter = reporter),
                &material))
            return 1;
        json_object_set_new(all, entry->name, describe(material));
        kiln_material_release(material);
    }
    json_dumpf(all, stdout, JSON_REAL_PRECISION(6));
    json_decref(all);
    kiln_library_close(library);
    return 0;
}
