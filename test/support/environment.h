// The surroundings of a program that a test starts.
#pragma once

#include <map>
#include <string>

namespace timehist::test {

// For the child. Takes out the settings for pagers, colour and size, puts the build folder first in PATH, and then
// sets the variables of `added`.
void set_up_environment(const std::map<std::string, std::string>& added);

}  // namespace timehist::test
