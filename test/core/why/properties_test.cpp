// What holds for every answer of `why`, on simulated schedules.
#include <algorithm>
#include <map>

#include "test/core/why/answers.h"
#include "test/support/catch.h"
#include "test/support/kernel/simulator.h"

namespace timehist::test::why_test {
namespace {

const Arguments every_thread{"-t", "1-9999999", "--top", "300"};

Ns sum_of_parts(const Json& item) {
  Ns sum = 0;
  for (const Json& part : item.at("parts")) {
    if (part.at("ns").get<Ns>() <= 0) FAIL("an empty part in " << item);
    sum += part.at("ns").get<Ns>();
  }
  return sum;
}

std::string json_from(const std::string& path, const Arguments& arguments) {
  return timehist_output(Arguments{"why", "-i", path, "--format", "json"} + arguments);
}

}  // namespace

TEST_CASE("the parts of every story and incident add up") {
  const Simulation made = simulate({.seed = GENERATE(1U, 2U, 3U), .irq_events = true});
  const Answer answer = ask_why(MadeRecording(made.trace).path(), every_thread);
  REQUIRE(answer.stories.size() > 3);
  for (const Json& story : answer.stories) {
    CAPTURE(story);
    const Ns worst = story.at("worst_ns");
    CHECK(sum_of_parts(story) == worst);
    CHECK(story.at("total_ns").get<Ns>() >= worst);
    CHECK(story.at("total_ns").get<Ns>() <= worst * story.at("count").get<Ns>());
    CHECK(!story.at("chain").empty());
    CHECK(cause_of(story).size() <= 400);
  }
  REQUIRE(answer.incidents.size() > 100);
  for (const Json& incident : answer.incidents) {
    CAPTURE(incident);
    CHECK(sum_of_parts(incident) == incident.at("duration_ns").get<Ns>());
    CHECK(incident.at("accounted_ns").get<Ns>() <= incident.at("duration_ns").get<Ns>());
  }
}

TEST_CASE("every delay that why lists is a true one") {
  const Simulation made = simulate({.seed = GENERATE(4U, 5U), .irq_events = true});
  std::map<std::pair<int, Ns>, Ns> lengths;
  for (const TrueDelay& delay : made.truth.delays)
    lengths[{delay.thread.tid, delay.in - delay.length()}] = delay.length();
  int listed = 0;
  for (const Json& incident : ask_why(MadeRecording(made.trace).path(), {"--top", "300"}).incidents) {
    if (incident.at("kind") != "delay" || incident.at("unfinished").get<bool>()) continue;
    CAPTURE(incident);
    CHECK(lengths[{incident.at("tid").get<int>(), incident.at("start_ns").get<Ns>()}] ==
          incident.at("duration_ns").get<Ns>());
    ++listed;
  }
  CHECK(listed > 100);
}

TEST_CASE("why gives one answer with any number of jobs, and from every form of perf.data") {
  const Simulation made =
      simulate({.seed = 9, .cpus = 8, .threads = 40, .events = 100'000, .irq_events = true, .call_chains = true});
  const TempDir dir;
  const std::string path = write_as(dir / "perf", made.trace, "perf-small-rounds");
  const Json expected = Json::parse(json_from(path, every_thread + Arguments{"-j", "1"}));
  REQUIRE(expected.at("stories").size() > 3);
  const auto changes = [&expected](const std::string& other, const std::string& jobs) {
    return Json::diff(expected, Json::parse(json_from(other, every_thread + Arguments{"-j", jobs}))).dump();
  };
  CHECK(changes(path, "4") == "[]");
  for (const char* format : {"perf-pipe-zstd", "perf-directory"})
    CHECK(changes(write_as(dir / format, made.trace, format), "3") == "[]");
}

TEST_CASE("why gives one answer however the same threads are selected") {
  const Simulation made = simulate({.seed = GENERATE(6U, 7U), .threads = 12, .short_lived = 0, .irq_events = true});
  const MadeRecording recording(made.trace);
  const std::vector<Thread>& threads = made.trace.setup.threads;
  const auto tids_where = [&threads](auto is_chosen) {
    std::string list;
    for (const Thread& thread : threads) {
      if (is_chosen(thread)) list += (list.empty() ? "" : ",") + std::to_string(thread.tid);
    }
    return list;
  };
  const auto member = std::find_if(threads.begin(), threads.end(), [](const Thread& it) { return it.tid != it.pid; });
  REQUIRE(member != threads.end());
  const std::string of_process = json_from(recording.path(), {"-p", std::to_string(member->pid)});
  CHECK_THAT(of_process, has("verdict"));
  CHECK(json_from(recording.path(), {"-t", tids_where([&](const Thread& it) { return it.pid == member->pid; })}) ==
        of_process);
  CHECK(json_from(recording.path(), {"-t", tids_where([&](const Thread& it) { return it.comm == member->comm; })}) ==
        json_from(recording.path(), {"-c", member->comm}));
}

}  // namespace timehist::test::why_test
