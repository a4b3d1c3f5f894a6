// Fills a History from one pass.
#pragma once

#include <functional>

#include "core/why/history/history.h"
#include "core/why/history/slice_stacks.h"

namespace timehist {

class Historian : public Sink {
 public:
  // Without `cpus` it leaves out who held them, which only explanations need.
  Historian(History& history, Filter& filter, bool cpus = true)
      : history_(history), filter_(filter), with_cpus_(cpus) {}

  Wanted wanted() const override;
  void consume(const RecordBatch& batch) override;
  void finish(const Outcome& outcome) override;
  // Finishes a live stream's History with the records that are still open, calls `ask`, and then takes that back.
  void finish_for_now(const RecordBatch& open, const Outcome& outcome, const std::function<void()>& ask);

  void on(const Slice& slice);
  void on(const Wait& wait);
  void on(const Break& missing);
  void on(const Migration& migration);
  void on(const Interrupt& interrupt);
  void on(const Gap& gap);
  void on(const Fact& fact);

 private:
  struct Thread {
    Turn turn;  // The present one, so far.
    bool has_wait = false;
    bool selected = false;
    std::uint32_t details = 0;  // Into `details_`, from 1.
  };
  // Only threads with call chains or facts have these.
  struct Details {
    SiteEvidence present;                // Of the present turn.
    SiteEvidence next;                   // If the thread left now.
    StackId blocked_at = StackId::None;  // The last chain of a sleep in state D at the present Site.
    bool next_lasts = false;
    bool asleep_before = false;
    Nanos first_sample = unknown;  // Of the present turn.
    Nanos timer_due = 0;
    std::uint32_t slack = 0;
    Nanos fired_at = unknown;
    Nanos lateness = 0;
    SiteId timeout_site = SiteId::None;  // Of the last turns, if timers ended them and the thread barely ran.
    std::size_t timeouts = 0;
  };
  struct Cpu {
    Hold last;
    Nanos interrupted_until = 0;
    Interval device_softirq{0, 0};  // The softirqs that followed a device's last interrupt.
  };

  Details& details_of(Thread& thread);
  void hold(const Slice& slice);
  void describe_ender(const Waker& waker, Nanos time, Turn& turn);
  void end_turn(TaskId id, Thread& thread, Nanos end);
  void add_details(TaskId id, Details& details, Turn& turn);
  void on_activity(const Fact& fact, Details& details);
  void on_timer(const Fact& fact, Nanos lateness, std::uint32_t slack);
  void note(const Fact& fact, TaskId other = TaskId::None);

  History& history_;
  Filter& filter_;
  bool with_cpus_;
  StableVector<Thread> threads_;
  StableVector<Details> details_;
  StableVector<Cpu> cpus_;
  tsl::robin_map<std::uint32_t, TaskRef> timers_;  // Who set each.
  SliceStacks slices_{history_.slices};
  Nanos last_gap_end_ = unknown;
};

}  // namespace timehist
