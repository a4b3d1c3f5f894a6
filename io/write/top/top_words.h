// Words that `top`'s screen, tables and metrics share. They are raw text.
#pragma once

#include <array>
#include <string>

#include "core/live/board.h"

namespace timehist {

// By LossKind.
inline constexpr std::array<std::string_view, loss_kind_count> loss_kind_names{"queued", "throttled", "lock", "io",
                                                                               "memory", "busy",      "other"};

std::string_view grouping_name(Grouping grouping);
// redis-server[145], or a cgroup's path.
std::string group_label(const Identity& group, Grouping grouping);
// "lock/io", with a question mark if it is only likely.
std::string verdict_words(const StallCause& found);
// The task, function, cgroup or lock to look at, or nothing.
std::string culprit_words(const StallCause& found);

}  // namespace timehist
