// What `record` says: what it found, and what to type next.
// All but the story of a caught delay goes to stderr, because stdout is the command's.
#pragma once

#include "core/select/filter.h"
#include "io/record/flight/snapshot.h"

namespace timehist {

// With a command, a filter that matches nothing shows only in the recording.
void warn_of_unmatched(const std::string& path, const Criteria& criteria);

// Of the process `command`, by the kernel's id, and its descendants, or of any task if that is 0.
void report_first_story(const std::string& path, Tid command);

void report_shortfalls(const SavedWindow& saved);
void report_numbered_file(const SavedWindow& saved);
// Of a window that has one. Prints `why` for it.
void report_catch(const SavedWindow& saved);

}  // namespace timehist
