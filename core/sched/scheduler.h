// The one state machine: it follows every CPU and thread through the ordered events and concludes records.
// docs/figures.md gives its rules. It sees every event, so no filter can change a figure.
#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/model/coverage.h"
#include "core/model/record.h"
#include "core/model/sink.h"
#include "core/model/task_table.h"

namespace timehist {

class Scheduler {
 public:
  Scheduler(Coverage coverage, Wanted wanted);

  // Fills `out` with what the next events conclude. They come from an EventMerger, and their payloads move to `out`.
  void follow(EventBatch& ordered, RecordBatch& out);

  // Likewise with the slices and waits that are open at `end`, about `quota` at a time. Returns whether more are left.
  bool close(Nanos end, std::size_t quota, RecordBatch& out);

  // Calls function(open, outcome) with what close() would report at now(), and all so far. Then it can go on.
  void peek(const std::function<void(const RecordBatch&, const Outcome&)>& function);

  // Whether every wanted slice and delay that began by `time` has been reported. Ask about one time only.
  bool settled(Nanos time);

  // Calls function(wait) with the open Wait of each thread that is known to be queued at now().
  template <typename Function>
  void for_each_queued(Function&& function) const {
    tasks_.for_each([&](const Task& task) {
      if (task.phase != Phase::Queued) return;
      if (const Wait wait = open_wait(task, now_); known(wait.ready)) function(wait);
    });
  }

  Nanos start() const { return start_; }  // Of the span; unknown until there is an event.
  Nanos now() const { return now_; }
  const TaskTable& tasks() const { return tasks_; }
  TaskTable take_tasks();
  // Makes take_tasks() give the names as of this time, so that they do not depend on how far reading goes after it.
  void name_tasks_at(std::optional<Moment> time) { naming_time_ = time; }
  const Health& health() const { return health_; }
  const Coverage& coverage() const { return coverage_; }  // With what the events have shown so far.

 private:
  struct OpenInterrupt {
    NameId name;
    Context kind;
  };
  struct Cpu {
    Task* running = nullptr;  // As far as we know.
    Task* idle = nullptr;
    Nanos since = unknown;  // The previous switch.
    Start start = Start::BeforeTrace;
    bool excused = false;  // Events were lost here, so an unexpected task may leave without counting as a broken chain.
    Wait wait;             // That came before the present slice.
    Nanos pre_migration = unknown;
    std::uint64_t gaps_before = 0;   // How many gaps had ended when the present slice began.
    bool wait_in_gap = false;        // A gap that ended during the slice reaches back into the wait.
    const Task* intruder = nullptr;  // It raised an event at `intruder_at`, though it was not seen to come in.
    Nanos intruder_at = 0;
    Nanos heard_at = unknown;    // Its first event.
    bool joined_unseen = false;  // By that event, it had been idle or had run a task that we knew to be elsewhere.
    Nanos idled_at = unknown;
    Nanos gap_begin = unknown;
    const Task* waking = nullptr;  // The thread that this CPU began to wake at `waking_at`. It may be placed next.
    Nanos waking_at = 0;
    std::vector<OpenInterrupt> interrupts;  // Innermost last; it has run since `interrupt_since`.
    Nanos interrupt_since = 0;
  };

  // scheduler.cpp: switches, wake-ups and what else happens on a CPU.

  void handle(std::span<const Event> events);
  void prefetch_for(const Event& far, const Event& near) const;
  void handle_rare(const Event& event);
  void on_switch(Cpu& cpu, const Event& event);
  void on_wake(Cpu& cpu, const Event& event);
  void on_placement(const Event& event);
  void on_migrate(Cpu& cpu, const Event& event);
  void on_interrupt(Cpu& cpu, const Event& event);
  void on_fact(const Event& event);
  void on_mark(const Cpu& cpu, const Event& event);

