// Renders a Table. In JSON a report is one object on one line, with an array of row objects for each table.
#pragma once

#include <vector>

#include "core/base/name_table.h"
#include "core/model/record.h"
#include "core/model/table.h"
#include "io/write/output.h"

namespace timehist {

void print_table(const Table& table, Format format, Output& out);
// The rows alone, to follow those of a table with the same columns.
void print_more_csv(const Table& table, Output& out);

// Several tables as one JSON object.
void print_json(const std::vector<const Table*>& tables, Output& out);

// A cell as the text format shows it, unpadded.
std::string cell_text(const Cell& cell, Unit unit);

// Adds the columns tid, pid and comm to CSV and JSON.
void add_task_columns(Table& table, const NameTable& names, const std::function<TaskRef(std::size_t row)>& task);
void add_cgroup_column(Table& table, const NameTable& names, const std::function<NameId(std::size_t row)>& path);

}  // namespace timehist
