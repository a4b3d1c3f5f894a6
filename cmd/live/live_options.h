// The options of every command that records the running kernel.
#pragma once

#include <string>

#include "cmd/cli/options.h"
#include "core/select/filter.h"
#include "io/record/flight/window_keeper.h"

namespace timehist {

class LiveOptions {
 public:
  void add_event_options(Options& options);                                           // What is recorded, and how.
  void add_window_options(Options& options, const std::string& default_time = "5s");  // --keep and --keep-size.
  void add_file_options(Options& options);  // Compression. Each command words its own -o, which sets `path`.

  // Throws UsageError. `watched` are the filters that are applied to the live stream.
  void check(const Criteria& watched) const;

  void keep_by_default(Nanos time) { keep_time_ = known(keep_time_) ? keep_time_ : time; }

  EventChoice events() const;
  bool compresses() const { return !no_compress_; }
  bool limits_window() const { return known(keep_time_) || keep_bytes_ != 0; }
  WindowLimits window_limits() const;

  std::string path = "perf.data";

 private:
  EventChoice choice_;
  bool no_bpf_ = false;
  bool compress_ = false;
  bool no_compress_ = false;
  Nanos keep_time_ = unknown;
  std::size_t keep_bytes_ = 0;
};

}  // namespace timehist
