// The Perfetto trace, as protoc decodes it without a schema. Keys are paths of field numbers from Perfetto's .proto
// files.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "test/cli/cast.h"
#include "test/support/catch.h"
#include "test/support/recording.h"
#include "test/support/simulator.h"

namespace timehist::test {
namespace {

using ProtoFields = std::map<std::string, std::string>;

// Each message at `depth` (1 for packets, 3 for ftrace events), with the fields inside it and those around it before
// it.
std::vector<ProtoFields> proto_messages(const std::string& recording, std::size_t depth, const Arguments& flags = {}) {
  const TempDir dir;
  timehist_output(Arguments{"timeline", "-i", recording, "-o", dir / "a.pftrace"} + flags);
  const Outcome decoded = run_program({"protoc", "--decode_raw"}, {.input = read_file(dir / "a.pftrace")});
  REQUIRE(decoded.status == 0);
  std::vector<ProtoFields> messages;
  std::vector<std::string> paths{""};
  ProtoFields fields;
  for (const std::string& indented : lines_of(decoded.out)) {
    const std::string line = indented.substr(indented.find_first_not_of(' '));
    if (line == "}") {
      if (paths.size() == depth + 1) messages.push_back(fields);
      if (paths.size() <= depth + 1)
        std::erase_if(fields, [&](auto& field) { return field.first.starts_with(paths.back()); });
      paths.pop_back();
    } else if (const std::size_t colon = line.find(": "); colon != std::string::npos) {
      fields[paths.back() + line.substr(0, colon)] = line.substr(colon + 2);
    } else {
      paths.push_back(paths.back() + line.substr(0, line.find(' ')) + ".");
    }
  }
  return messages;
}

// The given fields of each message that has the last of them, joined by spaces, in order.
Lines proto_lines(const std::vector<ProtoFields>& messages, const Lines& keys) {
  Lines lines;
  for (ProtoFields message : messages) {
    if (!message.contains(keys.back())) continue;
    std::string& line = lines.emplace_back();
    for (const std::string& key : keys)
      line += (line.empty() ? "" : " ") + (message.contains(key) ? message[key] : "-");
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

}  // namespace

TEST_CASE("Perfetto's switches and wake-ups equal the rows") {
  SKIP_UNLESS(have_program("protoc"), "protoc is not installed");
  const MadeRecording recording(simulate({.cpus = 5, .events = 8000}).trace);
  const std::map<std::string, int> states{{"R", 0},  {"S", 1},  {"D", 2},     {"T", 4},
                                          {"X", 16}, {"Z", 32}, {"I", 0x402}, {"R+", 0x800}};
  Lines switches;
  Lines wakeups;
  for (CsvRow row : recording.csv({"-w"})) {
    if (row["event"] == "switch") {
      switches.push_back(fmt::format("{0} {1} {2} {2} {3} {4} {5}", row["time_ns"], row["cpu"], row["tid"], row["prio"],
                                     row["tid"] == "0" ? 0 : states.at(row["state"]), row["next_tid"]));
    } else {
      wakeups.push_back(fmt::format("{} {} {} {}", row["time_ns"], row["cpu"], row["prio"], row["tid"]));
    }
  }
  std::sort(switches.begin(), switches.end());
  std::sort(wakeups.begin(), wakeups.end());
  REQUIRE(wakeups.size() > 1000);
  const std::vector<ProtoFields> events = proto_messages(recording.path(), 3);
  CHECK((proto_lines(events, {"1.1.2.1", "1.1.1", "1.1.2.2", "1.1.2.4.2", "1.1.2.4.3", "1.1.2.4.4", "1.1.2.4.6"}) ==
         switches));
  CHECK((proto_lines(events, {"1.1.2.1", "1.1.1", "1.1.2.20.3", "1.1.2.20.2"}) == wakeups));
}

TEST_CASE("Perfetto is told of names, interrupts, processes, losses and selected delays") {
  SKIP_UNLESS(have_program("protoc"), "protoc is not installed");
  const Thread worker{202, "worker", 201, 49};
  const Thread leader{201, "boss"};
  Schedule s;
  s.at(0).switch_to(leader).at(1_ms).wake(worker).at(2_ms).wake(cast::b, RaisedIn::HardIrq);
  s.at(3_ms).wake(cast::c, RaisedIn::SoftIrq).at(4_ms).switch_to(worker).at(5_ms).switch_to(cast::b);
  s.at(8_ms).lost(7).switch_to(cast::c).at(9_ms).sleep();
  const MadeRecording recording(s);

  const std::vector<ProtoFields> events = proto_messages(recording.path(), 3);
  CHECK(proto_lines(events, {"1.1.2.20.2", "1.1.2.2", "1.1.2.5"}) == Lines{"102 201 8", "103 201 16", "202 201 0"});
  CHECK(proto_lines(events, {"1.1.2.1", "1.1.2.4.1", "1.1.2.4.5", "1.1.2.4.7"}).at(1) ==
        "10004000000 \"boss\" \"worker\" 49");
  CHECK(proto_lines(events, {"1.1.2.1", "1.1.3"}) == Lines{"10008000000 1", "10009000000 1"});

  const std::vector<ProtoFields> packets = proto_messages(recording.path(), 1, {"-c", "worker"});
  const Lines threads = proto_lines(packets, {"1.2.1.1", "1.2.1.3", "1.2.2.1", "1.2.2.2", "1.2.2.3"});
  CHECK(std::count(threads.begin(), threads.end(), "201 \"boss\" 201 \"boss\" 201") == 1);
  CHECK(std::count(threads.begin(), threads.end(), "- - 202 \"worker\" 201") == 1);
  CHECK(proto_lines(packets, {"1.60.2"}) ==
        Lines{"\"Delays of worker[202]\"", "\"Lost events on CPU 0\"", "\"No data for CPU 0\""});
  CHECK(proto_lines(packets, {"1.8", "1.11.23", "1.11.9"}) ==
        Lines{"10001000000 \"waiting for a CPU\" 1", "10004000000 - 2", "10005000000 \"7 events lost\" 1",
              "10005000000 \"not known who ran\" 1", "10008000000 - 2", "10008000000 - 2"});

  // Text without flags cannot tell whether the running task or an interrupt did it.
  const TempDir dir;
  const std::vector<ProtoFields> unmarked = proto_messages(write_as(dir / "t", s.trace(), "text-script"), 3);
  CHECK(proto_lines(unmarked, {"1.1.2.5", "1.1.2.20.2"}) == Lines{"- 102", "- 103", "- 202"});

  // The slices that the window cuts are whole.
  CHECK(proto_lines(proto_messages(recording.path(), 3, {"--time", "+4200us,+4400us"}), {"1.1.2.1", "1.1.2.4.6"}) ==
        Lines{"10004000000 202", "10005000000 102"});
}

}  // namespace timehist::test
