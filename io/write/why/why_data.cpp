#include "io/write/why/why_data.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/base/name_forms.h"
#include "io/write/table_printer.h"

namespace timehist {
namespace {

using Nested = nlohmann::ordered_json;

// All but ASCII is escaped, so that no name can send a terminal a control character.
Cell nested(const Nested& json) { return json.is_null() ? Cell() : Cell(Literal{json.dump(-1, ' ', true)}); }
Cell truth(bool value) { return Literal{value ? "true" : "false"}; }
Cell text_or_null(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

Nested task_json(const TaskRef& task, const NameTable& names) {
  if (!task.exists()) return nullptr;
  return {{"tid", task.tid}, {"comm", valid_utf8(names[task.name])}};
}

Nested tasks_json(const std::vector<TaskRef>& tasks, const NameTable& names) {
  Nested list = Nested::array();
  for (const TaskRef& task : tasks) list.push_back(task_json(task, names));
  return list;
}

std::string tids_text(const std::vector<TaskRef>& tasks) {
  std::string text;
  for (const TaskRef& task : tasks) text += fmt::format("{}{}", text.empty() ? "" : " ", task.tid);
  return text;
}

Nested frames_json(const Place* place) {
  Nested frames;
  for (const std::string& frame : place ? place->chain.frames() : std::vector<std::string>())
    frames.push_back(valid_utf8(frame));
  return frames;
}

const char* kind_name(Incident::Kind kind) {
  switch (kind) {
    case Incident::Kind::Delay: return "delay";
    case Incident::Kind::Sleep: return "sleep";
    case Incident::Kind::Busy: return "busy";
    default: return "unknown";
  }
}

const char* kind_name(const Part& part) {
  switch (part.kind) {
    case PartKind::Running: return "running";
    case PartKind::Queued: return "queued";
    case PartKind::Asleep:
    case PartKind::TimerLate: return part.blocked ? "blocked" : "asleep";
    case PartKind::Held: return "held";
    case PartKind::Idle: return "idle";
    case PartKind::Irq: return "irq";
    case PartKind::SoftIrq: return "softirq";
    default: return "unknown";
  }
}

// The tree's leaves, which add up to the whole. Each says through which wakers it was reached.
Nested parts_json(const Part& whole, const NameTable& names) {
  std::vector<Nested> leaves;
  std::vector<const Part*> walk;
  for_each_leaf(whole, walk, [&](const std::vector<const Part*>& path) {
    const Part& leaf = *path.back();
    const bool has_task = leaf.task.exists() && leaf.kind != PartKind::Unknown;
    Nested part{{"ns", leaf.time},
                {"kind", kind_name(leaf)},
                {"tid", has_task ? Nested(leaf.task.tid) : Nested()},
                {"comm", has_task ? Nested(valid_utf8(names[leaf.task.name])) : Nested()},
                {"prio", leaf.prio != no_prio ? Nested(leaf.prio) : Nested()},
                {"irq", leaf.irq != NameId::None ? Nested(valid_utf8(names[leaf.irq])) : Nested()},
                {"call_chain", frames_json(leaf.place)},
                {"via", Nested::array()}};
    for (const Part* link : path) {
      if (link->waker.exists()) part["via"].push_back(task_json(link->waker, names));
    }
    leaves.push_back(std::move(part));
  });
  std::ranges::stable_sort(leaves, std::greater(), [](const Nested& part) { return part["ns"].get<Nanos>(); });
  return leaves;
}

Nested events_json(const std::vector<RelatedLine>& events) {
  Nested list = Nested::array();
  for (const RelatedLine& event : events)
    list.push_back({{"time_ns", event.time},
                    {"cpu", event.cpu},
                    {"event", valid_utf8(event.name)},
                    {"text", valid_utf8(event.text)}});
  return list;
}

// Adds columns that are computed from one row's item.
template <typename Item>
struct ColumnsOf {
  Table& table;
  const std::vector<Item>& items;

  template <typename CellOf>
  void add(const char* key, CellOf cell) const {
    table.add(key, "", Unit::Text, [&all = items, cell](std::size_t row) { return Cell(cell(all[row])); });
  }

  void add_culprit(const NameTable& names, Format format) const {
    if (format == Format::Json)
      return add("culprit", [&names](const Item& it) { return nested(task_json(it.cause.culprit, names)); });
    add("culprit_tid", [](const Item& it) { return if_known(it.cause.culprit.tid); });
    add("culprit_comm", [&names](const Item& it) {
      return it.cause.culprit.exists() ? Cell(std::string(names[it.cause.culprit.name])) : Cell();
    });
  }

  void add_call_chain(Format format) const {
    add("call_chain", [format](const Item& it) {
      const Place* place = it.cause.own().place;
      if (!place && !it.cause.has_chain() && it.cause.leaf().kind == PartKind::Running && !it.cause.hot_spots.empty())
        place = it.cause.hot_spots.front().place;
      return format == Format::Json ? nested(frames_json(place)) : Cell(place ? place->chain.text() : "");
    });
  }
};

Table stories_table(const std::vector<Story>& stories, const Sentences& sentences, const NameTable& names,
                    Format format) {
  Table table{"stories", stories.size()};
  const ColumnsOf<Story> columns{table, stories};
  using It = const Story&;
  const auto tasks = [&names, format](const std::vector<TaskRef>& list) {
    return format == Format::Json ? nested(tasks_json(list, names)) : Cell(tids_text(list));
  };
  columns.add("verdict", [](It it) { return std::string(verdict_name(it.cause.verdict)); });
  columns.add("root", [](It it) { return std::string(verdict_name(it.cause.root)); });
  columns.add("certainty", [](It it) { return std::string(it.cause.proven ? "proven" : "likely"); });
  columns.add("notable", [](It it) { return truth(it.notable); });
  columns.add("threads", [tasks](It it) { return tasks(it.threads); });
  columns.add("count", [](It it) { return it.count; });
  columns.add("total_ns", [](It it) { return it.total; });
  columns.add("worst_ns", [](It it) { return it.worst().lost(); });
  columns.add("worst_at_ns", [](It it) { return it.worst().interval.begin; });
  columns.add("usual_ns", [](It it) { return if_known(it.rhythm.length); });
  columns.add_culprit(names, format);
  columns.add("chain", [tasks](It it) { return tasks(it.cause.chain); });
  columns.add("subject", [](It it) { return text_or_null(it.cause.subject); });
  columns.add("function", [](It it) { return text_or_null(it.cause.function); });
  columns.add("slice", [&names](It it) { return text_or_null(std::string(names[it.worst().slice])); });
  columns.add("inner_slice", [](It it) { return text_or_null(std::string(it.inner_slice)); });
  columns.add("culprit_slice", [](It it) { return text_or_null(std::string(it.culprit_slice)); });
  columns.add_call_chain(format);
  if (format == Format::Json) columns.add("parts", [&names](It it) { return nested(parts_json(it.parts, names)); });
  columns.add("cause", [&sentences](It it) { return sentences.joined(it); });
  return table;
}

Table incidents_table(const std::vector<Incident>& incidents, std::span<const std::vector<RelatedLine>> events,
                      const Sentences& sentences, const NameTable& names, Format format) {
  Table table{"incidents", incidents.size()};
  const ColumnsOf<Incident> columns{table, incidents};
  using It = const Incident&;
  add_task_columns(table, names, [&incidents](std::size_t row) { return incidents[row].task; });
  columns.add("kind", [](It it) { return std::string(kind_name(it.kind)); });
  columns.add("start_ns", [](It it) { return it.interval.begin; });
  columns.add("duration_ns", [](It it) { return it.interval.length(); });
  columns.add("accounted_ns", [](It it) { return it.lost; });
  columns.add("cpu", [](It it) { return if_known(it.cpu == no_cpu ? -1 : it.cpu); });
  columns.add("verdict", [](It it) { return std::string(verdict_name(it.cause.verdict)); });
  columns.add_culprit(names, format);
  if (format == Format::Json) {
    columns.add("parts", [&names](It it) { return nested(parts_json(it.whole, names)); });
    table.add("events", "", Unit::Text,
              [events](std::size_t row) { return row < events.size() ? nested(events_json(events[row])) : Cell(); });
  }
  columns.add_call_chain(format);
  columns.add("unfinished", [](It it) { return truth(it.unfinished); });
  columns.add("lost_events", [](It it) { return truth(it.lost_events); });
  columns.add("cause", [&sentences](It it) { return sentences.of(it.cause); });
  return table;
}

}  // namespace

void print_findings(const Findings& findings, std::span<const std::vector<RelatedLine>> events,
                    const Sentences& sentences, const NameTable& names, Format format, bool csv_of_stories,
                    Output& out) {
  const Table stories = stories_table(findings.stories, sentences, names, format);
  const Table incidents = incidents_table(findings.incidents, events, sentences, names, format);
  if (format == Format::Json) return print_json({&stories, &incidents}, out);
  print_table(csv_of_stories ? stories : incidents, format, out);
}

}  // namespace timehist
