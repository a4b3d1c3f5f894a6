// What every form of timeline says around its lanes.
#pragma once

#include <string>
#include <vector>

#include "cmd/run/session.h"
#include "core/views/timeline/survey.h"
#include "core/why/findings.h"

namespace timehist {

inline constexpr std::size_t default_thread_lanes = 10;

// The moment that --at names.
struct Focus {
  Nanos time = 0;
  TaskId delayed = TaskId::None;  // The selected thread with the worst delay at that moment.
};

// It takes a pass up to that moment. The session's time range must hold the moment, and unless it is kept it becomes
// the time around it. Throws Error if the moment is outside the trace or that range.
Focus focus_on(Moment moment, Session& session, bool keeps_range);

// What a timeline asks `why`.
Question timeline_question(const Filter& filter);

// The recording's name without its folder, which may be private.
std::string timeline_title(const Input& input);
std::string timeline_subtitle(const Survey& survey);

// What stderr will say, for a file that is read far from it. It too leaves the folder out.
std::vector<std::string> timeline_warnings(Session& session);

// Throws Error if --time or -C leaves nothing to draw.
void require_lanes(const Filter& filter, const Outcome& outcome, Interval window);
inline void require_lanes(const Filter& filter, const Outcome& outcome) {
  require_lanes(filter, outcome, outcome.window);
}

}  // namespace timehist
