// Stored traces whose cause is known.
#include <algorithm>

#include "test/core/why/answers.h"
#include "test/support/catch.h"

namespace timehist::test::why_test {
namespace {

Answer ask_about(const std::string& name, const Arguments& arguments = {}) {
  return ask_why(source_path("test/data/" + name), arguments);
}

}  // namespace

TEST_CASE("why does not let a batch job's many delays crowd out another story") {
  const Answer answer = ask_about("faults/crowded-out.txt.xz", {"--top", "20"});
  REQUIRE(answer.notable().size() == 2);
  const Json& audio = answer.stories.at(1);
  CHECK(answer.notable().at(1) == "higher-priority proven rthog");
  CHECK(names_in(audio.at("threads")) == Lines{"audio"});
  CHECK(audio.at("worst_ns") == 15_ms);
}

TEST_CASE("why adds up 5,000 short preemptions") {
  const Answer answer = ask_about("faults/adds-up.txt.xz", of_app);
  CHECK(answer.notable().at(0) == "higher-priority proven pulse");
  CHECK(answer.first().at("total_ns").get<Ns>() >= 150_ms);
  CHECK(answer.first().at("total_ns").get<Ns>() <= 152_ms);  // With the one other delay, if that shares a stall.
}

TEST_CASE("why follows a wake-up through a starved ksoftirqd") {
  const Answer answer = ask_about("faults/starved-ksoftirqd.txt", of_app);
  CHECK(answer.notable() == Lines{"slow-waker/higher-priority likely rthog"});
  CHECK(answer.first().at("worst_ns").get<Ns>() / 1_ms == 81);
}

TEST_CASE("why sees an inversion where the holder was boosted too late") {
  CHECK(ask_about("faults/late-boost.txt", of_app).notable() ==
        Lines{"priority-inversion/higher-priority proven middle"});
}

TEST_CASE("a waker that a trace cannot confirm is no sign of lost events, and a lesser unknown is no root") {
  const auto first_story = [](Ns in_the_dark) {
    Storyboard s(2, Storyboard::Evidence::Plain);
    s.on(1).switch_to(rival).on(0).start(app).hand_to(backend).after(30_ms).sleep();
    s.after(30_ms).rouse(backend).sleep().after(in_the_dark).on(1).wake(backend).on(0).after(1_us).switch_to(backend);
    s.hand_to(app).frames().on(1).sleep();
    const TempDir dir;
    return ask_why(write_as(dir / "text", s.trace(), "text-script"), of_app).first();
  };
  const Json dark = first_story(100_ms);
  CHECK(dark.at("root") == "unknown");
  CHECK_THAT(cause_of(dark), has("does not tell which") && !has("missing"));
  CHECK(first_story(40_ms).at("root") != "unknown");
}

TEST_CASE("why asks for no more CPUs while others are idle") {
  const Answer answer = ask_about("faults/others-idle.txt");
  CHECK(answer.first().at("verdict") == "affinity");
  CHECK(answer.first().at("certainty") == "likely");
  CHECK_THAT(cause_of(answer.first()), !has("more CPUs"));
}

TEST_CASE("why does not mark a delay for a gap that begins after it") {
  CHECK(ask_about("faults/later-gap.txt", {"-c", "app"}).incidents.at(0).at("lost_events") == false);
  CHECK(ask_about("faults/later-gap.txt", of_app).incidents.at(0).at("lost_events") == false);
}

TEST_CASE("why reads idle states and osnoise's interrupts from text") {
  const Json stories = ask_about("faults/idle-exit.txt").stories;
  const auto is_idle_exit = [](const Json& story) { return story.at("verdict") == "idle-exit"; };
  REQUIRE(std::count_if(stories.begin(), stories.end(), is_idle_exit) == 1);
  CHECK(std::find_if(stories.begin(), stories.end(), is_idle_exit)->at("worst_ns") == 1520_us);
  const Answer noise = ask_about("faults/osnoise.txt", {"-t", "800"});
  CHECK(noise.notable() == Lines{"irq-load proven"});
  CHECK(noise.first().at("subject") == "eth0-rx");
}

TEST_CASE("why leads with the known cause of a bundled recording") {
  const auto [name, thread, gist, count] = GENERATE(table<std::string, std::string, std::string, int>({
      {"sample.data", "audio-mix", "higher-priority proven sensor-poll", 4},
      {"inversion.data.zst", "control", "priority-inversion/higher-priority proven telemetry", 4},
      {"pipeline.data.zst", "net-send", "slow-waker/busy likely capture", 3},
  }));
  const Answer answer = ask_about(name, {"-c", thread, "--over", "10ms"});
  CHECK(answer.notable().at(0) == gist);
  CHECK(answer.first().at("count") == count);
}

}  // namespace timehist::test::why_test
