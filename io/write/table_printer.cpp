#include "io/write/table_printer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/base/digits.h"
#include "io/base/name_forms.h"
#include "io/base/stages.h"
#include "io/base/units.h"
#include "io/write/parallel_lines.h"

namespace timehist {
namespace {

std::vector<const Column*> columns_with(const Table& table, std::string Column::*label) {
  std::vector<const Column*> columns;
  for (const Column& column : table.columns) {
    if (!(column.*label).empty()) columns.push_back(&column);
  }
  return columns;
}

void append_data(const Cell& cell, Format format, std::string& line) {
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    std::array<char, 32> text;
    line.append(text.data(), digits::put_signed(text.data(), *integer) - text.data());
  } else if (const auto* real = std::get_if<double>(&cell); real && std::isfinite(*real)) {
    line += decimal_text(*real, 3);
  } else if (const auto* text = std::get_if<std::string>(&cell)) {
    line += format == Format::Json ? json_string(*text) : csv_field(*text);
  } else if (const auto* literal = std::get_if<Literal>(&cell)) {
    line += literal->json;
  } else if (format == Format::Json) {
    line += "null";
  }
}

void print_csv(const Table& table, Output& out) {
  const std::vector<const Column*> columns = columns_with(table, &Column::key);
  std::string line;
  for (const Column* column : columns) line += csv_field(column->key) + (column == columns.back() ? '\n' : ',');
  out.write(line);
  print_more_csv(table, out);
}

void print_json_rows(const Table& table, Output& out) {
  const std::vector<const Column*> columns = columns_with(table, &Column::key);
  std::vector<std::string> keys;
  keys.reserve(columns.size());
  for (const Column* column : columns) keys.push_back((keys.empty() ? '{' : ',') + json_string(column->key) + ':');
  const auto append = [&](std::size_t row, std::string& text) {
    if (row > 0) text += ',';
    for (std::size_t i = 0; i < columns.size(); ++i) append_data(columns[i]->cell(row), Format::Json, text += keys[i]);
    text += '}';
  };
  write_lines(table.rows, append, out);
}

void print_text(const Table& table, Output& out) {
  const std::vector<const Column*> columns = columns_with(table, &Column::title);
  // Column widths come from the first rows alone, so that a huge table need not be held in memory. Tables are sorted
  // greatest first, so those rows are the widest.
  constexpr std::size_t block_rows = 100;
  const std::size_t measured_rows = std::min(table.rows, 20 * block_rows);
  std::vector<std::string> measured(measured_rows * columns.size());
  const auto text_at = [&columns](std::size_t row, std::size_t i) {
    return cell_text(columns[i]->cell(row), columns[i]->unit);
  };
  in_parallel((measured_rows + block_rows - 1) / block_rows, [&](std::size_t block) {
    for (std::size_t row = block * block_rows; row < std::min((block + 1) * block_rows, measured_rows); ++row) {
      for (std::size_t i = 0; i < columns.size(); ++i) measured[row * columns.size() + i] = text_at(row, i);
    }
  });
  std::vector<std::size_t> widths;
  widths.reserve(columns.size());
  for (const Column* column : columns) widths.push_back(display_width(column->title));
  for (std::size_t cell = 0; cell < measured.size(); ++cell) {
    std::size_t& width = widths[cell % columns.size()];
    width = std::max(width, display_width(measured[cell]));
  }
  const auto lay_out = [&](const auto& text_of, const auto& footnote_of, std::string& line) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string text = text_of(i);
      const bool left = columns[i]->unit == Unit::Text;
      const std::size_t start = line.size();
      const std::size_t gap = widths[i] - std::min(widths[i], display_width(text));
      line.append(text.size() + gap + 2, ' ');
      text.copy(&line[start + (left ? 0 : gap)], text.size());
      line[line.size() - 2] = footnote_of(*columns[i]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
  };
  std::string heading;
  lay_out([&columns](std::size_t i) { return columns[i]->title; }, [](const Column&) { return ' '; }, heading);
  out.print("{}\n", out.styled(style::bold, heading));
  const auto append = [&](std::size_t row, std::string& text) {
    lay_out([&](std::size_t i) { return row < measured_rows ? measured[row * columns.size() + i] : text_at(row, i); },
            [row](const Column& column) { return column.footnote ? column.footnote(row) : ' '; }, text);
    text += '\n';
  };
  write_lines(table.rows, append, out);
}

}  // namespace

std::string cell_text(const Cell& cell, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&cell)) return terminal_text(*text);
  if (const auto* real = std::get_if<double>(&cell)) {
    return unit == Unit::Percent ? decimal_text(*real, 1) + "%" : decimal_text(*real, 2);
  }
  const auto* integer = std::get_if<std::int64_t>(&cell);
  if (!integer) return "-";
  return unit == Unit::Duration ? duration_text(*integer)
         : unit == Unit::Time   ? time_text(*integer)
                                : std::to_string(*integer);
}

void print_more_csv(const Table& table, Output& out) {
  const std::vector<const Column*> columns = columns_with(table, &Column::key);
  const auto append = [&columns](std::size_t row, std::string& text) {
    for (const Column* column : columns) {
      append_data(column->cell(row), Format::Csv, text);
      text += column == columns.back() ? '\n' : ',';
    }
  };
  write_lines(table.rows, append, out);
}

void print_table(const Table& table, Format format, Output& out) {
  switch (format) {
    case Format::Text: return print_text(table, out);
    case Format::Csv: return print_csv(table, out);
    case Format::Json: return print_json({&table}, out);
  }
}

void print_json(const std::vector<const Table*>& tables, Output& out) {
  for (const Table* table : tables) {
    out.print("{}{}:[", table == tables.front() ? "{" : "],", json_string(table->name));
    print_json_rows(*table, out);
  }
  out.write("]}\n");
}

void add_cgroup_column(Table& table, const NameTable& names, const std::function<NameId(std::size_t row)>& path) {
  table.add("cgroup", "cgroup", Unit::Text, [path, &names](std::size_t row) {
    return path(row) == NameId::None ? Cell() : Cell(std::string(names[path(row)]));
  });
}

void add_task_columns(Table& table, const NameTable& names, const std::function<TaskRef(std::size_t row)>& task) {
  table.add("tid", "", Unit::Count, [task](std::size_t row) { return if_known(task(row).tid); });
  table.add("pid", "", Unit::Count, [task](std::size_t row) { return if_known(task(row).pid); });
  table.add("comm", "", Unit::Text, [task, &names](std::size_t row) {
    const TaskRef ref = task(row);
    return ref.is_idle()                              ? Cell("<idle>")
           : ref.exists() || ref.name != NameId::None ? Cell(std::string(names[ref.name]))
                                                      : Cell();
  });
}

}  // namespace timehist
