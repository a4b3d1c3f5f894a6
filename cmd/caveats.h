// What a user should know before trusting a pass's figures, as lines that give the cost, the cause and the remedy.
#pragma once

#include <string>
#include <vector>

#include "cmd/pipeline.h"

namespace timehist {

// Empty for a clean trace.
std::vector<std::string> recording_caveats(const PassResult& result);

// The names and ids in the filters that no task has, with near names.
std::vector<std::string> unmatched_items(const Criteria& criteria, const NameTable& names, const PassResult& result);

// Those, filters that matched nothing, and filters that this trace cannot serve.
std::vector<std::string> filter_caveats(const Filter& filter, const NameTable& names, const PassResult& result);

}  // namespace timehist
