#include "cmd/run/inquest.h"

#include "io/base/stages.h"

namespace timehist {

Inquest::Inquest(Session& session, const ChainSettings& chains, bool cpus)
    : session_(session),
      symbols_(session.trace(), chains),
      places_(symbols_, chains.max_stack == ChainSettings::deepest ? ChainPlaces::Chain::Telling
                                                                   : ChainPlaces::Chain::ToMaxStack),
      history_(spill_, places_, session.names(), session.trace().stacks),
      historian_(history_, session.filter(), cpus) {
  history_.in_parallel = in_parallel;
}

const PassResult& Inquest::run(Pass pass, bool call_chains) {
  pass.sinks.push_back(&historian_);
  pass.read.stacks = call_chains;
  const PassResult& result = session_.run(pass);
  history_.outcome = &result.outcome;
  return result;
}

}  // namespace timehist
