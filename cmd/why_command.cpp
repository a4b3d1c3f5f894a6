#include "cmd/command.h"

namespace timehist {
namespace {

class WhyCommand : public Command {
 public:
  void add_options(Options& /*options*/) override {}
  int run() override { throw Error("'why' is not written yet"); }
};

}  // namespace

const CommandInfo why_command{"why", "not written yet", "", "", make_command<WhyCommand>};

}  // namespace timehist
