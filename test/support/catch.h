// Catch2, version 2 or 3. Tests include this and no Catch2 header, and keep to what both versions have.
#pragma once

#define CATCH_CONFIG_ENABLE_ALL_STRINGMAKERS
#if TIMEHIST_CATCH_VERSION >= 3
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

// Ends the test with a note when something optional is missing.
#define SKIP_UNLESS(condition, reason) \
  if (!(condition)) {                  \
    WARN("skipped: " << (reason));     \
    return;                            \
  }

namespace timehist::test {

// CHECK_THAT(outcome.err, has("cut short") && !has("damaged"));
inline auto has(const std::string& part) {
#if TIMEHIST_CATCH_VERSION >= 3
  return Catch::Matchers::ContainsSubstring(part);
#else
  return Catch::Matchers::Contains(part);
#endif
}

// Unlike CHECK(text.empty()), a failure shows the text.
inline auto is_empty() { return Catch::Matchers::Equals(std::string()); }

}  // namespace timehist::test
