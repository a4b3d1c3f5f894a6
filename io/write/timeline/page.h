// The timeline as one web page that needs nothing else. Every figure is put in here, and the page's script only draws.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/views/latency.h"
#include "core/views/timeline/overview.h"
#include "io/write/output_file.h"
#include "io/write/timeline/page_columns.h"
#include "io/write/why/words/sentences.h"

namespace timehist {

struct PageContent {
  const NameTable& names;
  const Outcome& outcome;
  const Survey& survey;
  const Overview& overview;
  const Latency& latency;
  std::string title;
  std::string subtitle;
  const Findings& findings;
  Sentences sentences;
  std::vector<std::pair<std::string, std::string>> facts = {};
  std::vector<std::string> warnings = {};
};

// The stalls of a story that the page lists.
std::span<const Cycle> page_repeats(const Story& story);

void write_page(const PageContent& content, PageColumns& columns, OutputFile& file);

}  // namespace timehist
