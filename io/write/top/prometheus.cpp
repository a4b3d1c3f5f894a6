#include "io/write/top/prometheus.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "io/base/name_forms.h"
#include "io/write/top/top_words.h"

namespace timehist {
namespace {

using Series = std::vector<std::pair<std::string, const RunningTotals::Totals*>>;  // Each with its label.

// Terminal text is valid UTF-8 without line ends, and two names that differ in invalid bytes still differ in it.
std::string label_value(std::string_view raw) {
  std::string value;
  for (const char c : raw) value.append(c == '\\' ? 2 : 1, c);
  std::string escaped;
  for (const char c : terminal_text(value)) (escaped += c == '\\' || c == '"' ? "\\" : "") += c;
  return escaped;
}

std::string heading(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

std::string histograms(std::string_view name, std::string_view help, const Series& series,
                       RunningTotals::Counts RunningTotals::Totals::*member, Nanos least_bound) {
  std::string text = heading(name, "histogram", help);
  for (const auto& [label, totals] : series) {
    const RunningTotals::Counts& counts = totals->*member;
    for (std::size_t i = 0; i < counts.up_to.size(); ++i) {
      const Nanos bound = RunningTotals::bounds[i];
      if (bound >= least_bound)
        text += fmt::format("{}_bucket{{{},le=\"{}\"}} {}\n", name, label, static_cast<double>(bound) / second,
                            counts.up_to[i]);
    }
    text += fmt::format("{0}_bucket{{{1},le=\"+Inf\"}} {2}\n{0}_sum{{{1}}} {3:.9f}\n{0}_count{{{1}}} {2}\n", name,
                        label, counts.count, counts.seconds);
  }
  return text;
}

}  // namespace

std::string prometheus_text(const RunningTotals& totals) {
  const std::string_view key = grouping_name(totals.grouping());
  Series series;
  for (const auto& [name, group] : totals.groups())
    series.emplace_back(fmt::format("{}=\"{}\"", key, label_value(name)), &group);
  series.emplace_back("overflow=\"true\"", &totals.others());

  std::string text = histograms("timehist_delay_seconds", "Time from becoming runnable to running.", series,
                                &RunningTotals::Totals::delays, 0);
  text += histograms("timehist_stall_seconds",
                     "Time that a cycle of work lost, where that is 1 ms or more (200 us in real time).", series,
                     &RunningTotals::Totals::stalls, millisecond);
  text += heading("timehist_lost_seconds_total", "counter", "Time lost in stalls, by what held the thread up.");
  for (const auto& [label, group] : series) {
    for (std::size_t i = 0; i < verdict_count; ++i) {
      if (group->lost_seconds[i] == 0) continue;
      text += fmt::format("timehist_lost_seconds_total{{{},verdict=\"{}\"}} {:.9f}\n", label,
                          verdict_name(static_cast<Verdict>(i)), group->lost_seconds[i]);
    }
  }
  text +=
      heading("timehist_gaps_total", "counter", "Times that events were lost, so that a stall may have gone unseen.");
  return text + fmt::format("timehist_gaps_total {}\n", totals.gaps());
}

}  // namespace timehist
