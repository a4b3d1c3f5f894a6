#include "cmd/command.h"

namespace timehist {
namespace {

class DiffCommand : public Command {
 public:
  void add_options(Options& /*options*/) override {}
  int run() override { throw Error("'diff' is not written yet"); }
};

}  // namespace

const CommandInfo diff_command{"diff", "not written yet", "", "", make_command<DiffCommand>};

}  // namespace timehist
