// The character that stands for each cell of a Strip, its colour, and the legend of those that are used.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "core/base/name_table.h"
#include "core/views/timeline/strip.h"
#include "io/screen/line.h"

namespace timehist {

struct SymbolChoice {
  // What a CPU's lane shows where the task has no letter.
  enum class Load {
    Coarse,  // Whether the CPU was mostly idle. Also, a task gets its letter however briefly it ran.
    Marks,   // How busy it was, in three steps,
    Bars,    // or in eight, which takes Unicode.
  };

  std::function<bool(TaskId)> selected = {};  // These stand out in the CPUs' lanes.
  bool brief = false;                         // A shorter legend.
  TaskRef own_thread = {};                    // The one selected task, if even that legend is to name it.
  Nanos least_delay = 0;                      // A shorter one shows only if it fills most of a column.
  std::size_t most_letters = 26;
  bool initials = false;  // Letters come from the names, and so mostly stay the same from one window to the next.
  Load load = Load::Coarse;
};

struct LegendEntry {
  tui::Line key;
  std::string meaning;
};
using Legend = std::vector<LegendEntry>;

class StripSymbols {
 public:
  StripSymbols(const Strip& strip, const NameTable& names, SymbolChoice choice);

  // For each lane, a byte for each column. painted() makes text of them.
  const std::vector<std::string>& of_cpus() const { return cpus_; }
  const std::vector<std::string>& of_threads() const { return threads_; }
  std::size_t letters() const { return letters_; }

  Legend cpu_legend() const;
  Legend thread_legend() const;

 private:
  using Used = std::array<bool, 128>;

  bool is_selected(const TaskRef& task) const { return choice_.selected && choice_.selected(task.id); }
  void give_out_keys(const Strip& strip);
  void use_initials();
  char cpu_symbol(const CpuCell& cell, Interval column) const;
  char load_symbol(const CpuCell& cell) const;

  const NameTable& names_;
  SymbolChoice choice_;
  tsl::robin_map<TaskId, char> keys_;
  std::vector<TaskRef> keyed_;
  std::size_t letters_ = 0;
  std::vector<std::string> cpus_;
  std::vector<std::string> threads_;
  Used on_cpus_{};
  Used on_threads_{};
};

tui::Line painted(std::string_view symbols);
// The entries after a title, on as many lines as they need.
tui::Lines legend_lines(std::string_view title, const Legend& legend, std::size_t width);

}  // namespace timehist
