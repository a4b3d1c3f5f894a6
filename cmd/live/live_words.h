// What `record` and `top` both say.
#pragma once

#include <string>
#include <vector>

#include "core/select/filter.h"
#include "io/record/flight/snapshot.h"
#include "io/record/kernel/task_census.h"

namespace timehist {

// A line for each filter that matches nothing. A misspelt name would otherwise show only after hours of waiting.
std::vector<std::string> absent_tasks(const Criteria& criteria, const TaskCensus& census);
std::string saved_text(const SavedWindow& saved);
std::string loss_text(std::uint64_t events, std::string_view harm);

}  // namespace timehist
