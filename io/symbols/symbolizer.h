// Turns a trace's stacks into the names of their frames. Any thread may ask, during a pass or after it. Nothing is
// loaded until a frame needs it. A frame whose name is not certain is given as its address.
// A chain ends before the first return address that is not in code, since from there on the frame pointers are chance.
#pragma once

#include <optional>

#include "core/base/chain_table.h"
#include "io/read/source/source.h"
#include "io/symbols/jit_symbols.h"
#include "io/symbols/kernel_symbols.h"
#include "io/symbols/stored_names.h"
#include "io/symbols/user_symbols.h"

namespace timehist {

struct ChainSettings {
  static constexpr std::size_t deepest = 1 << 13;  // More than a sample can hold.

  SymbolSources sources;
  std::size_t max_stack = 5;
  NameList excluded;           // Frames to drop, which do not count towards the depth.
  bool inlined_frames = true;  // They take DWARF, which may be slow to read.
  bool is_live = false;        // The processes still run, so a container's files can be reached through them.

  // As in perf, two more are taken for the scheduler's own frames, which are then dropped.
  std::size_t frames_taken() const { return max_stack + 2; }
  std::size_t frames_needed() const { return excluded.empty() ? frames_taken() : deepest; }
};

// Its texts last as long as the symbolizer does.
struct StackFrame {
  std::uint64_t address = 0;
  std::string_view name;  // Empty if not certain.
  std::string_view file;  // The path of a user frame's file, if it is in one.
  bool in_kernel = false;
};

class Symbolizer {
 public:
  // Throws Error if a path in the settings cannot be read.
  Symbolizer(Trace& trace, ChainSettings settings);

  struct Resolved {
    CallChain chain;
    Epoch epoch;  // In which the stack has these names.
  };

  // `time` is when the thread left the CPU: a Slice's end, or a Wait's `left`. If that is unknown, user frames stay
  // addresses. The chain lasts as long as this does. StackId::None has no frames.
  CallChain chain(StackId stack, Nanos time) { return resolve(stack, time).chain; }
  Resolved resolve(StackId stack, Nanos time);

  struct Frames {
    std::vector<StackFrame> frames;  // Innermost first.
    Epoch epoch;
  };
  // All of a stack, whatever the settings. It is not remembered.
  Frames frames(StackId stack, Nanos time);
  bool is_excluded(std::string_view name) const;

  // For the addresses in tracepoints. They never change, so they need no lock.
  const KernelSymbols& kernel_symbols();

  // For a stream that goes on. The names that were found stay.
  void release_unused_files();

  // For stderr, after the last use: why frames were addresses, and how to get names. Empty if none were.
  std::vector<std::string> advice() const;

 private:
  Resolved resolve_anew(StackId stack, Nanos time);
  // Calls `take` with each frame until it returns false.
  template <typename Take>
  Epoch walk(StackId stack, Nanos time, Take take);
  const KernelSymbols& kernel();
  const StoredNames& stored();
  std::string_view kernel_frame(std::uint64_t address);
  const Mapping* mapping_at(Tid pid, Nanos time, std::uint64_t address);
  const UserSymbols::Names& names_in_file(Tid pid, const Mapping& mapping, std::uint64_t address);
  bool is_excluded(const StackFrame& frame) const;

  const StackTable& stacks_;
  AddressSpaces& spaces_;
  ChainSettings settings_;
  std::mutex mutex_;
  std::optional<KernelSymbols> kernel_;
  std::optional<StoredNames> stored_;
  UserSymbols user_;
  JitSymbols generated_;
  bool lacks_kernel_names_ = false;
  bool lacks_mappings_ = false;
  StableVector<Resolved> latest_;                                                           // By StackId.
  std::map<std::pair<const FileIdentity*, std::uint64_t>, UserSymbols::Names> user_names_;  // By offset in the file.
  ChainTable chains_;
};

}  // namespace timehist
