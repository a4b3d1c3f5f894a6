#include "io/base/errands.h"

#include <atomic>
#include <deque>
#include <stdexcept>
#include <vector>

#include "test/support/catch.h"

namespace timehist::test {
namespace {

struct CountedErrand : Errand {
  void run(std::size_t worker) override {
    was_alone = (*in_use)[worker]++ == 0;
    ++runs;
    --(*in_use)[worker];
    if (fails) throw std::runtime_error("failed");
  }

  std::vector<std::atomic<int>>* in_use = nullptr;
  bool fails = false;
  bool was_alone = false;
  int runs = 0;
};

}  // namespace

TEST_CASE("each errand runs once, and what it throws reaches the stage that needs it") {
  set_thread_count(GENERATE(1, 2, 5));
  constexpr std::size_t count = 3000;
  constexpr std::size_t lead = 9;
  Errands errands;
  std::vector<std::atomic<int>> in_use(errands.worker_count());
  std::deque<CountedErrand> all(count + lead);
  const auto post = [&](std::size_t i) {
    all[i].in_use = &in_use;
    all[i].fails = i % 1000 == 7;
    errands.post(all[i]);
  };
  for (std::size_t i = 0; i < lead; ++i) post(i);
  std::vector<std::size_t> failed;
  std::size_t right = 0;
  const auto use = [&](Item item) {
    post(item.number + lead);
    try {
      errands.finish(all[item.number]);
    } catch (const std::runtime_error&) {
      failed.push_back(item.number);
    }
    right += all[item.number].runs == 1 && all[item.number].was_alone ? 1 : 0;
    return item.number + 1 < count;
  };
  run_stages({stage_of(Stage::Parallel, &errands, &Errands::help), {Stage::InOrder, use}});
  set_thread_count(0);
  CHECK(right == count);
  CHECK(failed == std::vector<std::size_t>{7, 1007, 2007});
}

}  // namespace timehist::test
