// What the terminfo database says about the terminal that TERM names.
#pragma once

#include <string>

namespace timehist::tui {

// Returns the bytes that undo all that a Screen does to it. Throws Error if it cannot show a Screen.
std::string look_up_terminal();

}  // namespace timehist::tui
