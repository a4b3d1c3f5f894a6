#include "io/read/text/recorded_cpus.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "io/read/text/event_line.h"
#include "io/read/text/sched_fields.h"

namespace timehist {
namespace {

constexpr std::uint64_t least_lines = 10'000;
constexpr std::uint64_t time_to_show_up = 10 * millisecond;

}  // namespace

std::vector<bool> only_recorded_cpus(LineReader& lines) {
  std::vector<bool> recorded;
  std::map<std::uint32_t, std::uint64_t> silent;  // When each was first given a thread.
  std::uint64_t latest = 0;
  try {
    for (std::string_view text; lines.next(text) == LineReader::Status::Line;) {
      if (lines.number() > least_lines && !recorded.empty() && silent.empty()) break;
      EventLine line;
      if (!parse_event_line(text, line) || line.cpu >= max_cpus) continue;
      latest = line.time;
      recorded.resize(std::max<std::size_t>(recorded.size(), line.cpu + 1));
      recorded[line.cpu] = true;
      silent.erase(line.cpu);
      SchedFields move;
      if (!line.event.ends_with("sched_migrate_task:") || !parse_sched_fields(EventKind::Migrate, line.body, move))
        continue;
      const CpuId to = checked_cpu(move.to_cpu);
      if (to != no_cpu && (to >= recorded.size() || !recorded[to])) silent.try_emplace(to, line.time);
    }
  } catch (const Error&) {  // It is reported when its turn comes.
  }
  const auto is_overdue = [latest](const auto& cpu) { return cpu.second + time_to_show_up < latest; };
  return std::any_of(silent.begin(), silent.end(), is_overdue) ? recorded : std::vector<bool>();
}

}  // namespace timehist
