// Real recordings, judged by the two checkers in ../shared when that folder is there.
#include "test/support/catch.h"
#include "test/support/files.h"
#include "test/support/run.h"

namespace timehist::test {
namespace {

void run_shared_checker(const std::string& tool, const Arguments& arguments) {
  const auto checker = shared_path("tools/" + tool);
  SKIP_UNLESS(checker && have_program("python3"), "it needs ../shared and python3");
  const Outcome outcome =
      run_program(Arguments{"python3", *checker, build_path("timehist")} + arguments, {.timeout_seconds = 280});
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
}

}  // namespace

TEST_CASE("rows of real perf.data files equal those computed from perf's own decoding") {
  run_shared_checker("check-rows", {"perf-6.1*", "why-*", "--skip", "*pipe*", "--skip", "*zstd*", "--skip", "*threads*",
                                    "--skip", "*killed*", "--skip", "*overwrite*"});
}

TEST_CASE("text has the layout that perf prints for real recordings") {
  run_shared_checker("check-layout", {"rows", "all-columns", "visual-40cpu"});
}

}  // namespace timehist::test
