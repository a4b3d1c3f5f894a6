// Formats the lines of a long report on several threads, and writes them in order.
#pragma once

#include <functional>
#include <string>

#include "io/write/output.h"

namespace timehist {

// Calls append(row, text) once for each row. The calls for different rows may overlap.
void write_lines(std::size_t rows, const std::function<void(std::size_t row, std::string& text)>& append, Output& out);

}  // namespace timehist
