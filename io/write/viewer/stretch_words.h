// The lines that tell what the cursor rests on.
#pragma once

#include "core/browse/navigator.h"
#include "io/screen/line.h"

namespace timehist {

// What happened; the figures of its row; who woke the thread or held it up; and where it slept.
tui::Lines stretch_lines(const Navigator& navigator);

}  // namespace timehist
