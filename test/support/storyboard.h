// Draws a timeline step by step, with the evidence that `timehist record` adds: calls, stacks, samples and other facts.
// Each step is taken by the thread that runs on the present CPU, and time passes only where a step says so.
//
//   Storyboard s;
//   s.start(app).in({"fsync", {"commit"}}).sleep(Leaves::Blocked).after(30_ms).rouse(app).frames();
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "test/support/kernel/schedule.h"
#include "test/support/recording.h"

namespace timehist::test {

// Frames are innermost first.
struct Where {
  std::string call;
  Lines functions = {};
  Lines kernel = {};
  std::uint64_t object = 0;  // The call's first two arguments.
  std::uint64_t argument = 0;
};

class Storyboard {
 public:
  // A plain trace leaves out every fact and stack, as `perf sched record` does.
  enum class Evidence { Full, Plain };
  using Numbers = std::vector<std::pair<std::string, std::int64_t>>;

  // The CPUs but the first are seen to go idle.
  explicit Storyboard(int cpus = 1, Evidence evidence = Evidence::Full);

  Storyboard& on(int cpu);
  Storyboard& after(Ns length);
  Storyboard& until(Ns time);
  Ns now() const { return now_; }

  // Where the running thread will next leave its CPU.
  Storyboard& in(Where where);
  Storyboard& switch_to(const Thread& next, Leaves state = Leaves::Sleeping);
  // The same, by a switch that the trace lacks.
  Storyboard& unseen_switch_to(const Thread& next);
  Storyboard& sleep(Leaves state = Leaves::Sleeping);
  Storyboard& wake(const Thread& thread, RaisedIn context = RaisedIn::Task);
  // The thread is woken, by the running one or by an interrupt, and gets the CPU at once.
  Storyboard& hand_to(const Thread& thread, Leaves state = Leaves::Sleeping);
  Storyboard& rouse(const Thread& thread, Leaves state = Leaves::Preempted);
  // The same, by a packet from a network card that comes after `length`.
  Storyboard& packet_after(Ns length, const Thread& thread);
  // The rival takes the CPU for `length`, and gives it back.
  Storyboard& preempted_by(const Thread& rival, Ns length);
  // Runs for `length`, with a sample in the middle of each millisecond.
  Storyboard& work(Ns length, const Lines& functions, const Lines& kernel = {});
  Storyboard& softirq(int vector, Ns length);

  // Healthy cycles of 1 ms in every 10: frames are paced by a timer, and requests come from the network.
  // Both end as the next cycle begins.
  Storyboard& frames(int count = 12);
  Storyboard& requests(int count = 12);
  Storyboard& start(const Thread& thread) { return switch_to(thread).frames(); }
  // Does the work of one more frame, and goes to its rest.
  Storyboard& end_frame(const Thread& next = {});

  // The event timehist:`name`, with these fields and one of text.
  Storyboard& tell(const std::string& name, const Numbers& numbers,
                   const std::pair<std::string, std::string>& text = {});
  Storyboard& put_in_cgroup(const Thread& thread, const std::string& path);

  // For any other step. It is at the present time and CPU.
  Schedule& schedule() { return schedule_; }
  const Trace& trace() const { return schedule_.trace(); }
  // Writes the names of the functions into `dir`, and gives the options that find them.
  Arguments write_symbols(const TempDir& dir) const;

 private:
  using Addresses = std::map<std::string, std::uint64_t>;

  const Thread& running() const { return running_.at(cpu_); }
  std::vector<std::uint64_t> chain_of(const Lines& functions, const Lines& kernel);

  Schedule schedule_;
  bool is_plain_;
  Ns now_ = 0;
  int cpu_ = 0;
  std::vector<Thread> running_;
  std::map<int, Where> next_sites_;  // By tid.
  std::map<std::string, TracepointText> tracepoints_;
  Addresses user_functions_;
  Addresses kernel_functions_;
  std::set<int> mapped_processes_;
};

}  // namespace timehist::test
