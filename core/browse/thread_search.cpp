#include "core/browse/thread_search.h"

#include <array>
#include <cctype>
#include <string>

namespace timehist {
namespace {

enum class Closeness { Thread, Name, Process, Start, Part, None };

void append_in_lower_case(std::string& text, std::string_view more) {
  for (const unsigned char c : more) text += static_cast<char>(std::tolower(c));
}

// `label` is only room to work in.
Closeness closeness_of(std::string_view query, const TaskRef& task, std::string_view name, std::string& label) {
  const std::string tid = std::to_string(task.tid);
  label.clear();
  append_in_lower_case(label, name);
  ((label += '[') += tid) += ']';
  if (query == tid || query == label) return Closeness::Thread;
  if (query.size() == name.size() && label.starts_with(query)) return Closeness::Name;
  if (task.pid != no_tid && query == std::to_string(task.pid)) return Closeness::Process;
  if (tid.starts_with(query) || label.starts_with(query)) return Closeness::Start;
  return label.find(query) != std::string::npos ? Closeness::Part : Closeness::None;
}

}  // namespace

std::vector<TaskId> find_threads(const History& history, std::span<const TaskId> threads, std::string_view text) {
  std::string query;
  append_in_lower_case(query, text);
  // The rows of other commands name a thread as name[tid/pid].
  if (const std::size_t slash = query.find('/', query.rfind('[')); slash != std::string::npos)
    query.erase(slash) += ']';
  std::array<std::vector<TaskId>, index_of(Closeness::None)> matches;
  std::string label;
  for (const TaskId id : threads) {
    const Closeness closeness = closeness_of(query, history.task(id).ref, history.name_of(id), label);
    if (closeness != Closeness::None) matches[index_of(closeness)].push_back(id);
  }
  std::vector<TaskId> found;
  for (const std::vector<TaskId>& some : matches) found.insert(found.end(), some.begin(), some.end());
  return found;
}

}  // namespace timehist
