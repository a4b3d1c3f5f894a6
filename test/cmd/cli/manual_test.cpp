// Holds the man pages, the docs and shell completion against the program.
#include <filesystem>
#include <regex>
#include <set>

#include "cmd/cli/command.h"
#include "test/support/catch.h"
#include "test/support/files.h"
#include "test/support/run.h"

namespace timehist::test {
namespace {

namespace fs = std::filesystem;
using Flags = std::set<std::string>;

std::string man_page_of(const CommandInfo& info) {
  return read_file(
      source_path("man/timehist" + std::string(info.name.empty() ? "" : "-").append(info.name) + ".1.scd"));
}

Arguments name_of(const CommandInfo& info) {
  return info.name.empty() ? Arguments{} : Arguments{std::string(info.name)};
}

// The flags on the lines that match `heading`, which is where a text defines them.
Flags flags_in(const std::string& text, const std::regex& heading) {
  static const std::regex flag(R"((?:^|[ *])(--[a-z][-a-z]*|-[A-Za-z](?=[,*])))");
  Flags flags;
  for (const std::string& line : lines_of(text)) {
    std::smatch head;
    if (!std::regex_search(line, head, heading)) continue;
    for (std::sregex_iterator found(head[0].first, head[0].second, flag), end; found != end; ++found)
      flags.insert(found->str(1));
  }
  return flags;
}

Flags flags_of_page(const CommandInfo& info) { return flags_in(man_page_of(info), std::regex(R"(^\*-.*)")); }

struct Example {
  std::string command;
  std::optional<std::vector<std::string>> output;
};

// Lines that start with the program's name. After a `$`, the output follows.
std::vector<Example> examples_in(const std::string& text) {
  static const std::regex command(R"(^\s*(\$ )?(?:sudo )?(timehist(?: .*?)?)(?:  .*)?$)");
  std::vector<Example> examples;
  bool in_output = false;
  for (const std::string& line : lines_of(text)) {
    std::smatch match;
    if (std::regex_match(line, match, command) && (match[1].matched || !in_output)) {
      in_output = match[1].matched;
      examples.push_back({match[2], in_output ? std::optional(std::vector<std::string>()) : std::nullopt});
    } else if (line.starts_with("```")) {
      in_output = false;
    } else if (in_output) {
      examples.back().output->push_back(line);
    }
  }
  return examples;
}

std::string code_blocks_of(const std::string& markdown) {
  std::string code;
  bool inside = false;
  for (const std::string& line : lines_of(markdown)) {
    if (inside) code += line + "\n";
    if (line.starts_with("```")) inside = line == "```sh" || line == "```console";
  }
  return code;
}

// A line "..." stands for any lines.
bool same_lines(std::span<const std::string> expected, std::span<const std::string> actual) {
  if (expected.empty()) return actual.empty();
  if (expected.front() == "...")
    return same_lines(expected.subspan(1), actual) || (!actual.empty() && same_lines(expected, actual.subspan(1)));
  const auto trimmed = [](const std::string& line) { return line.substr(0, line.find_last_not_of(' ') + 1); };
  return !actual.empty() && trimmed(expected.front()) == trimmed(actual.front()) &&
         same_lines(expected.subspan(1), actual.subspan(1));
}

// Runs them among copies of the test data. `myapp` is the sample's own process.
void check_examples(const std::vector<Example>& examples) {
  const TempDir dir;
  fs::copy(source_path("test/data"), dir.path());
  for (const char* name :
       {"perf.data", "old.data", "new.data", "old-1.data", "old-2.data", "new-1.data", "new-2.data"}) {
    fs::copy(sample_recording(), dir / name);
  }
  for (const Example& example : examples) {
    std::string command = std::regex_replace(example.command, std::regex("-p myapp"), "-p scen");
    std::smatch input;
    const bool lacks_input =
        std::regex_search(command, input, std::regex(R"( -i (\S+))")) && !fs::exists(dir / input.str(1));
    // What needs rights, a terminal or another recording can still be held against the options.
    const bool is_live =
        command.starts_with("timehist record") || (command.starts_with("timehist top") && input.empty());
    if (lacks_input || is_live || command.find("--interactive") != std::string::npos)
      command = std::regex_replace(command, std::regex(R"(^timehist( [a-z]+)?)"), "$& --help");
    const Outcome outcome = run_shell(command, {.environment = {{"TZ", "UTC"}}, .directory = dir.path()});
    INFO(command << "\n" << outcome.out.substr(0, 3000) << outcome.err);
    CHECK((outcome.status == 0 || (outcome.status == 3 && command.find("--fail-if") != std::string::npos)));
    if (example.output && !lacks_input) CHECK(same_lines(*example.output, lines_of(outcome.out)));
  }
}

}  // namespace

TEST_CASE("the man pages define the flags in --help, and no others") {
  const Flags shared = flags_of_page(rows_command);
  for (const CommandInfo* info : all_commands()) {
    const Flags in_help =
        flags_in(timehist_output(name_of(*info) + Arguments{"--help"}), std::regex(R"(^  (-[A-Za-z],|   ) --\S+)"));
    const Flags in_page = flags_of_page(*info);
    REQUIRE(in_help.contains("-h"));
    for (const std::string& flag : in_help) {
      INFO(info->name << " " << flag);
      CHECK((in_page.contains(flag) || shared.contains(flag)));
    }
    for (const std::string& flag : in_page) {
      INFO(info->name << " " << flag);
      CHECK(in_help.contains(flag));
    }
  }
}

TEST_CASE("the examples in --help and in the man pages run") {
  for (const CommandInfo* info : all_commands()) {
    const std::string page = man_page_of(*info);
    for (const std::string& text : {std::string(info->examples), page.substr(page.find("# EXAMPLES"))}) {
      const std::vector<Example> examples = examples_in(text);
      CHECK(!examples.empty());
      check_examples(examples);
    }
  }
}

TEST_CASE("the examples in the README and the docs run, and print what they show") {
  std::string code = code_blocks_of(read_file(source_path("README.md")));
  for (const auto& page : fs::directory_iterator(source_path("docs"))) {
    if (page.path().extension() == ".md") code += code_blocks_of(read_file(page.path()));
  }
  const std::vector<Example> examples = examples_in(code);
  CHECK(std::count_if(examples.begin(), examples.end(),
                      [](const Example& example) { return example.output.has_value(); }) >= 5);
  check_examples(examples);
}

TEST_CASE("bash completes commands, options and values") {
  const auto offers = [](const std::string& words) {
    return run_shell("source " + build_path("completions/timehist") + "; COMP_WORDS=(timehist " + words +
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _timehist; echo ${COMPREPLY[*]}")
        .out;
  };
  CHECK(offers("la") == "latency\n");
  CHECK(offers("--sh") == "--show-prio\n");
  CHECK(offers("latency --hi") == "--histogram\n");
  CHECK(offers("latency --by p") == "process prio\n");
  CHECK(offers("why --format = j") == "json\n");
  CHECK_THAT(offers("record -- mapfil"), has("mapfile"));
}

TEST_CASE("fish completes options and values") {
  SKIP_UNLESS(have_program("fish"), "fish is not installed");
  const TempDir home;
  const Outcome outcome =
      run_program({"fish", "--no-config", "-c",
                   "source " + build_path("completions/timehist.fish") +
                       "; complete -C 'timehist why --sl'; complete -C 'timehist latency --kind w'; complete -C "
                       "'timehist -i a.data sta'; complete -C 'timehist record -- basena'"},
                  {.environment = {{"HOME", home.path()}}});
  CHECK_THAT(outcome.out, has("--sleep\t") && has("wakeup\t") && has("states\t") && has("basename"));
}

TEST_CASE("zsh completes options and values") {
  SKIP_UNLESS(have_program("zsh"), "zsh is not installed");
  // Completion works only in an interactive shell, so one is driven through a terminal.
  const Outcome outcome = run_program({"zsh", "-fc", R"sh(
    zmodload zsh/zpty
    zpty shell zsh -fi
    zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -uD; timehist() { print GOT \$@ END; }"
    zpty -w shell $'timehist rec\t--no-comp\t-- basenam\t'
    zpty -w shell $'timehist -i a.data lat\t--histo\t--kind wa\t'
    zpty -r shell text '*GOT -i*END*'
    print -r -- $text)sh",
                                       "zsh", build_path("completions")},
                                      {.timeout_seconds = 60});
  CHECK_THAT(outcome.out, has("GOT record --no-compress -- basename END") &&
                              has("GOT -i a.data latency --histogram --kind wakeup END"));
}

}  // namespace timehist::test
