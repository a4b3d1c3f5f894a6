// All that each thread and CPU did, kept from one pass so that any moment can be looked up. Its memory has a budget,
// past which it spills to a file. That of a live stream has no file, and forgets. Once it is complete,
// several threads may ask at once.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "core/model/sink.h"
#include "core/select/filter.h"
#include "core/why/history/lanes.h"
#include "core/why/history/site_table.h"
#include "core/why/history/traits.h"

namespace timehist {

struct History {
  History(Spill& spill, Places& places, const NameTable& name_table, const StackTable& stacks,
          std::size_t budget = PageStore::default_budget)
      : names(name_table), store(&spill, budget), sites(places, name_table, stacks) {}
  History(Places& places, const NameTable& name_table, const StackTable& stacks)
      : names(name_table), store(nullptr, 0), sites(places, name_table, stacks) {}

  // Without a Spill. A living thread keeps its last turns, since they show its habits. Returns the bytes that remain.
  std::size_t forget_before(Nanos time, const TaskTable& tasks);
  // Call it after the last entry, and again if more have come.
  void complete(const TaskTable& tasks);

  const Task& task(TaskId id) const { return outcome->tasks[id]; }
  std::string_view name_of(TaskId id) const { return names[task(id).ref.name]; }
  bool is_selected(TaskId id) const { return index_of(id) < selected.size() && selected[index_of(id)]; }
  bool has(FactKind kind) const { return fact_kinds[index_of(kind)]; }

  // The same for names that differ only in their numbers, as those of a pool's threads do.
  std::uint32_t family_of(TaskId id) const { return families_[index_of(task(id).ref.name)]; }
  bool is_kernel_thread(TaskId id) const;
  // Of one process, of one name, or parent and child.
  bool are_kin(TaskId a, TaskId b) const;
  // The threads of the same process.
  std::span<const TaskId> siblings_of(TaskId id) const;
  // The last thread whose tid is that process's id. It does not exist if there was none.
  const TaskRef& leader_of(TaskId id) const;

  // Calls function(turn) for each of a thread's turns that may overlap `interval`.
  template <typename Function>
  void for_turns(TaskId id, Interval interval, Function&& function) const {
    turns.visit(index_of(id), interval.begin, [&](const Turn& turn) {
      function(turn);
      return turn.end < interval.end;
    });
  }
  // The first that ends after `time`.
  std::optional<Turn> turn_at(TaskId id, Nanos time) const;

  // Calls function(note) for each of one kind in `interval`. `lanes` is thread_notes or cpu_notes.
  template <typename Function>
  static void for_notes(const Lanes<Note>& lanes, std::size_t lane, FactKind kind, Interval interval,
                        Function&& function) {
    lanes.visit(lane, interval.begin, [&](const Note& note) {
      if (note.kind == kind && note.end <= interval.end) function(note);
      return note.end <= interval.end;
    });
  }
  std::optional<Note> last_note(TaskId id, FactKind kind, Interval interval) const;

  Nanos idle_time(CpuId cpu, Interval interval) const;
  Nanos stolen_time(CpuId cpu, Interval interval) const;
  bool lost_events_in(Interval interval) const;

  const NameTable& names;
  const Outcome* outcome = nullptr;  // Of the pass. Whoever keeps that sets this, before any question.
  // Calls work(i) for each i below `count`, perhaps on several threads.
  using Work = std::function<void(std::size_t)>;
  std::function<void(std::size_t count, const Work& work)> in_parallel = [](std::size_t count, const Work& work) {
    for (std::size_t i = 0; i < count; ++i) work(i);
  };
  PageStore store;
  Lanes<Turn> turns{store};  // These four by TaskId,
  Lanes<Note> thread_notes{store};
  Lanes<Move> moves{store};
  Lanes<ProgramSlice> slices{store};
  Lanes<Hold> holds{store};  // and these three by CPU.
  Lanes<Spell> interrupts{store};
  Lanes<Note> cpu_notes{store};
  Lanes<Spell> gaps{store};  // In one lane.
  SiteTable sites;
  Traits traits{names};
  FactKinds fact_kinds;
  Nanos remembered_from = 0;
  std::vector<bool> selected;  // By TaskId: whether any of its turns is.

 private:
  std::vector<std::uint32_t> families_;  // By NameId, from 1.
  std::map<std::string, std::uint32_t> family_numbers_;
  mutable std::mutex mutex_;  // For these, and the task table's cache.
  mutable tsl::robin_map<Tid, std::vector<TaskId>> processes_;
};

}  // namespace timehist
