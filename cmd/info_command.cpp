#include "cmd/command.h"

namespace timehist {
namespace {

class InfoCommand : public Command {
 public:
  void add_options(Options& /*options*/) override {}
  int run() override { throw Error("'info' is not written yet"); }
};

}  // namespace

const CommandInfo info_command{"info", "not written yet", "", "", make_command<InfoCommand>};

}  // namespace timehist
