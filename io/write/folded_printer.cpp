#include "io/write/folded_printer.h"

#include <algorithm>
#include <map>

#include "io/write/name_forms.h"

namespace timehist {

void print_folded(const OffCpuStacks& stacks, const NameTable& names, Output& out) {
  const auto frame_text = [](std::string_view raw) {
    std::string text = terminal_text(raw);
    std::replace(text.begin(), text.end(), ';', ':');
    return text;
  };
  std::map<std::string, Nanos> lines;
  for (const auto& [key, time] : stacks.times()) {
    std::string line = frame_text(names[key.first]);
    std::for_each(key.second->rbegin(), key.second->rend(),
                  [&](std::string_view frame) { (line += ';') += frame_text(frame); });
    lines[line] += time;
  }
  for (const auto& [line, time] : lines) {
    if (time >= microsecond) out.print("{} {}\n", line, time / microsecond);
  }
}

}  // namespace timehist
