// Text that was pasted from a web page or a mail may have no-break spaces where the tool printed spaces.
#include <algorithm>
#include <array>

#include "io/read/text/event_line.h"
#include "io/read/text/line_reader.h"
#include "io/read/text/sched_fields.h"
#include "io/read/tracepoint/tracepoint_role.h"

namespace timehist {
namespace {

// The size of the one that `text` begins with, or 0. Latin-1's would also match inside a character of UTF-8.
std::size_t no_break_space_at(std::string_view text, bool may_be_latin_1) {
  for (const std::string_view space : {"\xc2\xa0", "\xe2\x80\x87", "\xe2\x80\xaf"}) {
    if (text.starts_with(space)) return space.size();
  }
  return may_be_latin_1 && text.starts_with('\xa0') ? 1 : 0;
}

std::string_view without_margin(std::string_view text) {
  while (const std::size_t size = text.starts_with(' ') ? 1 : no_break_space_at(text, true)) text.remove_prefix(size);
  return text;
}

std::array<std::string_view, 3> task_names_in(std::string_view text) {
  EventLine line;
  if (!parse_event_line(text, line) || !line.event.ends_with(':')) return {};
  const std::string_view word = line.event.substr(0, line.event.size() - 1);
  const auto role = role_of(word.substr(word.find(':') + 1));
  SchedFields fields;
  if (!role || !is_sched_tracepoint(role->kind) || !parse_sched_fields(role->kind, without_margin(line.body), fields))
    return {};
  return {without_margin(line.lead), fields.task.name, fields.leaver.name};
}

}  // namespace

std::size_t free_of_no_break_spaces(std::string_view text) {
  constexpr std::size_t most = 8 << 10;
  text = text.substr(0, most);
  for (const char sign : {'\xa0', '\xe2'}) text = text.substr(0, text.find(sign));
  return text.size();
}

std::string with_plain_spaces(std::string_view line) {
  const auto names = task_names_in(line);
  std::string plain;
  for (std::string_view rest = line; !rest.empty();) {
    const auto holds = [at = rest.data()](std::string_view name) {
      return !name.empty() && at >= name.data() && at < name.data() + name.size();
    };
    const std::size_t size = no_break_space_at(rest, plain.empty() || static_cast<unsigned char>(plain.back()) < 0x80);
    const bool is_space = size > 0 && std::none_of(names.begin(), names.end(), holds);
    plain += is_space ? ' ' : rest.front();
    rest.remove_prefix(is_space ? size : 1);
  }
  return plain;
}

}  // namespace timehist
