#include "core/browse/navigator.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/browse/thread_search.h"
#include "core/views/timeline/moment.h"

namespace timehist {
namespace {

constexpr Nanos narrowest_window = microsecond;

Nanos middle_of(Interval interval) { return interval.begin + interval.length() / 2; }

Nanos scaled(Nanos length, double factor) {
  return std::llround(std::clamp(static_cast<double>(length) * factor, -0x1p62, 0x1p62));
}

// A power of ten that is too small to see in `length`. Times are rounded to it, so that they are short to write.
Nanos grain_of(Nanos length) {
  Nanos grain = 1;
  while (grain <= length / 10'000) grain *= 10;
  return grain;
}

// The least scrolling that shows row `index` of `count`.
std::size_t scrolled_to(std::size_t index, std::size_t first, std::size_t rows, std::size_t count) {
  if (rows == 0) return 0;
  if (index < count) first = std::clamp(first, index - std::min(index, rows - 1), index);
  return std::min(first, count - rows);
}

std::size_t stepped_round(std::size_t index, int direction, std::size_t count) {
  return (index + (direction > 0 ? 1 : count - 1)) % count;
}

}  // namespace

Navigator::Navigator(const History& history, const Survey& survey, const Findings& findings)
    : history_(history), survey_(survey), findings_(findings), wakers_(history), span_(history.outcome->span) {
  std::vector<bool> ranked(history.outcome->tasks.size());
  for (const TaskRef& task : survey.ranking()) {
    all_threads_.push_back(task.id);
    ranked[index_of(task.id)] = true;
  }
  history.outcome->tasks.for_each([&](const Task& task) {
    const std::size_t index = index_of(task.ref.id);
    if (!ranked[index] && history.turns.size(index) > 0) all_threads_.push_back(task.ref.id);
  });
  std::stable_sort(all_threads_.begin() + std::ssize(survey.ranking()), all_threads_.end(), [&](TaskId a, TaskId b) {
    return std::pair(survey[a].worst_delay, survey[a].run) > std::pair(survey[b].worst_delay, survey[b].run);
  });
  view_.window = span_;
  view_.time = middle_of(span_);
  view_.cpu = survey.cpus().front();
  arrange_threads();
}

void Navigator::arrange_threads() {
  threads_ = view_.pinned;
  for (const TaskId id : view_.query.empty() ? all_threads_ : find_threads(history_, all_threads_, view_.query)) {
    if (std::ranges::find(view_.pinned, id) == view_.pinned.end()) threads_.push_back(id);
  }
  if (thread_index() == threads_.size()) view_.thread = threads_.empty() ? TaskId::None : threads_.front();
  view_.on_cpu |= threads_.empty();
  reveal();
}

std::size_t Navigator::cpu_index() const {
  return std::ranges::find(survey_.cpus(), view_.cpu) - survey_.cpus().begin();
}

std::size_t Navigator::thread_index() const { return std::ranges::find(threads_, view_.thread) - threads_.begin(); }

std::size_t Navigator::cpu_rows() const {
  if (view_.panes == View::Panes::Threads) return 0;
  const std::size_t for_threads = view_.panes == View::Panes::Cpus ? 0 : std::min(all_threads_.size(), (rows_ + 1) / 2);
  return std::min(survey_.cpus().size(), rows_ - for_threads);
}

std::size_t Navigator::thread_rows() const {
  return view_.panes == View::Panes::Cpus ? 0 : std::min(threads_.size(), rows_ - cpu_rows());
}

StripPlan Navigator::plan() const {
  const auto first_cpu = survey_.cpus().begin() + static_cast<std::ptrdiff_t>(view_.first_cpu);
  StripPlan plan{view_.window, columns_, {first_cpu, first_cpu + static_cast<std::ptrdiff_t>(cpu_rows())}};
  for (const TaskId id : std::span(threads_).subspan(view_.first_thread, thread_rows())) {
    plan.threads.push_back(history_.task(id).ref);
    plan.listed_delays.push_back(survey_[id].worst_delay);
  }
  return plan;
}

void Navigator::reveal() {
  if (view_.panes == (view_.on_cpu ? View::Panes::Threads : View::Panes::Cpus)) view_.panes = View::Panes::Both;
  view_.first_cpu = scrolled_to(cpu_index(), view_.first_cpu, cpu_rows(), survey_.cpus().size());
  view_.first_thread = scrolled_to(thread_index(), view_.first_thread, thread_rows(), threads_.size());
}

void Navigator::fit(std::size_t columns, std::size_t rows) {
  columns_ = std::max<std::size_t>(columns, 1);
  rows_ = std::max<std::size_t>(rows, 2);
  reveal();
}

void Navigator::next_panes() {
  using enum View::Panes;
  view_.panes = view_.panes == Both ? Cpus : view_.panes == Cpus && !threads_.empty() ? Threads : Both;
  if (view_.panes != Both) view_.on_cpu = view_.panes == Cpus;
  reveal();
}

void Navigator::set_window(Nanos begin, Nanos length) {
  length = std::max(length, narrowest_window);
  const Nanos grain = grain_of(length);
  length = std::min(length / grain * grain, span_.length());
  begin = std::clamp(begin / grain * grain, span_.begin, span_.end - length);
  view_.window = {begin, begin + length};
  view_.time = std::clamp(view_.time, begin, begin + length - 1);
}

void Navigator::frame(Interval interval) {
  const Interval window = with_margins(interval);
  set_window(middle_of(window) - std::max(window.length(), narrowest_window) / 2, window.length());
}

// The window follows, if it has to.
void Navigator::set_time(Nanos time) {
  view_.time = std::clamp(time, span_.begin, span_.end - 1);
  const Interval window = view_.window;
  if (view_.time < window.begin || view_.time >= window.end) set_window(time - window.length() / 2, window.length());
}

void Navigator::rest_on(Interval stretch, Interval within) {
  const Interval part = stretch.clipped_to(within);
  const Nanos grain = grain_of(std::min(part.length(), view_.window.length()) * 100);
  set_time(middle_of(part) / grain * grain);
}

void Navigator::zoom(double factor) {
  const Interval window = view_.window;
  const Nanos length = std::max(scaled(window.length(), factor), narrowest_window);
  const double real_factor = static_cast<double>(length) / static_cast<double>(window.length());
  if (length != window.length()) set_window(view_.time - scaled(view_.time - window.begin, real_factor), length);
}

void Navigator::pan(double share) {
  set_window(view_.window.begin + scaled(view_.window.length(), share), view_.window.length());
}

void Navigator::step_stretch(int direction) {
  const Interval present = stretch().interval;
  const Nanos edge = direction > 0 ? present.end : present.begin - 1;
  if (edge < span_.begin || edge >= span_.end) return;
  set_time(edge);
  rest_on(stretch().interval, view_.window);
}

void Navigator::step_columns(int count) {
  const TimeGrid grid(view_.window, columns_);
  const Nanos time = middle_of(grid[grid.column_of(view_.time)]) + count * grid.window().length() / Nanos(grid.size());
  set_time(time);
  const TimeGrid moved(view_.window, columns_);
  const Interval column = moved[moved.column_of(view_.time)];
  const Nanos notable = std::max(least_delay_in(column), notable_delay(survey_[view_.thread].worst_delay));
  rest_on(main_stretch_in(history_, view_.lane(), column, notable).interval, column);
}

void Navigator::select_thread(TaskId thread) {
  view_.thread = thread;
  view_.on_cpu = false;
  reveal();
}

void Navigator::select_cpu(CpuId cpu) {
  view_.cpu = cpu;
  view_.on_cpu = true;
  reveal();
}

// Scrolls the CPUs to where the cursor's thread is.
void Navigator::look_at_threads_cpu() {
  if (const CpuId cpu = cpu_of(history_, stretch(), view_.time); std::ranges::binary_search(survey_.cpus(), cpu))
    view_.cpu = cpu;
  reveal();
}

void Navigator::step_lanes(int count) {
  const std::ptrdiff_t cpus = cpu_rows() > 0 ? std::ssize(survey_.cpus()) : 0;
  const std::ptrdiff_t threads = thread_rows() > 0 ? std::ssize(threads_) : 0;
  const auto present = static_cast<std::ptrdiff_t>(view_.on_cpu ? cpu_index() : cpus + thread_index());
  const std::ptrdiff_t next = std::clamp<std::ptrdiff_t>(present + count, 0, cpus + threads - 1);
  next < cpus ? select_cpu(survey_.cpus()[next]) : select_thread(threads_[next - cpus]);
}

// It stays in its pane.
void Navigator::step_page(int direction) {
  const std::size_t index = view_.on_cpu ? cpu_index() : thread_index();
  const std::size_t count = view_.on_cpu ? survey_.cpus().size() : threads_.size();
  const std::size_t steps =
      std::min(view_.on_cpu ? cpu_rows() : thread_rows(), direction > 0 ? count - 1 - index : index);
  std::size_t& first = view_.on_cpu ? view_.first_cpu : view_.first_thread;
  first = direction > 0 ? first + steps : first - std::min(first, steps);
  step_lanes(direction * static_cast<int>(steps));
}

void Navigator::switch_pane() {
  if (!view_.on_cpu) {
    look_at_threads_cpu();
    return select_cpu(view_.cpu);
  }
  if (const TaskId task = stretch().task; task != TaskId::None) {
    view_.thread = task;
    if (thread_index() == threads_.size()) view_.pinned.push_back(task);
    arrange_threads();
  }
  if (!threads_.empty()) select_thread(view_.thread);
}

void Navigator::search(std::string query) {
  view_.query = std::move(query);
  view_.pinned.clear();
  view_.thread = TaskId::None;
  view_.on_cpu = false;
  arrange_threads();
}

void Navigator::end_search(bool accepted) {
  if (!accepted || threads_.empty()) {
    go_back();
    return;
  }
  view_.story.reset();
  if (show_worst_delay()) earlier_.pop_back();
}

void Navigator::clear() {
  view_.story.reset();
  view_.query.clear();
  view_.pinned.clear();
  arrange_threads();
}

void Navigator::remember() { earlier_.push_back(view_); }

bool Navigator::go_back() {
  if (earlier_.empty()) return false;
  view_ = std::move(earlier_.back());
  earlier_.pop_back();
  arrange_threads();
  return true;
}

void Navigator::show_all() {
  if (view_.window != span_) remember();
  view_.window = span_;
}

void Navigator::show(Interval window, Nanos time, TaskId thread) {
  remember();
  view_.window = window.clipped_to(span_);
  set_time(std::min(time, view_.window.end - 1));
  if (thread == TaskId::None) return;
  select_thread(thread);
  look_at_threads_cpu();
}

void Navigator::zoom_to_stretch() {
  remember();
  frame(stretch().interval);
}

// The thread that it comes from stays in view, just below.
bool Navigator::follow(Link link) {
  if (!link) return false;
  remember();
  std::vector<TaskId>& pinned = view_.pinned;
  const TaskId origin = stretch().task;
  if (std::ranges::find(pinned, origin) == pinned.end()) pinned.insert(pinned.begin(), origin);
  if (std::ranges::find(pinned, link.task) == pinned.end()) pinned.insert(std::ranges::find(pinned, origin), link.task);
  view_.first_thread = 0;
  view_.thread = origin;
  arrange_threads();
  set_time(link.time);
  select_thread(link.task);
  look_at_threads_cpu();
  return true;
}

bool Navigator::show_worst_delay() {
  const SurveyedThread& thread = survey_[view_.thread];
  if (thread.worst_delay <= 0) return false;
  remember();
  const Interval delay{thread.worst_delay_end - thread.worst_delay, thread.worst_delay_end};
  frame(delay);
  rest_on(delay, span_);
  select_thread(view_.thread);
  look_at_threads_cpu();
  return true;
}

void Navigator::open_story(std::size_t number, std::size_t repeat) {
  remember();
  const Story& story = findings_.stories[number];
  const Cycle& stall = story.stalls[repeat];
  view_.story = number;
  view_.repeat = repeat;
  view_.query.clear();
  view_.pinned.clear();
  for (const TaskRef& task : story.thread_lanes) view_.pinned.push_back(task.id);
  for (const TaskId id : {story.cause.culprit.id, stall.task}) {
    if (history_.task(id).ref.tid > idle_tid && std::ranges::find(view_.pinned, id) == view_.pinned.end())
      view_.pinned.insert(view_.pinned.begin(), id);
  }
  view_.first_thread = 0;
  arrange_threads();
  frame(stall.interval);
  const bool was_queued = 2 * (stall.late + stall.queued) > stall.lost();
  const Interval within = stall.interval.clipped_to({span_.begin, span_.end - 1});
  rest_on(main_stretch_in(history_, {.thread = stall.task}, within, was_queued ? 0 : end_of_time).interval, within);
  select_thread(stall.task);
  look_at_threads_cpu();
}

bool Navigator::step_story(int direction) {
  const std::size_t count = findings_.stories.size();
  if (count > 0) open_story(stepped_round(view_.story.value_or(direction > 0 ? count - 1 : 0), direction, count), 0);
  return count > 0;
}

bool Navigator::step_repeat(int direction) {
  const std::size_t count = view_.story ? findings_.stories[*view_.story].stalls.size() : 0;
  if (count > 1) open_story(view_.story.value_or(0), stepped_round(view_.repeat, direction, count));
  return count > 1;
}

}  // namespace timehist
