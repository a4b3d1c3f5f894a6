// One recording with one set of filters, over as many passes as a command needs.
#pragma once

#include <optional>

#include "cmd/common_options.h"
#include "cmd/pipeline.h"

namespace timehist {

class Session {
 public:
  enum class Passes { One, Many };  // For many, a stream is first copied to a temporary file.

  Session(const InputOptions& input, const Criteria& criteria, Passes passes = Passes::One);

  Trace& trace() { return trace_; }
  const NameTable& names() const { return trace_.names; }
  Filter& filter() { return filter_; }

  // The first pass. What it finds about the recording is what report() tells.
  const PassResult& run(const Pass& pass);
  const PassResult& result() const { return *result_; }
  // A later pass, which gives each thread the same TaskId.
  PassResult run_again(const Pass& pass) { return run_pass(trace_, filter_, pass); }

  // Flushes the results, and then gives the caveats on stderr. Throws Error if the recording was corrupt.
  void report(Output& out) const;
  std::vector<std::string> caveats() const;

 private:
  void select_processes();

  Trace trace_;
  Filter filter_;
  std::optional<PassResult> result_;
};

}  // namespace timehist
