#include "test/support/csv.h"

#include <stdexcept>
#include <utility>

namespace timehist::test {
namespace {

std::vector<std::vector<std::string>> split_csv_cells(const std::string& text) {
  std::vector<std::vector<std::string>> lines;
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' && quoted && text[i + 1] == '"')
      cells.back() += text[++i];
    else if (c == '"')
      quoted = !quoted;
    else if (c == ',' && !quoted)
      cells.emplace_back();
    else if (c == '\n' && !quoted)
      lines.push_back(std::exchange(cells, std::vector<std::string>(1)));
    else
      cells.back() += c;
  }
  if (quoted || cells.size() > 1 || !cells[0].empty()) throw std::runtime_error("the CSV ends in mid-line");
  return lines;
}

const std::string& csv_cell(const CsvRow& row, const std::string& column) {
  const auto found = row.find(column);
  if (found == row.end()) throw std::runtime_error("the CSV has no column " + column);
  return found->second;
}

}  // namespace

CsvRows parse_csv(const std::string& text) {
  auto lines = split_csv_cells(text);
  CsvRows rows;
  for (std::size_t line = 1; line < lines.size(); ++line) {
    if (lines[line].size() != lines[0].size())
      throw std::runtime_error("CSV line " + std::to_string(line + 1) + " is not as long as the header");
    CsvRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < lines[0].size(); ++i) row[lines[0][i]] = std::move(lines[line][i]);
  }
  return rows;
}

std::optional<std::int64_t> number_in(const CsvRow& row, const std::string& column) {
  const std::string& cell = csv_cell(row, column);
  if (cell.empty()) return std::nullopt;
  std::size_t used = 0;
  const std::int64_t number = std::stoll(cell, &used);
  if (used != cell.size()) throw std::runtime_error(column + " is not an integer: " + cell);
  return number;
}

std::vector<std::string> column_of(const CsvRows& rows, const std::string& column) {
  std::vector<std::string> cells;
  cells.reserve(rows.size());
  for (const CsvRow& row : rows) cells.push_back(csv_cell(row, column));
  return cells;
}

CsvRows rows_where(const CsvRows& rows, const std::string& column, const std::string& value) {
  CsvRows found;
  for (const CsvRow& row : rows)
    if (csv_cell(row, column) == value) found.push_back(row);
  return found;
}

}  // namespace timehist::test
