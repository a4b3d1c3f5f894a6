#include "io/base/errands.h"

#include <algorithm>
#include <utility>

namespace timehist {

void Errands::post(Errand& errand) {
  errand.done_ = false;
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(&errand);
}

bool Errands::finish(Errand& errand) {
  const bool was_done = errand.done_;
  while (!errand.done_) {
    Errand* const next = take(&errand);
    next ? run(*next, owner_) : errand.done_.wait(false);
  }
  if (errand.failure_) std::rethrow_exception(std::exchange(errand.failure_, nullptr));
  return was_done;
}

void Errands::help(Item item) {
  while (Errand* const next = take(nullptr)) run(*next, item.thread);
}

// The oldest, if the preferred one is not waiting.
Errand* Errands::take(const Errand* preferred) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) return nullptr;
  auto found = preferred ? std::find(waiting_.begin(), waiting_.end(), preferred) : waiting_.begin();
  if (found == waiting_.end()) found = waiting_.begin();
  Errand* const taken = *found;
  waiting_.erase(found);
  return taken;
}

void Errands::run(Errand& errand, std::size_t worker) {
  try {
    errand.run(worker);
  } catch (const std::exception&) {
    errand.failure_ = std::current_exception();
  }
  errand.done_ = true;
  errand.done_.notify_all();
}

}  // namespace timehist
