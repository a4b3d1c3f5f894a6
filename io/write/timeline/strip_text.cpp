#include "io/write/timeline/strip_text.h"

#include <fmt/core.h>

#include <utility>

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/timeline/axis.h"
#include "io/write/timeline/labels.h"
#include "io/write/timeline/strip_symbols.h"

namespace timehist {
namespace {

constexpr std::string_view worst_delay_title = "  worst delay";

// Beyond this many CPUs, neighbours that look the same share a line.
constexpr std::size_t most_unfolded_cpus = 8;
constexpr std::size_t lanes_per_axis = 32;

std::string cpu_range_label(CpuId first, CpuId last) {
  return first == last ? lane_label(first) : fmt::format("{}-{}", lane_label(first), last);
}

std::size_t lane_label_width(const StripPlan& plan, const NameTable& names) {
  std::size_t width = 0;
  const bool folds = plan.cpus.size() > most_unfolded_cpus;
  for (const CpuId cpu : plan.cpus) width = std::max(width, cpu_range_label(cpu, folds ? cpu + 1 : cpu).size());
  for (const TaskRef& task : plan.threads) width = std::max(width, display_width(lane_label(task, names)));
  return width + 2;
}

class StripDrawing {
 public:
  StripDrawing(const Strip& strip, const NameTable& names, const StripLook& look)
      : strip_(strip),
        grid_(strip.grid()),
        names_(names),
        look_(look),
        symbols_(strip, names,
                 {.selected = look.selected,
                  .brief = look.brief,
                  // Draw a delay under 1 ms only if its length is printed beside the lane.
                  .least_delay = look.worst_delays ? 0 : millisecond}) {
    StripPlan plan;
    for (const CpuLane& lane : strip.cpus()) plan.cpus.push_back(lane.cpu);
    for (const ThreadLane& lane : strip.threads()) plan.threads.push_back(lane.task);
    label_width_ = lane_label_width(plan, names);
    line_width_ = strip_margins(plan, names, look) + grid_.size();
  }

  std::string draw() {
    draw_axis();
    const std::size_t lines = draw_cpus();
    if (!look_.brief && !strip_.threads().empty()) {
      if (lines > lanes_per_axis / 2) draw_axis();
      add_line("", look_.worst_delays ? std::string(grid_.size(), ' ').append(worst_delay_title) : "");
    }
    for (std::size_t i = 0; i < strip_.threads().size(); ++i) draw_lane(strip_.threads()[i], symbols_.of_threads()[i]);
    if (!look_.brief) text_ += '\n';
    draw_legend();
    return std::move(text_);
  }

 private:
  std::string text_of(const tui::Line& line) const { return look_.color ? colored_text(line) : plain_text(line); }

  void add_line(std::string_view label, std::string_view rest) {
    text_.append(look_.indent, ' ').append(pad_right(label, label_width_)).append(rest);
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += '\n';
  }

  void draw_axis() {
    AxisText axis = axis_text(grid_, line_width_ - look_.indent - label_width_);
    if (grid_.window().contains(look_.moment)) axis.marks[grid_.column_of(look_.moment)] = 'v';
    add_line("", axis.labels);
    add_line("", axis.marks);
  }

  // Returns how many lines they took.
  std::size_t draw_cpus() {
    const std::vector<CpuLane>& lanes = strip_.cpus();
    std::size_t lines = 0;
    for (std::size_t first = 0; first < lanes.size(); ++lines) {
      const std::string& symbols = symbols_.of_cpus()[first];
      std::size_t last = first;
      while (lanes.size() > most_unfolded_cpus && last + 1 < lanes.size() &&
             lanes[last + 1].cpu == lanes[last].cpu + 1 && symbols_.of_cpus()[last + 1] == symbols)
        ++last;
      if (lines > 0 && lines % lanes_per_axis == 0) draw_axis();
      add_line(cpu_range_label(lanes[first].cpu, lanes[last].cpu), text_of(painted(symbols)));
      first = last + 1;
    }
    return lines;
  }

  void draw_lane(const ThreadLane& lane, std::string_view symbols) {
    std::string rest = text_of(painted(symbols));
    if (look_.worst_delays) {
      rest += pad_left(known(lane.listed_delay) ? duration_text(lane.listed_delay) : "-", worst_delay_title.size());
    }
    add_line(lane_label(lane.task, names_), rest);
  }

  void draw_legend() {
    Legend threads = symbols_.thread_legend();
    const Legend cpus = symbols_.cpu_legend();
    if (!look_.brief) {
      draw_entries("CPUs:   ", cpus);
      draw_entries("threads:", threads);
    } else {
      threads.insert(threads.end(), cpus.begin(), cpus.end());
      draw_entries(std::string(label_width_ - 2, ' '), threads);
    }
  }

  void draw_entries(std::string_view title, const Legend& legend) {
    for (const tui::Line& line : legend_lines(title, legend, line_width_ - look_.indent))
      text_.append(look_.indent, ' ').append(text_of(line)) += '\n';
  }

  const Strip& strip_;
  const TimeGrid& grid_;
  const NameTable& names_;
  const StripLook& look_;
  StripSymbols symbols_;
  std::size_t label_width_;
  std::size_t line_width_;
  std::string text_;
};

}  // namespace

std::size_t strip_margins(const StripPlan& plan, const NameTable& names, const StripLook& look) {
  const bool with_delays = look.worst_delays && !plan.threads.empty();
  return look.indent + lane_label_width(plan, names) + (with_delays ? worst_delay_title.size() : 0);
}

std::string strip_text(const Strip& strip, const NameTable& names, const StripLook& look) {
  return StripDrawing(strip, names, look).draw();
}

}  // namespace timehist
