#include "test/support/environment.h"

#include <cstdlib>

#include "test/support/files.h"

namespace timehist::test {

void set_up_environment(const std::map<std::string, std::string>& added) {
  for (const char* name : {"PAGER", "TIMEHIST_PAGER", "LESS", "NO_COLOR", "COLUMNS", "LINES"}) unsetenv(name);
  const char* path = getenv("PATH");
  setenv("PATH", (build_path() + ":" + (path ? path : "/usr/bin:/bin")).c_str(), 1);
  setenv("TERM", "xterm", 1);
  // By default a sanitizer exits with 1, which would pass for a clean refusal.
  setenv("ASAN_OPTIONS", "exitcode=99", 0);
  setenv("UBSAN_OPTIONS", "exitcode=99", 0);
  for (const auto& [name, value] : added) setenv(name.c_str(), value.c_str(), 1);
}

}  // namespace timehist::test
