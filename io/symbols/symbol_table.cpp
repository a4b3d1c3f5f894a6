#include "io/symbols/symbol_table.h"

#include <algorithm>
#include <tuple>

namespace timehist {

SymbolTable::SymbolTable(std::vector<Symbol> symbols) : symbols_(std::move(symbols)) {
  const auto lower = [](const Symbol& a, const Symbol& b) { return a.address < b.address; };
  if (!std::is_sorted(symbols_.begin(), symbols_.end(), lower)) std::sort(symbols_.begin(), symbols_.end(), lower);
}

const Symbol* SymbolTable::find(std::uint64_t address) const {
  const auto obscurity = [](const Symbol& symbol) {
    return std::tuple(symbol.name.find_first_not_of('_'), symbol.binding, symbol.name.size(), symbol.name);
  };
  const auto after = std::partition_point(symbols_.begin(), symbols_.end(),
                                          [address](const Symbol& symbol) { return symbol.address <= address; });
  const Symbol* best = nullptr;
  for (auto alias = after; alias != symbols_.begin() && (--alias)->address == after[-1].address;) {
    if (address - alias->address < alias->size && (!best || obscurity(*alias) < obscurity(*best))) best = &*alias;
  }
  return best;
}

}  // namespace timehist
