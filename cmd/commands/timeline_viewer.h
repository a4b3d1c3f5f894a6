// `timeline --interactive`: one pass, and then the lanes on the whole screen until the user quits.
#pragma once

#include <optional>

#include "cmd/commands/timeline_frame.h"
#include "cmd/run/session.h"

namespace timehist {

// The session's time range chooses only the first view, and the whole trace is read.
// Returns the command that draws the last view.
std::string browse(Session& session, const InputOptions& input, const std::optional<Focus>& focus, bool color);

}  // namespace timehist
