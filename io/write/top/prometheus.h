// Running totals in Prometheus's text format.
#pragma once

#include <string>

#include "core/live/running_totals.h"

namespace timehist {

std::string prometheus_text(const RunningTotals& totals);

}  // namespace timehist
