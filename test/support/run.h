// Runs a program as a user would, and collects what it says. One that takes too long is killed, and the call throws.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "test/support/csv.h"

namespace timehist::test {

using Arguments = std::vector<std::string>;

struct RunOptions {
  std::optional<std::string> input;  // arrives through a pipe; without it, stdin is /dev/null
  // Added to the tests' own environment, from which the settings for pagers, colour and width are taken out.
  std::map<std::string, std::string> environment;
  std::string directory;
  bool out_is_terminal = false;
  bool err_is_terminal = false;
  int terminal_columns = 120;
  int timeout_seconds = 120;
};

struct Outcome {
  int status = 0;  // as a shell gives it: 128 + N for signal N, and 127 if there is no such program
  std::string out;
  std::string err;
};

// The build folder comes first in PATH, so `timehist` is the one just built.
Outcome run_program(const Arguments& command, const RunOptions& options = {});
Outcome run_timehist(const Arguments& arguments, const RunOptions& options = {});
// In bash, with pipefail.
Outcome run_shell(const std::string& script, const RunOptions& options = {});
bool have_program(const std::string& name);

// These throw, quoting stderr, unless timehist exits with 0. The second adds `--format csv`.
std::string timehist_output(const Arguments& arguments);
CsvRows timehist_csv(const Arguments& arguments);

Arguments operator+(Arguments first, const Arguments& second);
std::vector<std::string> lines_of(const std::string& text);

}  // namespace timehist::test
