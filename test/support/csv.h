// Reads CSV with a header line, strictly: a row of the wrong length or an open quote throws.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace timehist::test {

using CsvRow = std::map<std::string, std::string>;
using CsvRows = std::vector<CsvRow>;

CsvRows parse_csv(const std::string& text);

// These throw if there is no such column. An empty cell is an empty number.
std::optional<std::int64_t> number_in(const CsvRow& row, const std::string& column);
std::vector<std::string> column_of(const CsvRows& rows, const std::string& column);
CsvRows rows_where(const CsvRows& rows, const std::string& column, const std::string& value);

}  // namespace timehist::test
