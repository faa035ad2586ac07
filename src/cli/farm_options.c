#include "cli/farm_options.h"

const kiln_option kiln_farm_options[] = {{0}};

bool kiln_read_farm_options(const kiln_arguments *arguments, kiln_builder_desc *desc) {
    desc->farm = kiln_option_value(arguments, "--farm");
    return true;
}
