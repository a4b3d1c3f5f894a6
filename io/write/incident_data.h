// Incidents as JSON, and as CSV with a row for each.
#pragma once

#include <span>

#include "io/write/incident_text.h"
#include "io/write/output.h"

namespace timehist {

// A recorded event that belongs to an incident, in raw text.
struct EventLine {
  Nanos time = 0;
  CpuId cpu = 0;
  std::string name;
  std::string text;
};

// `events` holds a list for each of the first incidents.
void print_incident_data(std::span<const Incident> incidents, const std::vector<std::vector<EventLine>>& events,
                         const NameTable& names, const IncidentText::ChainOf& chain, Format format, Output& out);

}  // namespace timehist
