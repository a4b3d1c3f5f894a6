#include "io/stages.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace timehist {
namespace {

std::size_t chosen_thread_count = 0;

class StageRun {
 public:
  explicit StageRun(const std::vector<Stage>& stages) : stages_(stages), turns_(stages.size()) {}

  void work(std::size_t thread) {
    for (std::size_t number = issued_++; number < end_; number = issued_++) {
      try {
        carry({number, thread});
      } catch (...) {
        end_at(number, std::current_exception());
      }
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct alignas(128) Turn {
    std::atomic<std::size_t> item = 0;
  };

  void carry(Item item) {
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      const bool in_order = stages_[i].mode == Stage::InOrder;
      if (in_order) wait_until([&] { return turns_[i].item == item.number || item.number >= end_; });
      if (item.number >= end_) return;
      if (!stages_[i].step(item)) end_at(item.number + 1, nullptr);
      if (in_order) ++turns_[i].item;
      wake_sleepers();
    }
  }

  void end_at(std::size_t end, const std::exception_ptr& failure) {
    const std::scoped_lock lock(mutex_);
    if (end > end_ || (end == end_ && failure)) return;
    end_ = end;
    failure_ = failure;
    changed_.notify_all();
  }

  void wake_sleepers() {
    if (sleepers_ == 0) return;
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
  }

  // A turn usually comes sooner than a sleeping thread could be woken.
  template <typename Condition>
  void wait_until(Condition&& holds) {
    for (int tries = 0; tries < 2000; ++tries) {
      if (holds()) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, holds);
    --sleepers_;
  }

  const std::vector<Stage>& stages_;
  std::vector<Turn> turns_;  // By stage.
  alignas(128) std::atomic<std::size_t> issued_ = 0;
  alignas(128) std::atomic<int> sleepers_ = 0;
  std::atomic<std::size_t> end_ = ~std::size_t{0};  // The first item that is dropped.
  std::exception_ptr failure_;                      // Of that item.
  std::mutex mutex_;
  std::condition_variable changed_;
};

// None if the machine has more than the set can hold.
cpu_set_t allowed_cpus() {
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  return cpus;
}

// The kernel often starts a thread on its parent's CPU, and leaves it there for longer than a whole run takes.
void send_elsewhere(std::jthread& thread) {
  const cpu_set_t allowed = allowed_cpus();
  cpu_set_t others = allowed;
  CPU_CLR(sched_getcpu(), &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof others, &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
}

}  // namespace

std::size_t thread_count() {
  constexpr int most_useful = 4;  // The stages that go in order leave nothing for more to do.
  if (chosen_thread_count == 0) {
    const cpu_set_t allowed = allowed_cpus();
    const int count = CPU_COUNT(&allowed);
    chosen_thread_count = count > 0 ? std::min(count, most_useful) : most_useful;
  }
  return chosen_thread_count;
}

void set_thread_count(std::size_t count) { chosen_thread_count = count; }

void run_stages(const std::vector<Stage>& stages) {
  StageRun run(stages);
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < thread_count())
      send_elsewhere(helpers.emplace_back(&StageRun::work, &run, helpers.size() + 1));
  } catch (const std::system_error&) {  // Under a limit on processes, fewer threads do the same work.
  }
  run.work(0);
  helpers.clear();
  run.rethrow_failure();
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& function) {
  const auto step = [&](Item item) {
    if (item.number < count) function(item.number);
    return item.number + 1 < count;
  };
  if (count > 1) return run_stages({{Stage::Parallel, step}});
  step({});
}

}  // namespace timehist
