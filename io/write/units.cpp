#include "io/write/units.h"

#include <fmt/core.h>

namespace timehist {

std::string time_text(Nanos time) { return fmt::format("{}.{:06}", time / second, time % second / microsecond); }

std::string millisecond_text(Nanos duration) {
  return fmt::format("{}.{:03}", duration / millisecond, duration % millisecond / microsecond);
}

std::string duration_text(Nanos duration) {
  if (duration < microsecond) return fmt::format("{} ns", duration);
  double value = static_cast<double>(duration) / microsecond;
  const char* unit = "us";
  for (const char* larger : {"ms", "s"}) {
    if (value < 999.5) break;
    value /= 1000;
    unit = larger;
  }
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1 || !plural.empty()) return fmt::format("{} {}", count, count == 1 ? noun : plural);
  return fmt::format("{} {}s", count, noun);
}

}  // namespace timehist
