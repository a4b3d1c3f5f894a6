// Incidents as JSON, and as CSV with a row for each.
#pragma once

#include <span>

#include "io/write/incident_text.h"
#include "io/write/output.h"

namespace timehist {

void print_incident_data(std::span<const Incident> incidents, const NameTable& names,
                         const IncidentText::ChainText& chain, Format format, Output& out);

}  // namespace timehist
