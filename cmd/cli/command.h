// A command, and the table of them all.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cmd/cli/options.h"

namespace timehist {

enum ExitCode { Success = 0, Failure = 1, BadUsage = 2, LimitExceeded = 3, NothingCaught = 4 };

class Command {
 public:
  virtual ~Command() = default;

  virtual void add_options(Options& options) = 0;
  // Returns the exit code. Throws UsageError or Error.
  virtual int run() = 0;
};

struct CommandInfo {
  std::string_view name;  // Empty for the main job.
  std::string_view summary;
  std::string_view operands;  // For the usage line.
  std::string_view examples;  // Lines, indented by two.
  std::unique_ptr<Command> (*make)();
};

template <typename T>
std::unique_ptr<Command> make_command() {
  return std::make_unique<T>();
}

// Each is defined in the file of its name.
extern const CommandInfo rows_command;
extern const CommandInfo latency_command;
extern const CommandInfo states_command;
extern const CommandInfo why_command;
extern const CommandInfo diff_command;
extern const CommandInfo timeline_command;
extern const CommandInfo span_command;
extern const CommandInfo info_command;
extern const CommandInfo record_command;
extern const CommandInfo top_command;

// The main job first.
std::span<const CommandInfo* const> all_commands();

// A command's own options, and those that every command has.
struct Invocation {
  explicit Invocation(const CommandInfo& info);

  std::unique_ptr<Command> command;
  Options options;
  bool verbose = false;
  bool help = false;
  bool version = false;
};

// Runs the command line, which lacks the program's name, and returns the exit code.
int run_command_line(std::vector<std::string> arguments);

}  // namespace timehist
