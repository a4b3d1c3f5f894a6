#include "cmd/command.h"
#include "cmd/session.h"
#include "io/write/states_printer.h"

namespace timehist {
namespace {

// A selection of so few threads gets the detailed table without asking.
constexpr std::size_t few_threads = 8;

class StatesCommand : public Command {
 public:
  void add_options(Options& options) override {
    options.choice("by", "only this table (default: all three; in CSV, thread)", layout_.only,
                   {{"thread", StatesTable::Threads}, {"process", StatesTable::Processes}, {"cpu", StatesTable::Cpus}});
    options.count("top", "only the N threads and processes that ran longest", layout_.top, 1, 1'000'000'000);
    options.flag("detail", "add each state's count, mean, min and max to the text", layout_.detail);
    common_.add_to(options);
  }

  int run() override {
    Session session(common_.input, common_.criteria);
    layout_.format = common_.output.format;
    States states(session.filter());
    CpuLoad load(session.filter());
    Pass pass{{&states}};
    if (layout_.has(StatesTable::Cpus)) pass.sinks.push_back(&load);
    const Outcome& outcome = session.run(pass).outcome;
    layout_.detail |= common_.criteria.by_task() && states.threads().size() <= few_threads;

    Output out = common_.output.open();
    print_states(states, load, outcome.tasks, session.names(), session.filter(), layout_, out);
    session.report(out);
    return Success;
  }

 private:
  CommonOptions common_;
  StatesLayout layout_;
};

}  // namespace

const CommandInfo states_command{"states", "where each thread's, process's and CPU's time went", "",
                                 "  timehist states --top 10                  the busiest threads, and the CPUs\n"
                                 "  timehist states -p myapp --detail         each state's count, mean, min and max\n"
                                 "  timehist states --by cpu --format csv     load and run queues\n",
                                 make_command<StatesCommand>};

}  // namespace timehist
