// Where someone who moves through a trace is looking, and the moves. The cursor is always in view.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/browse/links.h"
#include "core/views/timeline/strip.h"
#include "core/views/timeline/survey.h"
#include "core/why/findings.h"

namespace timehist {

struct View {
  enum class Panes { Both, Cpus, Threads };

  Interval window;
  Nanos time = 0;                // The cursor's.
  TaskId thread = TaskId::None;  // The cursor is in its lane, or last was.
  CpuId cpu = no_cpu;            // Likewise.
  bool on_cpu = false;
  Panes panes = Panes::Both;
  std::size_t first_cpu = 0;  // These two are how far the panes have scrolled.
  std::size_t first_thread = 0;
  std::vector<TaskId> pinned;  // These lanes come first.
  std::string query;
  std::optional<std::size_t> story;
  std::size_t repeat = 0;  // Into the story's stalls.

  LaneId lane() const { return on_cpu ? LaneId{.cpu = cpu} : LaneId{.thread = thread}; }
};

// A shorter delay is neither drawn nor sought by the cursor, unless it fills most of its column.
constexpr Nanos least_delay_in(Interval column) { return std::min(millisecond, column.length() / 10); }

class Navigator {
 public:
  // It starts with the whole trace.
  Navigator(const History& history, const Survey& survey, const Findings& findings);

  const History& history() const { return history_; }
  const Survey& survey() const { return survey_; }
  const Findings& findings() const { return findings_; }
  const View& view() const { return view_; }
  // In the order of their lanes: the pinned ones, and then those that match the query, or all by their worst delay.
  const std::vector<TaskId>& threads() const { return threads_; }
  // The lanes that are on the screen.
  StripPlan plan() const;
  std::size_t cpu_rows() const;
  std::size_t thread_rows() const;

  Stretch stretch() const { return stretch_at(history_, view_.lane(), view_.time); }
  Link waker() const { return waker_of(wakers_, stretch()); }
  Link holder() const { return holder_of(wakers_, stretch(), view_.time); }

  // The room that the lanes have.
  void fit(std::size_t columns, std::size_t rows);
  void next_panes();

  void zoom(double factor);  // About the cursor. Under 1 is in.
  void pan(double share);    // Of the window.
  void step_stretch(int direction);
  void step_columns(int count);
  void step_lanes(int count);  // From the last CPU on to the first thread.
  void step_page(int direction);
  // To the CPU that the thread is on, or to the thread that the CPU runs.
  void switch_pane();
  // Closes the story and the search.
  void clear();

  // These are jumps, which go_back() undoes. Those that return false had nowhere to go.
  void show_all();
  void show(Interval window, Nanos time, TaskId thread = TaskId::None);
  void zoom_to_stretch();
  bool follow(Link link);
  bool show_worst_delay();
  bool step_story(int direction);
  bool step_repeat(int direction);
  bool go_back();

  // A search is one jump. It ends at the worst delay of the cursor's thread, or else where it began.
  void begin_search() { remember(); }
  void search(std::string query);
  void end_search(bool accepted);

 private:
  void remember();
  void arrange_threads();
  void set_window(Nanos begin, Nanos length);
  void frame(Interval interval);
  void set_time(Nanos time);
  void rest_on(Interval stretch, Interval within);
  void select_thread(TaskId thread);
  void select_cpu(CpuId cpu);
  void look_at_threads_cpu();
  void reveal();
  void open_story(std::size_t number, std::size_t repeat);
  std::size_t cpu_index() const;
  std::size_t thread_index() const;

  const History& history_;
  const Survey& survey_;
  const Findings& findings_;
  Wakers wakers_;
  Interval span_;
  std::vector<TaskId> all_threads_;
  std::vector<TaskId> threads_;
  std::size_t columns_ = 1;
  std::size_t rows_ = 2;
  View view_;
  std::vector<View> earlier_;
};

}  // namespace timehist
