#include <chrono>
#include <mutex>
#include <utility>

#include "cmd/live/live_recording.h"
#include "cmd/live/live_words.h"
#include "cmd/top/tick_source.h"
#include "io/record/flight/stall_watch.h"
#include "io/record/kernel/this_machine.h"

namespace timehist {
namespace {

class LiveSource : public TickSource {
 public:
  LiveSource(TopPlan& plan, const LiveOptions& options)
      : duration_(plan.duration), recording_(options, plan.monitor.criteria) {
    auto watch = std::make_unique<StallWatch>(recording_.opened(), StallPlan{plan.monitor, plan.interval, plan.take});
    watch_ = watch.get();
    window_ = &recording_.keep_window(std::move(watch), 0, [this](const SavedWindow& saved) { tell_of(saved); });
    news_ = absent_tasks(plan.monitor.criteria, recording_.census());
    recording_.start(process_);
  }

  bool is_live() const override { return true; }

  bool step(int input) override {
    const Nanos left = known(duration_) ? duration_ - recording_.elapsed() : end_of_time;
    if (left > 0 && recording_.round(process_, left, input)) return true;
    stop();
    watch_->finish();
    return false;
  }

  Monitor& monitor() override { return watch_->monitor(); }
  std::optional<WallClock> wall_clock() const override {
    return WallClock{std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count() -
                     kernel_time()};
  }
  void save() override { window_->request_save(); }

  std::vector<std::string> take_news() override {
    const std::scoped_lock lock(mutex_);
    return std::exchange(news_, {});
  }

  void close() override {
    stop();
    window_->finish_saves();
    if (const std::uint64_t lost = recording_.progress().counts.lost; lost > 0)
      news_.push_back(loss_text(lost, "a stall may have gone unseen"));
  }

 private:
  void stop() {
    if (!std::exchange(has_stopped_, true)) recording_.stop(process_);
  }

  // On the thread that saved it.
  void tell_of(const SavedWindow& saved) {
    const std::scoped_lock lock(mutex_);
    news_.insert(news_.end(), saved.notes.begin(), saved.notes.end());
    news_.push_back(saved.failure.empty() ? saved_text(saved) : saved.failure);
  }

  Nanos duration_;
  std::mutex mutex_;
  std::vector<std::string> news_;
  RecorderProcess process_;
  LiveRecording recording_;
  StallWatch* watch_ = nullptr;  // These two belong to the recording.
  WindowKeeper* window_ = nullptr;
  bool has_stopped_ = false;
};

}  // namespace

std::unique_ptr<TickSource> watch_this_machine(TopPlan& plan, const LiveOptions& options) {
  return std::make_unique<LiveSource>(plan, options);
}

}  // namespace timehist
