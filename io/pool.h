// Buffers to reuse. Writing to memory that another core holds in its cache can cost more than the work itself, so a
// buffer goes back to the thread that took it, and the latest is taken first.
#pragma once

#include <tbb/enumerable_thread_specific.h>

#include <memory>
#include <mutex>
#include <vector>

namespace timehist {

template <typename T>
class Pool {
 public:
  std::unique_ptr<T> take() {
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) return std::make_unique<T>();
    std::unique_ptr<T> item = std::move(free_.back());
    free_.pop_back();
    return item;
  }
  void give(std::unique_ptr<T> item) {
    const std::scoped_lock lock(mutex_);
    free_.push_back(std::move(item));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> free_;
};

template <typename T>
class PoolPerThread {
  struct GiveBack {
    Pool<T>* pool;
    void operator()(T* item) const { pool->give(std::unique_ptr<T>(item)); }
  };

 public:
  using Loan = std::unique_ptr<T, GiveBack>;  // It must end before the pool does.

  Loan borrow() {
    Pool<T>& pool = pools_.local();
    return {pool.take().release(), GiveBack{&pool}};
  }

 private:
  tbb::enumerable_thread_specific<Pool<T>> pools_;
};

}  // namespace timehist
