// What a user should know before trusting a pass's figures, as lines that give the cost, the cause and the remedy.
#pragma once

#include <string>
#include <vector>

#include "cmd/pipeline.h"

namespace timehist {

// Empty for a clean trace.
std::vector<std::string> recording_caveats(const PassResult& result);

// Filters that matched nothing, with near names, and filters that this trace cannot serve.
std::vector<std::string> filter_caveats(const Filter& filter, const NameTable& names, const Outcome& outcome);

}  // namespace timehist
