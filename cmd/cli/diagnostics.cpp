#include "cmd/cli/diagnostics.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "io/base/name_forms.h"
#include "io/write/output.h"

namespace timehist {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("timehist", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%n: %v");
    return made;
  }();
  return instance;
}

void log_line(spdlog::level::level_enum level, std::string_view message) {
  if (!logger().should_log(level)) return;
  std::string line = terminal_text(message);
  if (const std::size_t width = paged_message_width(); width > 0) {
    const std::size_t indent = logger().name().size() + 2;
    line = wrapped(line, indent, width).erase(0, indent);
    line.pop_back();
  }
  logger().log(level, spdlog::string_view_t(line));
}

}  // namespace

void set_verbose(bool verbose) { logger().set_level(verbose ? spdlog::level::debug : spdlog::level::info); }

void say(std::string_view message) { log_line(spdlog::level::warn, message); }

void debug(std::string_view message) { log_line(spdlog::level::debug, message); }

}  // namespace timehist
