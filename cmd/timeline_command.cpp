#include "cmd/command.h"

namespace timehist {
namespace {

class TimelineCommand : public Command {
 public:
  void add_options(Options& /*options*/) override {}
  int run() override { throw Error("'timeline' is not written yet"); }
};

}  // namespace

const CommandInfo timeline_command{"timeline", "not written yet", "", "", make_command<TimelineCommand>};

}  // namespace timehist