  void add_cpus(std::size_t count);
  Task& task_on(Cpu& cpu, Tid tid) {
    if (tid != idle_tid) return tasks_.live(tid);
    // Made at its first mention like any task, so that ids do not depend on how early the count of CPUs is known.
    if (!cpu.idle) [[unlikely]]
      cpu.idle = &tasks_.add(idle_tid);
    return *cpu.idle;
  }
  Task& current_task(Cpu& cpu, const Event& event);
  static WakeCause cause_of(const Task& current, const Event& event);
  static void describe_waker(const Cpu& cpu, const Task& current, const Event& event, Waker& waker);
  void report_slice(Cpu& cpu, const Task& task, const TaskRef& next, const Event& event);
  void report_interrupt(const Cpu& cpu, CpuId id);
  void switch_out(Task& task, const Event& event);
  void switch_in(Cpu& cpu, Task& task, const Event& event);
  void release_wait(Cpu& cpu);
  void describe_wait(const Task& task, Nanos end, Wait& wait) const;

  void requeue(const Task& task, CpuId to);
  void lose_track(Task& task);

  // scheduler_ends.cpp: losses, and the two ends of the trace.
  void on_unannounced_run(const Cpu& cpu, const Task& task, const Event& event);
  void on_gap_begin(Cpu& cpu);
  void on_lost(Cpu& cpu, const Event& event);
  bool wait_was_in_gap(const Cpu& cpu) const;
  bool has_idled_since(CpuId id, Nanos time) const;
  Wait open_wait(const Task& task, Nanos end) const;

  // scheduler_sight.cpp: what may have happened where the trace does not look.
  bool is_silent(CpuId id) const { return !coverage_.stated && id != no_cpu && !heard_[id]; }
  void hear(CpuId id, const Event& first);
  void leave_out(CpuId id);
  void check_last_cpu(const Task& task, CpuId id);
  bool may_have_run_elsewhere(const Task& task) const;
  bool may_have_run_unseen(const Task& task, Nanos time);
  void on_broken_chain(const Cpu& cpu, const Task& leaver, const Event& event);
  void doubt_stranger(Task& task);
  void settle_coverage(Nanos end);
  static Nanos last_idle(const Cpu& cpu, Nanos time);
  Nanos earliest_ready(const Task& task) const;
  void doubt(const Task& task, Doubt::About about, Interval stretch, CpuId id);
  void doubt_delay(const Task& task, Nanos end, CpuId id);

  // scheduler_identity.cpp: which thread is which.
  bool may_have_run_from_start(const Task& task) const;
  void on_switch_from_unknown(Cpu& cpu, const Event& event);
  Task& unexpected_leaver(Cpu& cpu, const Event& event);
  Task& child_of(const Task& parent, Tid tid);
  void on_exec(const Event& event);
  void on_seen(Cpu& cpu, const Event& event);
  void on_side_record(const Event& event);
  void end_life(Task& task) const;

  template <typename T>
  T& emit(const T& record = {}) {
    return *std::get_if<T>(&out_->records.emplace_back(record));
  }

  void report_queues(CpuId from, CpuId to, Sight sight) {
    out_->queue_changes.emplace_back() = {now_, from, to, sight, static_cast<std::uint32_t>(out_->records.size())};
  }

  // How long after a sched_waking the same CPU's migration of that thread is still part of the wake-up.
  static constexpr Nanos placement_limit = 200 * microsecond;

  Coverage coverage_;
  Wanted wanted_;
  TaskTable tasks_;
  std::vector<Cpu> cpus_;
  std::size_t started_cpus_ = 0;  // How many `cpus_` has, once the span has begun.
  Health health_;
  std::optional<Moment> naming_time_;  // Until it has passed.
  std::vector<TaskRef> kept_names_;
  RecordBatch* out_ = nullptr;
  Nanos start_ = unknown;
  Nanos now_ = unknown;
  Nanos trusted_from_ = 0;  // The end of the last gap; end_of_time while one is open.
  Nanos last_gap_end_ = 0;
  std::size_t open_gaps_ = 0;
  std::uint64_t gap_count_ = 0;
  // The number and start time of recent gaps. A gap is dropped when a later one starts before it, so the list is sorted
  // by both.
  std::vector<std::pair<std::uint64_t, Nanos>> gap_begins_;
  Nanos last_break_ = unknown;  // When a chain of switches was last found broken, or a line could not be read.
  std::bitset<max_cpus> heard_;
  std::bitset<max_cpus> left_out_;  // Silent CPUs on which threads are known to have run.
  bool has_waking_ = false;
  std::size_t settled_tasks_ = 1;
  std::size_t closed_tasks_ = 0;
};

}  // namespace timehist
