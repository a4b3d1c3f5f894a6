// Function names by address.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace timehist {

struct Symbol {
  enum class Binding : std::uint8_t { Global, Weak, Local };

  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string_view name;
  Binding binding = Binding::Global;
};

// The names are not copied, so their text must outlive the table.
class SymbolTable {
 public:
  SymbolTable() = default;
  explicit SymbolTable(std::vector<Symbol> symbols);

  // The function that holds the address, by the most public of its names; null if there is none.
  const Symbol* find(std::uint64_t address) const;
  const std::vector<Symbol>& all() const { return symbols_; }

 private:
  std::vector<Symbol> symbols_;
};

}  // namespace timehist
