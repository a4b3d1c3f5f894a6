#include "cmd/command.h"

namespace timehist {
namespace {

class SpanCommand : public Command {
 public:
  void add_options(Options& /*options*/) override {}
  int run() override { throw Error("'span' is not written yet"); }
};

}  // namespace

const CommandInfo span_command{"span", "not written yet", "", "", make_command<SpanCommand>};

}  // namespace timehist
