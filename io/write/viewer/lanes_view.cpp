#include "io/write/viewer/lanes_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/timeline/axis.h"
#include "io/write/timeline/labels.h"
#include "io/write/timeline/strip_symbols.h"
#include "io/write/viewer/story_words.h"
#include "io/write/viewer/stretch_words.h"

namespace timehist {
namespace {

// The title, the axis, the threads' heading and legend, and the last row.
constexpr std::size_t fixed_viewer_rows = 6;
constexpr std::size_t fewest_lane_columns = 10;

std::string rows_shown(std::size_t first, std::size_t shown, std::size_t all) {
  if (shown == 0) return "hidden";
  return shown == all ? std::to_string(all) : fmt::format("{}-{} of {}", first + 1, first + shown, all);
}

class LanesView {
 public:
  LanesView(const Navigator& navigator, const ViewerSetting& setting, const ViewerLayout& layout)
      : navigator_(navigator),
        view_(navigator.view()),
        names_(navigator.history().names),
        setting_(setting),
        layout_(layout),
        strip_(setting.digest.draw(navigator.plan())),
        grid_(strip_.grid()),
        stretch_(navigator.stretch().interval) {}

  tui::Lines draw() {
    const std::size_t width = layout_.size.columns;
    const StripSymbols symbols = symbols_that_fit();
    lines_.push_back(title_bar());
    add(story_summary(navigator_, setting_.sentences, {width, layout_.story_rows}), layout_.story_rows);
    add_axis();
    const std::size_t lanes_end = lines_.size() + layout_.lane_rows + 1;
    for (std::size_t i = 0; i < strip_.cpus().size(); ++i) {
      const CpuId cpu = strip_.cpus()[i].cpu;
      lines_.push_back(lane({lane_label(cpu)}, symbols.of_cpus()[i], view_.on_cpu && cpu == view_.cpu));
    }
    lines_.push_back(threads_heading());
    for (std::size_t i = 0; i < strip_.threads().size(); ++i) add_thread(strip_.threads()[i], symbols.of_threads()[i]);
    lines_.resize(lanes_end);
    add(cpu_legend(symbols), layout_.task_legend_rows);
    add(legend_lines("threads", symbols.thread_legend(), width), 1);
    add(stretch_lines(navigator_), layout_.cursor_rows);
    return std::move(lines_);
  }

 private:
  void add(tui::Lines more, std::size_t rows) {
    more.resize(rows);
    lines_.insert(lines_.end(), more.begin(), more.end());
  }

  tui::Lines cpu_legend(const StripSymbols& symbols) const {
    return legend_lines("CPUs", symbols.cpu_legend(), layout_.size.columns);
  }

  // Only as many tasks get a letter as the legend has room for.
  StripSymbols symbols_that_fit() const {
    SymbolChoice choice{.selected = [this](TaskId id) { return id == view_.thread; },
                        .brief = true,
                        .own_thread = navigator_.history().task(view_.thread).ref,
                        .least_delay = least_delay_in(grid_[0]),
                        .initials = true,
                        .load = setting_.unicode ? SymbolChoice::Load::Bars : SymbolChoice::Load::Marks};
    for (;;) {
      StripSymbols symbols(strip_, names_, choice);
      const std::size_t rows = cpu_legend(symbols).size();
      if (symbols.letters() == 0 || rows <= layout_.task_legend_rows) return symbols;
      choice.most_letters = symbols.letters() - std::min(symbols.letters(), rows - layout_.task_legend_rows);
    }
  }

  // It ends with where the window lies in the trace.
  tui::Line title_bar() const {
    const Interval span = navigator_.history().outcome->span;
    const TimeGrid trace(span, layout_.size.columns / 6);
    std::string map(trace.size(), '-');
    for (std::size_t i = trace.column_of(view_.window.begin); i <= trace.column_of(view_.window.end - 1); ++i)
      map[i] = '#';
    const std::string scale = fmt::format(" {} of {}; a column is {} [{}]", duration_text(view_.window.length()),
                                          duration_text(span.length()), duration_text(grid_[0].length()), map);
    return highlighted(tui::justified({{setting_.title, tui::bold}}, {scale}, layout_.size.columns));
  }

