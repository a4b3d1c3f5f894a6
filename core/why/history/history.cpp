#include "core/why/history/history.h"

#include "core/why/terms/thresholds.h"

namespace timehist {

std::size_t History::forget_before(Nanos time, const TaskTable& tasks) {
  remembered_from = std::max(remembered_from, time);
  const auto of_thread = [&](std::size_t index) {
    const Nanos died = tasks[static_cast<TaskId>(index)].died;
    return known(died) && died < time ? 0 : threshold::turns_never_forgotten;
  };
  const auto none = [](std::size_t) { return std::size_t{0}; };
  return turns.forget_before(time, of_thread) + thread_notes.forget_before(time, of_thread) +
         moves.forget_before(time, none) + slices.forget_before(time, none) + holds.forget_before(time, none) +
         interrupts.forget_before(time, none) + cpu_notes.forget_before(time, none) + gaps.forget_before(time, none);
}

void History::complete(const TaskTable& tasks) {
  processes_.clear();
  families_.resize(names.size());
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const NameId name = tasks[static_cast<TaskId>(index)].ref.name;
    if (families_[index_of(name)] != 0) continue;
    std::string stem(names[name]);
    std::erase_if(stem, [](char c) { return c >= '0' && c <= '9'; });
    families_[index_of(name)] = family_numbers_.try_emplace(stem, family_numbers_.size() + 1).first->second;
  }
}

// Where parents are not recorded, the name must tell: most have a CPU or a device after a slash.
bool History::is_kernel_thread(TaskId id) const {
  constexpr Tid kthreadd = 2;
  const Task& parent = task(task(id).parent);
  if (parent.ref.exists()) return parent.ref.tid == kthreadd;
  return task(id).ref.process() == task(id).ref.tid && name_of(id).find('/') != std::string_view::npos;
}

bool History::are_kin(TaskId a, TaskId b) const {
  const Task& one = task(a);
  const Task& other = task(b);
  return one.ref.process() == other.ref.process() || one.ref.name == other.ref.name || other.parent == a;
}

std::span<const TaskId> History::siblings_of(TaskId id) const {
  const std::scoped_lock lock(mutex_);
  if (processes_.empty())
    outcome->tasks.for_each([this](const Task& it) { processes_[it.ref.process()].push_back(it.ref.id); });
  return processes_.at(task(id).ref.process());
}

const TaskRef& History::leader_of(TaskId id) const {
  const std::scoped_lock lock(mutex_);
  const Task* const leader = outcome->tasks.latest(task(id).ref.process());
  return (leader ? *leader : task(TaskId::None)).ref;
}

std::optional<Turn> History::turn_at(TaskId id, Nanos time) const {
  std::optional<Turn> found;
  turns.visit(index_of(id), time + 1, [&found](const Turn& turn) { return !(found = turn); });
  return found;
}

std::optional<Note> History::last_note(TaskId id, FactKind kind, Interval interval) const {
  std::optional<Note> found;
  if (has(kind)) for_notes(thread_notes, index_of(id), kind, interval, [&found](const Note& note) { found = note; });
  return found;
}

Nanos History::idle_time(CpuId cpu, Interval interval) const {
  const auto idle_until = [&](Nanos time) {
    Nanos total = unknown;
    holds.visit(cpu, time, [&](const Hold& hold) {
      total = hold.idle_so_far - (hold.idle ? hold.end - time : 0);
      return false;
    });
    return total;
  };
  return std::max<Nanos>(idle_until(interval.end) - idle_until(interval.begin), 0);
}

Nanos History::stolen_time(CpuId cpu, Interval interval) const {
  Nanos stolen = 0;
  if (!has(FactKind::Steal)) return 0;
  for_notes(
      cpu_notes, cpu, FactKind::Steal, {interval.begin, interval.end + threshold::steal_lag}, [&](const Note& note) {
        // It lies somewhere between the count before and this one.
        const auto length = static_cast<Nanos>(std::min<std::uint64_t>(note.value, note.end));
        stolen += std::min(length, interval.clipped_to({note.end - length - threshold::steal_lag, note.end}).length());
      });
  return std::min(stolen, interval.length());
}

bool History::lost_events_in(Interval interval) const {
  bool found = false;
  // Each CPU has one gap open at a time.
  std::size_t left = 2 * holds.lane_count();
  gaps.visit(0, interval.begin + 1, [&](const Spell& gap) {
    found = gap.begin < interval.end;
    return !found && left-- > 0;
  });
  return found;
}

}  // namespace timehist
