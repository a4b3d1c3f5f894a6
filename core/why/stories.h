// Follows the examples of each group of stalls to their roots, and gathers those with one cause into stories.
#pragma once

#include "core/why/explain/explainer.h"
#include "core/why/stall_groups.h"

namespace timehist {

// In order, with their figures, threads and stalls.
std::vector<Story> gather_stories(std::vector<StallGroup> groups, const Explainer& explainer, const History& history,
                                  bool only_proven);

// Fills in the rest.
void describe(Story& story, Explainer& explainer, const Wakers& wakers, bool only_proven);

}  // namespace timehist
