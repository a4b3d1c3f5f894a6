#include "cmd/cli/command.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "cmd/cli/diagnostics.h"
#include "core/select/name_list.h"
#include "io/write/output.h"

namespace timehist {
namespace {

// Takes the command's name out of the arguments. As in perf, the options that name the input may come before it.
const CommandInfo& take_command(std::vector<std::string>& arguments) {
  auto word = arguments.begin();
  while (word != arguments.end()) {
    const bool takes_value = *word == "-i" || *word == "--input";
    const bool is_flag =
        *word == "-f" || *word == "--force" || *word == "-v" || *word == "--verbose" || *word == "--no-pager";
    if (!is_flag && !word->starts_with("-i") && !word->starts_with("--input")) break;
    word += takes_value && word + 1 != arguments.end() ? 2 : 1;
  }
  if (word == arguments.end() || word->starts_with('-')) return rows_command;
  std::vector<std::string_view> names;
  for (const CommandInfo* info : all_commands().subspan(1)) {
    names.push_back(info->name);
    if (*word != info->name && (*word != "lat" || info->name != "latency")) continue;
    arguments.erase(word);
    return *info;
  }
  if (std::error_code ignored; std::filesystem::exists(*word, ignored)) return rows_command;  // It says to use -i.
  if (*word == "map")
    throw UsageError(
        "'timehist timeline' takes the place of perf's map; 'timehist -V -n' gives a line for each switch");
  const std::vector<std::string> near = near_names(*word, names);
  throw UsageError(fmt::format("unknown command '{}'; {}", *word,
                               near.empty() ? fmt::format("the commands are {}", fmt::join(names, ", "))
                                            : "did you mean '" + near.front() + "'?"));
}

std::string help_text(const CommandInfo& info, const Options& options) {
  const std::string name = info.name.empty() ? "timehist" : fmt::format("timehist {}", info.name);
  std::string text = fmt::format("{}: {}\n\nUsage: {} [OPTIONS]{}{}\n", name, info.summary, name,
                                 info.operands.empty() ? "" : " ", info.operands);
  if (info.name.empty()) {
    text += "       timehist COMMAND [OPTIONS]\n\nCommands:\n";
    for (const CommandInfo* other : all_commands().subspan(1))
      text += fmt::format("  {:<12}{}\n", other->name, other->summary);
  }
  return fmt::format("{}{}\nExamples:\n{}\n'man timehist{}{}' has the details.\n", text, options.help(), info.examples,
                     info.name.empty() ? "" : "-", info.name);
}

// A file that we open must not get the number of a closed stream. Reads and writes of the stand-in fail all the same.
void reserve_standard_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_PATH | O_CLOEXEC);
  }
}

int dispatch(std::vector<std::string>& arguments) {
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const CommandInfo& info = take_command(arguments);
  Invocation invocation(info);
  invocation.options.parse(arguments);
  set_verbose(invocation.verbose);
  if (!invocation.help && !invocation.version) return invocation.command->run();
  Output out("", false);
  out.write(invocation.help ? help_text(info, invocation.options) : "timehist " TIMEHIST_VERSION "\n");
  out.flush();
  return Success;
}

}  // namespace

std::span<const CommandInfo* const> all_commands() {
  static constexpr std::array commands{&rows_command,   &latency_command,  &states_command, &why_command,
                                       &diff_command,   &timeline_command, &span_command,   &info_command,
                                       &record_command, &top_command};
  return commands;
}

Invocation::Invocation(const CommandInfo& info) : command(info.make()) {
  command->add_options(options);
  options.group("General");
  options.flag("verbose,v", "say on stderr what is being done", verbose);
  options.flag("help,h", "show this help", help);
  options.flag("version", "show the version", version);
}

int run_command_line(std::vector<std::string> arguments) {
  reserve_standard_streams();
  // With these ignored, a write fails with a reason instead of ending the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Fresh pages cost more than filling them does, so a pass should get the memory that the one before it freed.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_TOP_PAD, 1 << 20);
  try {
    return dispatch(arguments);
  } catch (const OutputClosed&) {
    return Success;
  } catch (const UsageError& error) {
    say(error.what());
    return BadUsage;
  } catch (const std::bad_alloc&) {
    say("out of memory; give the process more, or read a shorter recording");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return Failure;
}

}  // namespace timehist
