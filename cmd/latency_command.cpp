#include "cmd/command.h"

namespace timehist {
namespace {

class LatencyCommand : public Command {
 public:
  void add_options(Options& /*options*/) override {}
  int run() override { throw Error("'latency' is not written yet"); }
};

}  // namespace

const CommandInfo latency_command{"latency", "not written yet", "", "", make_command<LatencyCommand>};

}  // namespace timehist
