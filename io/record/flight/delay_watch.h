// Looks for a long delay in a live stream, with the decoder, scheduler and filter that read files.
//
// Those remember every task and name that they have met. To stay in fixed memory, a fresh set is started when they
// have grown, and takes over once it has seen the beginning of every delay that could still pass the threshold.
#pragma once

#include <memory>
#include <optional>

#include "core/select/filter.h"
#include "io/record/flight/trigger.h"
#include "io/record/kernel/perf_events.h"

namespace timehist {

class DelayWatch : public Trigger {
 public:
  static constexpr std::size_t default_growth = 20'000;

  // `criteria.min_delay` is the threshold. `growth` is how many more tasks and names call for a fresh start.
  DelayWatch(const OpenedEvents& opened, Criteria criteria, std::size_t growth = default_growth);
  ~DelayWatch() override;

  void select_tree(Tid pid) override;
  void add(std::string_view records) override;
  void end_round() override;
  void finish() override;

  const std::optional<Caught>& caught() const override { return ended_ && !open_first_ ? ended_ : open_; }
  Nanos judged() const override { return judged_; }
  Nanos threshold() const override { return criteria_.min_delay; }
  void arm_again() override;

  std::size_t tasks_held() const;

 private:
  class Follower;

  void judge();
  void renew();

  const OpenedEvents& opened_;
  Criteria criteria_;
  std::size_t growth_;
  std::size_t renewal_size_ = 0;
  std::unique_ptr<Follower> follower_;
  std::unique_ptr<Follower> successor_;
  std::optional<Caught> ended_;
  std::optional<Caught> open_;
  bool open_first_ = false;
  Nanos judged_ = 0;
};

// The recorder's own delays are of no interest. A command, too, bears its name until the exec.
bool has_recorder_name(const TaskRef& task, const NameTable& names);
bool is_recorder(const TaskRef& task, const NameTable& names);

}  // namespace timehist
