// Where code lies in memory, as the records and the feature that turn a call chain's addresses into symbols.
// Whatever cannot be read is left out, and its frames stay addresses.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/ids.h"

namespace timehist {

// MMAP2 records, by the address at which each begins.
using CodeMaps = std::map<std::uint64_t, std::string>;

CodeMaps code_maps_of(Tid pid);

// The MMAP record that gives the address of _text.
std::string kernel_map_record();

// The body of the build id feature, for the running kernel.
std::string kernel_build_id();

}  // namespace timehist
