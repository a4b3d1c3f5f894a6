// timehist-simulate: writes a simulated recording of any size, for benchmarks and for trying things out.
#include <boost/program_options.hpp>
#include <iostream>
#include <utility>

#include "test/support/formats/trace_writer.h"
#include "test/support/kernel/simulator.h"

int main(int argc, char** argv) try {
  namespace po = boost::program_options;
  using namespace timehist::test;
  SimulationOptions options;
  std::string format = "perf";
  std::string output;
  bool starves = false;
  const auto setting = [](auto& value) { return po::value(&value)->default_value(value); };
  po::options_description flags("usage: timehist-simulate [OPTIONS] -o FILE");
  auto add = flags.add_options();
  add("help,h", "show this help");
  add("seed", setting(options.seed), "the same seed gives the same file");
  add("cpus", setting(options.cpus), "CPUs");
  add("threads", setting(options.threads), "threads that live throughout");
  add("events", setting(options.events), "events, at least");
  add("short-lived", setting(options.short_lived), "threads that start and end along the way");
  add("resolution", setting(options.resolution), "times are multiples of so many nanoseconds");
  add("irq-events", po::bool_switch(&options.irq_events), "record the entry and exit of interrupts");
  add("call-chains", po::bool_switch(&options.call_chains), "record call chains");
  add("odd-names", po::bool_switch(&options.odd_names), "use names that are hard to parse");
  add("starved", po::bool_switch(&starves), "add the thread `starved`, which is woken at the start and never runs");
  add("format", setting(format), "one of the formats below");
  add("output,o", po::value(&output)->required(), "the file to write");
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(flags).positional({}).run(), given);
  if (given.count("help")) {
    std::cout << flags << "\nformats:\n";
    for (const std::string& name : format_names()) std::cout << "  " << name << '\n';
    return 0;
  }
  po::notify(given);
  const auto writer = named_writer(output, simulated_setup(options), format);
  bool has_woken = false;
  const auto write = [&](const KernelEvent& event) {
    writer->add(event);
    if (!starves || event.type != EventType::Waking || std::exchange(has_woken, true)) return;
    KernelEvent second = event;
    second.other = {4'000'000, "starved"};
    writer->add(second);
  };
  simulate(options, write, nullptr);
  writer->finish();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "timehist-simulate: " << error.what() << '\n';
  return 1;
}
