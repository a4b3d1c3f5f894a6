// The text of `why`: each story's sentences, and then its parts and a strip.
#pragma once

#include <functional>

#include "core/why/drawing.h"
#include "io/write/why/why_data.h"

namespace timehist {

struct StoryLook {
  // A moment as its heading gives it.
  std::function<std::string(Nanos)> moment_text;
  bool lesser_in_full = false;  // Stories that are not notable get their parts and a strip too.
  std::string_view how_to_see_more = "; --top shows more";
  std::size_t width = 0;  // 0 means the terminal's.
};

// `events` has those of each story's worst incident. `out` only styles it.
std::string stories_text(const Findings& findings, const History& history,
                         std::span<const std::vector<RelatedLine>> events, const Sentences& sentences,
                         const StoryLook& look, const Output& out);

}  // namespace timehist
