#include "io/read/tracepoint/state_table.h"

#include <cctype>
#include <cstdlib>
#include <string>

namespace timehist {

StateTable::StateTable(std::string_view letters) {
  by_lowest_bit_.fill(TaskState::Preempted);
  for (std::size_t bit = 0; bit < std::min(letters.size(), by_lowest_bit_.size()); ++bit) {
    by_lowest_bit_[bit] = letters[bit] == 'x' ? TaskState::Dead : static_cast<TaskState>(letters[bit]);
  }
  small_[0] = TaskState::Runnable;
  for (std::uint32_t state = 1; state < small_.size(); ++state) {
    // No kernel combines the three lowest bits, so such a value is an index. It stays a digit for StateRepair.
    small_[state] =
        std::has_single_bit(state) ? by_lowest_bit_[std::countr_zero(state)] : static_cast<TaskState>('0' + state);
  }
}

StateTable StateTable::from_print_format(std::string_view print_format) {
  const std::string text(print_format);
  std::string letters;
  // Each flag reads { 0x01, "S" }.
  for (std::size_t at = text.find('{'); at != std::string::npos; at = text.find('{', at + 1)) {
    const auto value = static_cast<std::uint32_t>(std::strtoul(&text[at + 1], nullptr, 0));
    const std::size_t quote = text.find('"', at);
    if (!std::has_single_bit(value) || quote == std::string::npos) continue;
    if (!std::isalpha(static_cast<unsigned char>(text[quote + 1]))) continue;
    const auto bit = static_cast<std::size_t>(std::countr_zero(value));
    if (bit >= letters.size()) letters.resize(bit + 1, static_cast<char>(TaskState::Unknown));
    letters[bit] = text[quote + 1];
  }
  // Some kernels leave the names of the constants in the text; all of those have today's bits.
  return StateTable(letters.empty() ? since_linux_4_14 : letters);
}

}  // namespace timehist
