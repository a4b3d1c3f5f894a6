#include "io/record/unwind/used_frames.h"

#include <fmt/core.h>

#include <ctime>
#include <limits>
#include <string>

#include "io/record/kernel/running_kernel.h"
#include "io/symbols/kernel_symbols.h"
#include "io/symbols/symbol_sources.h"
#include "io/symbols/user_symbols.h"

namespace timehist {
namespace {

void add_user_names(const UsedFrames::InFile& file, StoredNames& names) {
  if (!file.elf || file.elf->fd() < 0) return;
  UserSymbols symbols("", {std::numeric_limits<std::time_t>::max(), 0}, false);
  // By its own path a file leads to its debug file too.
  FileIdentity source = file.identity;
  const std::unique_ptr<ElfFile> there = ElfFile::open(source.path);
  if (!there || !same_build(source.build_id, there->build_id()))
    source.path = fmt::format("/proc/self/fd/{}", file.elf->fd());
  for (const std::uint64_t offset : file.offsets)
    names.add(file.identity, offset, 1, symbols.names_at(source, offset).function);
}

}  // namespace

StoredNames UsedFrames::names() const {
  StoredNames names;
  for (const InFile& file : user) add_user_names(file, names);
  if (kernel.empty() || running_kernel().listing().empty()) return names;
  const KernelSymbols symbols({.kallsyms = running_kernel().listing()}, "", {});
  for (const std::uint64_t frame : kernel) {
    for (const Symbol& symbol : {symbols.function_at(frame), symbols.function_at(frame - 1)})
      names.add({std::string(RecordedKernel::path)}, symbol.address, symbol.size, symbol.name);
  }
  return names;
}

}  // namespace timehist
