// Work that an ordered stage will soon need, and that any thread may do before then in a parallel stage.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <exception>
#include <mutex>

#include "io/base/stages.h"

namespace timehist {

class Errand {
 public:
  virtual ~Errand() = default;

 private:
  friend class Errands;

  // No two errands run at once with the same `worker`, so it can index scratch space.
  virtual void run(std::size_t worker) = 0;

  std::atomic<bool> done_ = false;
  std::exception_ptr failure_;
};

class Errands {
 public:
  std::size_t worker_count() const { return owner_ + 1; }
  bool has_helpers() const { return owner_ > 1; }

  // These two are for the ordered stage. An errand may be posted again, but must outlast the stages.
  void post(Errand& errand);
  // Runs it unless another thread has begun to, and throws what it threw. Returns whether it was done already.
  bool finish(Errand& errand);

  // The step of the parallel stage: runs errands until none is waiting.
  void help(Item item);

 private:
  Errand* take(const Errand* preferred);
  static void run(Errand& errand, std::size_t worker);

  std::size_t owner_ = thread_count();  // The ordered stage's number as a worker.
  std::mutex mutex_;
  std::deque<Errand*> waiting_;
};

}  // namespace timehist
