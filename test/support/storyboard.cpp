#include "test/support/storyboard.h"

#include <fmt/format.h>

#include <filesystem>

#include "test/support/made_tracepoint.h"

namespace timehist::test {
namespace {

constexpr std::uint64_t user_text = 0x100000;
constexpr std::uint64_t kernel_text = 0xffffffff81000000;
constexpr std::uint64_t text_size = 0x100000;
constexpr std::uint64_t function_size = 0x100;
constexpr int net_rx = 3;

}  // namespace

Storyboard::Storyboard(int cpus, Evidence evidence) : schedule_(cpus), is_plain_(evidence == Evidence::Plain) {
  for (int cpu = 0; cpu < cpus; ++cpu) running_.push_back(idle_thread(cpu));
  schedule_.mmap({kernel_text, text_size, kernel_text, "[kernel.kallsyms]_text"});
  for (int cpu = 1; cpu < cpus; ++cpu) on(cpu).switch_to({900 + cpu, "passer-by"}).sleep();
  on(0);
}

Storyboard& Storyboard::on(int cpu) {
  cpu_ = cpu;
  return until(now_);
}

Storyboard& Storyboard::after(Ns length) { return until(now_ + length); }

Storyboard& Storyboard::until(Ns time) {
  now_ = time;
  schedule_.at(now_, cpu_);
  return *this;
}

Storyboard& Storyboard::in(Where where) {
  next_sites_[running().tid] = std::move(where);
  return *this;
}

Storyboard& Storyboard::switch_to(const Thread& next, Leaves state) {
  const int tid = running().tid;
  const Where where = std::exchange(next_sites_[tid], {});
  std::vector<std::uint64_t> stack;
  if (tid != 0 && !is_plain_) {
    const auto callers = chain_of(where.functions, {});
    if (!where.kernel.empty()) stack = chain_of(where.functions, where.kernel);
    tell("site", {{"pid", tid}, {"arg0", where.object}, {"arg1", where.argument}}, {"call", where.call});
    tell("caller", {{"pid", tid}});
    schedule_.with_chain(callers);
  }
  schedule_.switch_to(next, state);
  if (!stack.empty()) schedule_.with_chain(stack);
  running_.at(cpu_) = next;
  return *this;
}

Storyboard& Storyboard::unseen_switch_to(const Thread& next) {
  schedule_.running(next);
  running_.at(cpu_) = next;
  return *this;
}

Storyboard& Storyboard::sleep(Leaves state) { return switch_to(idle_thread(cpu_), state); }

Storyboard& Storyboard::wake(const Thread& thread, RaisedIn context) {
  schedule_.wake(thread, context);
  return *this;
}

Storyboard& Storyboard::hand_to(const Thread& thread, Leaves state) { return wake(thread).switch_to(thread, state); }

Storyboard& Storyboard::rouse(const Thread& thread, Leaves state) {
  return wake(thread, RaisedIn::HardIrq).switch_to(thread, state);
}

Storyboard& Storyboard::packet_after(Ns length, const Thread& thread) {
  after(length - 4_us).schedule_.irq_entry(9, "eth0");
  after(2_us).schedule_.irq_exit(9).softirq_entry(net_rx);
  after(2_us).schedule_.wake(thread, RaisedIn::SoftIrq).softirq_exit(net_rx);
  return switch_to(thread, Leaves::Preempted);
}

Storyboard& Storyboard::preempted_by(const Thread& rival, Ns length) {
  const Thread self = running();
  return rouse(rival).after(length).switch_to(self);
}

Storyboard& Storyboard::work(Ns length, const Lines& functions, const Lines& kernel) {
  const Ns end = now_ + length;
  for (Ns time = now_ + 500_us; time < end && !is_plain_; time += 1_ms) {
    const auto stack = until(time).chain_of(functions, kernel);
    tell("sample", {{"pid", running().tid}}).schedule_.with_chain(stack);
  }
  return until(end);
}

Storyboard& Storyboard::softirq(int vector, Ns length) {
  schedule_.softirq_entry(vector);
  after(length).schedule_.softirq_exit(vector);
  return *this;
}

Storyboard& Storyboard::end_frame(const Thread& next) {
  return after(1_ms).in({"clock_nanosleep", {"wait_for_frame"}}).switch_to(next.tid == 0 ? idle_thread(cpu_) : next);
}

Storyboard& Storyboard::frames(int count) {
  const Thread self = running();
  for (int i = 0; i < count; ++i) end_frame().after(9_ms).rouse(self);
  return *this;
}

Storyboard& Storyboard::requests(int count) {
  const Thread self = running();
  for (int i = 0; i < count; ++i) after(1_ms).in({"epoll_wait", {"wait_for_request"}}).sleep().packet_after(9_ms, self);
  return *this;
}

Storyboard& Storyboard::tell(const std::string& name, const Numbers& numbers,
                             const std::pair<std::string, std::string>& text) {
  if (is_plain_) return *this;
  std::vector<MadeField> fields;
  Bytes record = made_record();
  for (const auto& [field, value] : numbers) {
    fields.push_back({"u64 " + field, 8});
    record.u64(value);
  }
  if (!text.first.empty()) {
    fields.push_back({"__data_loc char[] " + text.first});
    record.u32((text.second.size() + 1) << 16 | (record.size() + 4)).c_string(text.second);
  }
  if (!tracepoints_.contains(name)) {
    const int id = 900 + static_cast<int>(tracepoints_.size());
    tracepoints_[name] = made_tracepoint("timehist:" + name, id, fields, "\"\"");
  }
  schedule_.event(tracepoints_[name], record.str());
  return *this;
}

Storyboard& Storyboard::put_in_cgroup(const Thread& thread, const std::string& path) {
  return tell("cpu_group", {{"pid", thread.tid}}, {"path", path});
}

// User functions are generated code, since a map of that is the shortest way to name them.
std::vector<std::uint64_t> Storyboard::chain_of(const Lines& functions, const Lines& kernel) {
  if (!functions.empty() && mapped_processes_.insert(running().pid).second)
    schedule_.mmap({user_text, text_size, 0, "//anon"});
  std::vector<std::uint64_t> chain;
  const auto add = [&chain](std::uint64_t marker, const Lines& names, Addresses& addresses, std::uint64_t text) {
    if (!names.empty()) chain.push_back(marker);
    for (const std::string& name : names)
      chain.push_back(addresses.emplace(name, text + function_size * (addresses.size() + 1)).first->second + 0x10);
  };
  add(kernel_frames, kernel, kernel_functions_, kernel_text);
  add(user_frames, functions, user_functions_, user_text);
  return chain;
}

Arguments Storyboard::write_symbols(const TempDir& dir) const {
  std::string map;
  for (const auto& [name, address] : user_functions_)
    map += fmt::format("{:x} {:x} {}\n", address, function_size, name);
  std::filesystem::create_directory(dir / "tmp");
  for (const int pid : mapped_processes_) write_file(dir / fmt::format("tmp/perf-{}.map", pid), map);
  std::string kallsyms = fmt::format("{:x} T _text\n{:x} T _etext\n", kernel_text, kernel_text + text_size);
  for (const auto& [name, address] : kernel_functions_) kallsyms += fmt::format("{:x} T {}\n", address, name);
  return {"--symfs", dir.path(), "--kallsyms", write_file(dir / "kallsyms", kallsyms)};
}

}  // namespace timehist::test
