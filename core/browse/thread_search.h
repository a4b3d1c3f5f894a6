// Finds threads by a part of their name, their tid or `name[tid]`, in either case, or by their pid.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/why/history/history.h"

namespace timehist {

// The closest matches come first, and equally close ones stay in their order.
std::vector<TaskId> find_threads(const History& history, std::span<const TaskId> threads, std::string_view text);

}  // namespace timehist
