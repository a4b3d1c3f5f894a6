// What the viewer says about the story that is open.
#pragma once

#include "core/browse/navigator.h"
#include "io/screen/line.h"
#include "io/write/why/words/sentences.h"

namespace timehist {

// Which story and repeat it is, and then its sentences, cut to the size. With none open, what there is to open.
tui::Lines story_summary(const Navigator& navigator, const Sentences& sentences, tui::Size size);

// All of its sentences and parts.
tui::Lines story_in_full(const Navigator& navigator, const Sentences& sentences, std::size_t width);

}  // namespace timehist
