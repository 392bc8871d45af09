/* The address space that the rows of modules.log describe. The log does not say when a module was
 * loaded or unloaded, so an address that two modules have had is ambiguous. */
#pragma once

#include "module_log.h"
#include "weft/model/location.h"

#define NO_LOAD SIZE_MAX

/* Addresses that belong to one load of a module, or to none. */
struct map_range {
    struct interval addresses;
    size_t first_row; /* of the load, or NO_LOAD */
    bool is_ambiguous;
};

/* Ranges that cover all addresses, in order. The owner frees `items`. */
struct module_map {
    struct map_range *items;
    size_t count, capacity;
};

struct module_map module_map_of(const struct module_log *log);
const struct map_range *module_map_find(const struct module_map *map, uint64_t address);