  void add_axis() {
    AxisText axis = axis_text(grid_, layout_.size.columns - layout_.label_columns);
    const Interval stall =
        view_.story ? navigator_.findings().stories[*view_.story].stalls[view_.repeat].interval : Interval{0, 0};
    const std::size_t shown = strip_.cpus().size();
    const std::size_t cpus = navigator_.survey().cpus().size();
    tui::Line marks = heading(shown == cpus ? counted(cpus, "CPU") : fmt::format("{} of {} CPUs", shown, cpus));
    for (std::size_t i = 0; i < grid_.size(); ++i) {
      const bool in_stall = grid_[i].clipped_to(stall).length() > 0;
      marks += i == grid_.column_of(view_.time)   ? tui::Span("v", tui::bold)
               : in_stall && axis.marks[i] == ' ' ? tui::Span("~", {tui::Color::Yellow})
                                                  : tui::Span(axis.marks.substr(i, 1));
    }
    lines_.push_back({std::string(layout_.label_columns, ' '), axis.labels});
    lines_.push_back(std::move(marks));
  }

  tui::Line heading(const std::string& text) const { return tui::fitted({{text, tui::dim}}, layout_.label_columns); }

  tui::Line threads_heading() const {
    const std::size_t count = navigator_.threads().size();
    const std::string shown = rows_shown(view_.first_thread, strip_.threads().size(), count);
    const std::string text = view_.query.empty() ? "threads " + shown
                             : count == 0        ? fmt::format("no thread matches '{}'", view_.query)
                                                 : fmt::format("threads {}, found by '{}'", shown, view_.query);
    const bool has_delays = layout_.delay_columns > 0 && !strip_.threads().empty();
    return tui::justified({{text, tui::dim}}, {{has_delays ? "worst delay" : "", tui::dim}}, layout_.size.columns);
  }

  // The cursor's column stands out in every lane, and its stretch in its own.
  tui::Line lane(const tui::Line& label, std::string_view symbols, bool has_cursor) const {
    tui::Line line{has_cursor ? ">" : " "};
    line += fitted(label, layout_.label_columns - 2);
    if (has_cursor) line = highlighted(line);
    line += " ";
    const std::size_t cursor = grid_.column_of(view_.time);
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      tui::Span cell = painted(symbols.substr(i, 1)).front();
      cell.style.underline = has_cursor && grid_[i].clipped_to(stretch_).length() > 0;
      if (i == cursor) cell.style = {.color = cell.style.color, .bold = has_cursor, .reverse = !cell.style.reverse};
      line += cell;
    }
    return fitted(line, layout_.label_columns + layout_.lane_columns);
  }

  void add_thread(const ThreadLane& thread, std::string_view symbols) {
    tui::Line label{lane_label(thread.task, names_)};
    if (const std::size_t room = layout_.label_columns - 2; width_of(label) > room)
      label = justified(label, {fmt::format("~[{}]", thread.task.tid)}, room);
    tui::Line line = lane(label, symbols, !view_.on_cpu && thread.task.id == view_.thread);
    if (layout_.delay_columns > 0)
      line += pad_left(known(thread.listed_delay) ? duration_text(thread.listed_delay) : "-", layout_.delay_columns);
    lines_.push_back(std::move(line));
  }

  const Navigator& navigator_;
  const View& view_;
  const NameTable& names_;
  const ViewerSetting& setting_;
  const ViewerLayout& layout_;
  Strip strip_;
  const TimeGrid& grid_;
  Interval stretch_;
  tui::Lines lines_;
};

}  // namespace

ViewerLayout::ViewerLayout(tui::Size screen, std::size_t widest_label) : size(screen) {
  const std::size_t rows = screen.rows;
  story_rows = rows >= 36 ? 4 : rows >= 24 ? 3 : 1;
  task_legend_rows = rows >= 36 ? 3 : rows >= 18 ? 2 : 1;
  cursor_rows = rows >= 30 ? 4 : rows >= 18 ? 3 : 1;
  const std::size_t other_rows = fixed_viewer_rows + story_rows + task_legend_rows + cursor_rows;
  lane_rows = std::max(rows, other_rows + 2) - other_rows;

  constexpr std::size_t narrowest_labels = 15;  // "40 of 256 CPUs"
  label_columns = std::max(std::min(widest_label + 2, screen.columns * 3 / 10), narrowest_labels);
  delay_columns = screen.columns >= 60 ? 8 : 0;
  size.columns = std::max(screen.columns, label_columns + delay_columns + fewest_lane_columns);
  lane_columns = size.columns - label_columns - delay_columns;
}

tui::Lines lanes_view(const Navigator& navigator, const ViewerSetting& setting, const ViewerLayout& layout) {
  return LanesView(navigator, setting, layout).draw();
}

}  // namespace timehist
