#include "io/write/top/top_tables.h"

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/table_printer.h"
#include "io/write/top/top_words.h"

namespace timehist {
namespace {

Cell text_if_any(const std::string& text) { return text.empty() ? Cell() : Cell(text); }
Cell json_truth(bool value) { return Literal{value ? "true" : "false"}; }

void add_interval_columns(const IntervalReport& report, Table& table) {
  table.add("begin_ns", "", Unit::Time, [&report](std::size_t) { return report.tick.interval.begin; });
  table.add("end_ns", "", Unit::Time, [&report](std::size_t) { return report.tick.interval.end; });
  table.add("wall_time", "", Unit::Text, [&report](std::size_t) { return text_if_any(report.wall_time); });
  table.add("gaps", "", Unit::Count, [&report](std::size_t) { return static_cast<std::int64_t>(report.tick.gaps); });
}

void add_row_columns(const IntervalReport& report, Table& table) {
  const auto add = [&](const std::string& key, const std::string& title, Unit unit, auto cell) {
    table.add(key, title, unit, [&report, cell](std::size_t i) -> Cell { return cell(report.rows[i]); });
  };
  const auto add_of_cause = [&](const std::string& key, auto cell) {
    add(key, "", Unit::Text,
        [cell](const BoardRow& row) { return row.losses.leading() ? Cell(cell(*row.losses.leading())) : Cell(); });
  };
  using Row = const BoardRow&;
  add("", std::string(grouping_name(report.grouping)), Unit::Text,
      [&report](Row row) { return group_label(row.who, report.grouping); });
  add("tid", "", Unit::Count, [](Row row) { return if_known(row.who.tid); });
  add("pid", "", Unit::Count, [](Row row) { return if_known(row.who.pid); });
  add("comm", "", Unit::Text,
      [](Row row) { return text_if_any(row.who.tid != no_tid ? row.who.comm : row.who.process); });
  add("cgroup", "", Unit::Text, [](Row row) { return text_if_any(row.who.cgroup); });
  add("stalls", "", Unit::Count, [](Row row) { return row.losses.stalls.count(); });
  add("worst_ns", "worst", Unit::Duration,
      [](Row row) { return row.losses.worst.lost > 0 ? Cell(row.losses.worst.lost) : Cell(); });
  table.columns.back().footnote = [&report](std::size_t i) { return report.rows[i].losses.worst.open ? '+' : ' '; };
  add("worst_at_ns", "", Unit::Time,
      [](Row row) { return row.losses.worst.lost > 0 ? Cell(row.losses.worst.interval.begin) : Cell(); });
  add("ongoing", "", Unit::Text, [](Row row) { return json_truth(row.losses.worst.open); });
  add("lost_ns", "", Unit::Duration, [](Row row) { return row.losses.total(); });
  for (std::size_t kind = 0; kind < loss_kind_count; ++kind) {
    const std::string name(loss_kind_names[kind]);
    const auto lost = [kind](Row row) { return by_kind(row.losses.lost)[kind]; };
    add(name + "_ns", "", Unit::Duration, lost);
    add("", name, Unit::Duration, [lost](Row row) { return lost(row) > 0 ? Cell(lost(row)) : Cell(); });
  }
  add("delays", "", Unit::Count, [](Row row) { return row.losses.delays.count(); });
  add("p99_delay_ns", "p99-delay", Unit::Duration, [](Row row) { return if_known(row.p99_delay()); });
  add("notable", "", Unit::Text, [](Row row) { return json_truth(row.alarm() != nullptr); });
  using Found = const StallCause&;
  add_of_cause("verdict", [](Found it) { return std::string(verdict_name(it.verdict)); });
  add_of_cause("root", [](Found it) { return std::string(verdict_name(it.root)); });
  add_of_cause("certainty", [](Found it) { return std::string(it.proven ? "proven" : "likely"); });
  add_of_cause("culprit_tid", [](Found it) { return if_known(it.culprit_tid); });
  add_of_cause("culprit_comm", [](Found it) { return text_if_any(it.culprit); });
  add_of_cause("subject", [](Found it) { return text_if_any(it.subject); });
  add_of_cause("function", [](Found it) { return text_if_any(it.function); });
  add_of_cause("cause", [](Found it) { return text_if_any(it.cause); });
  add("", "cause", Unit::Text,
      [](Row row) { return row.alarm() ? verdict_words(*row.alarm()) + " " + culprit_words(*row.alarm()) : ""; });
}

}  // namespace

void print_interval(const IntervalReport& report, Format format, Output& out) {
  Table interval{"interval", 1, {}};
  Table rows{"rows", report.rows.size(), {}};
  add_interval_columns(report, format == Format::Csv ? rows : interval);
  add_row_columns(report, rows);
  if (format == Format::Json) {
    interval.add("more_rows", "", Unit::Count,
                 [&report](std::size_t) { return static_cast<std::int64_t>(report.more_rows); });
    print_json({&interval, &rows}, out);
  } else if (format == Format::Csv) {
    report.is_first ? print_table(rows, format, out) : print_more_csv(rows, out);
  } else {
    const IntervalLosses& tick = report.tick;
    out.print("{}{} to {}{}{}\n", report.is_first ? "" : "\n", time_text(tick.interval.begin),
              time_text(tick.interval.end), report.wall_time.empty() ? "" : ", " + report.wall_time,
              tick.gaps > 0 ? "; events were lost, so a stall may have gone unseen" : "");
    report.rows.empty() ? out.write("No selected thread ran.\n") : print_table(rows, format, out);
    if (report.more_rows > 0) out.print("... and {}\n", counted(report.more_rows, "more row"));
  }
  out.flush();
}

}  // namespace timehist
