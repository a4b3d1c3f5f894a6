#include "cmd/command.h"

namespace timehist {
namespace {

class RecordCommand : public Command {
 public:
  void add_options(Options& /*options*/) override {}
  int run() override { throw Error("'record' is not written yet"); }
};

}  // namespace

const CommandInfo record_command{"record", "not written yet", "", "", make_command<RecordCommand>};

}  // namespace timehist
