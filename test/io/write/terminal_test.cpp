// A terminal gets a pager, colour and progress. A pipe gets none of them.
#include "test/support/catch.h"
#include "test/support/kernel/simulator.h"
#include "test/support/recording.h"

namespace timehist::test {
namespace {

using Environment = std::map<std::string, std::string>;

std::string sample_shown(bool terminal, const Arguments& flags, const Environment& environment = {}) {
  const Outcome outcome = run_timehist(Arguments{"-i", sample_recording()} + flags,
                                       {.environment = environment, .out_is_terminal = terminal});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, is_empty());
  return outcome.out;
}

// The input pauses for over a second, halfway through.
Outcome run_on_slow_input(bool terminal) {
  const MadeRecording made(simulate().trace, {.form = PerfForm::Pipe});
  return run_shell(R"({ head -c 200000 "$trace"; sleep 2; tail -c +200001 "$trace"; } | timehist -s --no-pager)",
                   {.environment = {{"trace", made.path()}}, .out_is_terminal = terminal, .err_is_terminal = terminal});
}

}  // namespace

TEST_CASE("a terminal gets the pager, and a pipe does not") {
  const Environment counting{{"PAGER", "wc -l"}, {"NO_COLOR", "1"}};
  const std::string plain = sample_shown(false, {}, counting);
  REQUIRE(lines_of(plain).size() > 100);
  CHECK(sample_shown(true, {}, counting) == std::to_string(lines_of(plain).size()) + "\n");
  const std::string unpaged = sample_shown(true, {"--no-pager"}, counting);
  CHECK(lines_of(unpaged).size() == lines_of(plain).size());
  CHECK(sample_shown(true, {}, {{"PAGER", ""}, {"NO_COLOR", "1"}}) == unpaged);
}

TEST_CASE("the pager is chosen as git does it, and does not wrap rows") {
  CHECK(sample_shown(true, {}, {{"PAGER", "echo general"}, {"TIMEHIST_PAGER", "echo ours"}}) == "ours\n");
  CHECK(sample_shown(true, {}, {{"PAGER", "printenv LESS"}}) == "FRSX\n");
  CHECK(sample_shown(true, {}, {{"PAGER", "printenv LESS"}, {"LESS", "S"}}) == "S\n");
}

TEST_CASE("a message that goes through the pager is broken to fit, since the pager would cut it") {
  const Outcome outcome = run_timehist({"-s", "-i", sample_recording(), "-c", "a-name-that-no-thread-has"},
                                       {.environment = {{"PAGER", "tail -n 2"}},
                                        .out_is_terminal = true,
                                        .err_is_terminal = true,
                                        .terminal_columns = 50});
  CHECK_THAT(outcome.out, has("a-name-that-no-thread-has"));
  for (const std::string& line : lines_of(outcome.out)) CHECK(line.size() <= 50);
}

TEST_CASE("timehist waits for its pager") {
  const Outcome outcome =
      run_shell("timehist -s -i \"$trace\"; echo prompt",
                {.environment = {{"trace", sample_recording()}, {"PAGER", "cat >/dev/null; sleep 0.2; echo pager"}},
                 .out_is_terminal = true});
  CHECK(outcome.out == "pager\nprompt\n");
}

TEST_CASE("a pager that is not installed loses no output") {
  const Outcome outcome =
      run_timehist({"-i", sample_recording()},
                   {.environment = {{"PAGER", "no-such-pager"}, {"NO_COLOR", "1"}}, .out_is_terminal = true});
  CHECK(outcome.out == sample_shown(true, {"--no-pager"}, {{"NO_COLOR", "1"}}));
}

TEST_CASE("colour is for terminals, unless a flag or NO_COLOR says otherwise") {
  const auto is_coloured = [](bool terminal, const Arguments& flags, const Environment& environment = {}) {
    return sample_shown(terminal, flags + Arguments{"--no-pager"}, environment).find('\x1b') != std::string::npos;
  };
  CHECK(is_coloured(true, {}));
  CHECK(is_coloured(true, {}, {{"NO_COLOR", ""}}));
  CHECK(!is_coloured(false, {}));
  CHECK(!is_coloured(true, {}, {{"NO_COLOR", "1"}}));
  CHECK(!is_coloured(true, {}, {{"TERM", "dumb"}}));
  CHECK(!is_coloured(true, {"--color=never"}));
  CHECK(is_coloured(false, {"--color"}));
  CHECK(is_coloured(false, {"--color=always"}, {{"NO_COLOR", "1"}}));
  CHECK(!is_coloured(true, {"--color=always", "--format", "csv"}));
  CHECK(!is_coloured(true, {"--color=always", "--format", "json"}));
}

TEST_CASE("colour changes nothing but the colour") {
  const Outcome stripped =
      run_shell(R"(timehist -i "$trace" -SVwMn --state --color=always | sed 's/\x1b\[[0-9;]*m//g')",
                {.environment = {{"trace", sample_recording()}}});
  CHECK(stripped.out == sample_shown(false, {"-SVwMn", "--state"}));
}

TEST_CASE("CSV sends no control character to a terminal, and keeps it in a pipe") {
  const MadeRecording made(Schedule().at(0).switch_to({7, "a\x1b[2Jb"}).at(1_ms).sleep());
  const Arguments csv = Arguments{GENERATE("-w", "states")} + Arguments{"--format", "csv", "--no-pager"};
  CHECK_THAT(run_timehist(csv + Arguments{"-i", made.path()}, {.out_is_terminal = true}).out,
             has("a\\x1b[2Jb") && !has("\x1b"));
  CHECK_THAT(run_timehist(csv + Arguments{"-i", made.path()}).out, has("a\x1b[2Jb"));
}

TEST_CASE("a reader that closes the pipe ends the run quietly") {
  const MadeRecording made(simulate({.events = 100'000}).trace);
  const std::string format = GENERATE("text", "csv", "json");
  const Outcome outcome = run_shell("timehist -i '" + made.path() + "' --format " + format + " | head -n 1");
  CHECK(outcome.status == 0);
  CHECK(lines_of(outcome.out).size() == 1);
  CHECK_THAT(outcome.err, is_empty());
}

TEST_CASE("a long run shows progress on a terminal, and takes it away") {
  const Outcome outcome = run_on_slow_input(true);
  CHECK_THAT(outcome.out, has("Runtime summary"));
  CHECK_THAT(outcome.err, has("\rReading"));
  CHECK(outcome.err.ends_with("\r\x1b[K"));
}

TEST_CASE("a long run shows no progress in a pipe") {
  const Outcome outcome = run_on_slow_input(false);
  CHECK_THAT(outcome.out, has("Runtime summary"));
  CHECK_THAT(outcome.err, is_empty());
}

}  // namespace timehist::test
