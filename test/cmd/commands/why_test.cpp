// The options of `why`, and its text, CSV and JSON.
#include "test/core/why/answers.h"
#include "test/support/catch.h"
#include "test/support/made_tracepoint.h"

namespace timehist::test::why_test {
namespace {

// From 120 ms a delay of 40 ms, from 280 ms a wait of 30 ms for the disk, and from 430 ms a run of 21 ms.
Storyboard three_stalls() {
  Storyboard s;
  s.start(app).preempted_by(hog, 40_ms).frames();
  s.in({"fsync", {"commit"}}).sleep(Leaves::Blocked).after(30_ms).rouse(app).frames();
  return s.work(20_ms, {"rehash"}).frames();
}

Lines fields_of(const CsvRow& row, const Lines& columns) {
  Lines fields;
  for (const std::string& column : columns) fields.push_back(row.at(column));
  return fields;
}

}  // namespace

TEST_CASE("why's CSV gives the incidents in the order of their stories, or else the stories") {
  const MadeRecording made(three_stalls().trace());
  const CsvRows incidents = made.csv({"why", "-t", "101"});
  CHECK(column_of(incidents, "kind") == Lines{"delay", "sleep", "busy"});
  CHECK(column_of(incidents, "verdict") == Lines{"higher-priority", "io", "busy"});
  CHECK(column_of(incidents, "start_ns") == Lines{"10120000000", "10280000000", "10430000000"});
  CHECK(column_of(incidents, "duration_ns") == Lines{"40000000", "30000000", "21000000"});
  CHECK(column_of(incidents, "accounted_ns") == Lines{"40000000", "30000000", "20000000"});
  CHECK(fields_of(incidents.at(0), {"tid", "comm", "cpu", "culprit_tid", "culprit_comm", "unfinished",
                                    "lost_events"}) == Lines{"101", "app", "0", "202", "hog", "false", "false"});
  CHECK(fields_of(incidents.at(1), {"culprit_tid", "culprit_comm"}) == Lines{"", ""});
  const CsvRows stories = made.csv({"why", "-t", "101", "--stories"});
  CHECK(column_of(stories, "verdict") == column_of(incidents, "verdict"));
  CHECK(fields_of(stories.at(0),
                  {"root", "certainty", "notable", "threads", "count", "total_ns", "worst_at_ns", "usual_ns"}) ==
        Lines{"higher-priority", "proven", "true", "101", "1", "40000000", "10120000000", "1000000"});
}

TEST_CASE("why's text leads with the cause that its JSON gives") {
  const Storyboard s = three_stalls();
  const Answer answer = ask_why(s);
  const std::string text = text_of_why(s);
  CAPTURE(text);
  CHECK(text.starts_with(cause_of(answer.first())));
  for (const Json& story : answer.stories) CHECK_THAT(text, has(cause_of(story)));
}

TEST_CASE("why's JSON splits a delay among tasks, interrupts and idle time") {
  Schedule s;
  s.at(0).wake(app, RaisedIn::HardIrq).at(1_ms).switch_to(hog).at(2_ms).softirq_entry(3).at(3_ms).irq_entry(9, "eth0");
  s.at(3500_us).irq_exit(9).at(5_ms).softirq_exit(3).at(20_ms).switch_to(app).at(21_ms).sleep();
  const Answer answer = ask_why(MadeRecording(s).path(), of_app);
  Lines parts;
  for (const Json& part : answer.incidents.at(0).at("parts"))
    parts.push_back(Json{part.at("kind"), part.at("tid"), part.at("irq"), part.at("ns")}.dump());
  CHECK(parts == Lines{R"(["held",202,null,16000000])", R"(["softirq",null,"NET_RX",2500000])",
                       R"(["idle",null,null,1000000])", R"(["irq",null,"eth0",500000])"});
}

TEST_CASE("why follows a queued thread's migrations, and not the CPU that sched_waking names") {
  Schedule s(3);
  s.at(0, 2).switch_to(app).at(1_ms).switch_to(helper).at(1_ms, 1).switch_to(backend).at(1_ms, 0).switch_to(rival);
  s.at(2_ms).wake(app).at(2010_us).migrate(app, 2, 0).at(6_ms, 1).migrate(app, 0, 1);
  s.at(12_ms).switch_to(app).at(13_ms).sleep();
  const Json parts = ask_why(MadeRecording(s).path(), {}).incidents.at(0).at("parts");
  CHECK(names_in(parts) == Lines{"backend", "rival"});
  CHECK(parts.at(0).at("ns") == 6_ms);
  CHECK(parts.at(1).at("ns") == 4_ms);
}

TEST_CASE("why --top limits both tables, and --over goes by lost time") {
  const Storyboard s = three_stalls();
  const Answer top = ask_why(s, of_app + Arguments{"--top", "2"});
  CHECK(top.notable() == Lines{"higher-priority proven hog", "io proven"});
  CHECK(top.incidents.size() == 2);
  CHECK_THAT(text_of_why(s, of_app + Arguments{"--top", "1"}), has("hog[202]") && has("--top") && !has("fsync"));
  CHECK(ask_why(s, of_app + Arguments{"--over", "19.5ms"}).stories.size() == 3);
  CHECK(ask_why(s, of_app + Arguments{"--over", "20.5ms"}).stories.size() == 2);
  CHECK_THAT(text_of_why(s, of_app + Arguments{"--over", "1s"}), has("Nothing"));
}

TEST_CASE("why --at explains the delay, sleep or busy stretch that holds the time") {
  const Storyboard s = three_stalls();
  const auto at = [&s](const std::string& time) { return ask_why(s, of_app + Arguments{"--at", time}); };
  CHECK(at("10.130").notable() == Lines{"higher-priority proven hog"});
  CHECK(at("+290ms").notable() == Lines{"io proven"});
  const Answer busy = at("10.440");
  REQUIRE(busy.notable() == Lines{"busy proven app"});
  CHECK(busy.first().at("function") == "rehash");
  CHECK(busy.first().at("worst_at_ns") == trace_start + 430_ms);
  CHECK_THAT(text_of_why(s, of_app + Arguments{"--at", "99.0"}), has("outside the trace"));
}

TEST_CASE("why --at calls no rest a stall") {
  Storyboard s;
  s.start(app).end_frame().after(500_ms).rouse(app).frames();
  const Answer answer = ask_why(s, of_app + Arguments{"--at", "10.3"});
  CHECK(answer.notable().empty());
  CHECK(answer.incidents.at(0).at("duration_ns") == 500_ms);
  CHECK_THAT(cause_of(answer.first()), has("resting") && !has("stalled"));
}

TEST_CASE("why --sleep lists each sleep, rests too") {
  const CsvRows sleeps = MadeRecording(three_stalls().trace()).csv({"why", "-t", "101", "--sleep"});
  CHECK(column_of(sleeps, "kind") == Lines(49, "sleep"));
  CHECK(rows_where(sleeps, "duration_ns", "9000000").size() == 48);
  CHECK(column_of(rows_where(sleeps, "duration_ns", "30000000"), "verdict") == Lines{"io"});
}

TEST_CASE("why refuses a budget of nothing") {
  CHECK(run_timehist({"why", "-i", sample_recording(), "--budget", "0ms"}).status == 2);
}

TEST_CASE("why marks a stall during which events were lost") {
  const auto lost_events = [](Ns lost_at) {
    Storyboard s(2, Storyboard::Evidence::Plain);
    s.start(app).after(40_ms).frames(4);
    s.on(1).until(lost_at - 1_ms).rouse(rival).until(lost_at).schedule().lost(9);
    s.after(1_ms).sleep().on(0).until(200_ms).frames();
    return MadeRecording(s.trace()).csv({"why", "-t", "101"}).at(0).at("lost_events");
  };
  CHECK(lost_events(140_ms) == "true");
  CHECK(lost_events(185_ms) == "false");
}

TEST_CASE("why blames no bystander in text that does not mark interrupts") {
  Storyboard s(1, Storyboard::Evidence::Plain);
  s.start(app).switch_to(rival, Leaves::Blocked).after(30_ms).rouse(app).end_frame(rival).after(50_ms).sleep();
  const TempDir dir;
  CHECK(ask_why(write_as(dir / "script.txt", s.trace(), "text-script"), of_app).notable() == Lines{"io likely"});
}

TEST_CASE("why lists the events that --events chooses") {
  Storyboard s;
  s.start(app).in({"fsync"});
  for (int id = 800; const char* name : {"block:block_rq_issue", "ext4:ext4_sync_file_enter"})
    s.schedule().event(made_tracepoint(name, ++id, {{"int tag"}}, "\"tag=%d\", REC->tag"), made_record().u32(7).str());
  s.after(10_us).sleep(Leaves::Blocked).after(30_ms).rouse(app).frames();
  CHECK(ask_why(s).incidents.at(0).at("events").size() == 2);
  const Json events = ask_why(s, of_app + Arguments{"--events", "block:*"}).incidents.at(0).at("events");
  REQUIRE(events.size() == 1);
  CHECK(events.at(0).at("event") == "block:block_rq_issue");
  CHECK(events.at(0).at("text") == "tag=7");
}

TEST_CASE("why -p of a parent that only waits suggests --children") {
  Storyboard s(1, Storyboard::Evidence::Plain);
  s.switch_to(app).schedule().fork(backend).wake_new(backend);
  s.after(10_us).switch_to(backend).requests(40).preempted_by(hog, 20_ms).requests(40);
  const MadeRecording made(s.trace());
  CHECK_THAT(made.run({"why", "-p", "101"}).err, has("--children"));
  const Outcome with_children = made.run({"why", "-p", "101", "--children"});
  CHECK_THAT(with_children.err, !has("--children"));
  CHECK_THAT(with_children.out, has("backend[203]") && has("hog[202]"));
  CHECK_THAT(made.run({"why", "-p", "203"}).err, !has("--children"));
}

TEST_CASE("why reads a pipe as it does a file") {
  const Outcome piped = run_timehist({"why", "-c", "audio-mix"}, {.input = read_file(sample_recording())});
  CHECK_THAT(piped.out, has("sensor-poll"));
  CHECK(piped.out == timehist_output({"why", "-c", "audio-mix", "-i", sample_recording()}));
}

TEST_CASE("a delay that may be older than the trace is told of, and does not pass a gate") {
  const auto starved = [](bool idles) {
    Schedule s(2);
    s.at(0, 1).switch_to(backend).wake(helper).switch_to(helper).at(1_ms, 0);
    if (idles) s.switch_to(rival);
    s.running(rival).at(700_ms).switch_to(app).at(701_ms).sleep();
    return s.at(702_ms).wake(app).at(703_ms).switch_to(app).sleep();
  };
  const MadeRecording made(starved(false));
  CHECK_THAT(made.run({"why", "-t", "101"}).err, has("app[101] first ran 700 ms into the trace"));
  CHECK_THAT(made.run({"why", "-t", "102"}).err, is_empty());
  const Arguments gate{"latency", "-t", "101", "--fail-if"};
  CHECK(made.run(gate + Arguments{"max>100ms"}).status == 1);
  CHECK(made.run(gate + Arguments{"max>100ms", "--allow-gaps"}).status == 0);
  CHECK(made.run(gate + Arguments{"max>1s"}).status == 0);
  CHECK(made.run(gate + Arguments{"max>1us"}).status == 3);
  const MadeRecording healthy(starved(true));
  CHECK(healthy.run(gate + Arguments{"max>100ms"}).status == 0);
  CHECK(run_timehist({"diff", made.path(), healthy.path(), "--fail-if", "max>100ms"}).status == 0);
  CHECK(run_timehist({"diff", healthy.path(), made.path(), "--fail-if", "max>100ms"}).status == 1);
}

}  // namespace timehist::test::why_test
