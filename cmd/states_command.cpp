#include "cmd/command.h"

namespace timehist {
namespace {

class StatesCommand : public Command {
 public:
  void add_options(Options& /*options*/) override {}
  int run() override { throw Error("'states' is not written yet"); }
};

}  // namespace

const CommandInfo states_command{"states", "not written yet", "", "", make_command<StatesCommand>};

}  // namespace timehist
