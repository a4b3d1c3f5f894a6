// Where symbols are looked for, and how a file is known to be the recorded one.
#pragma once

#include <string>
#include <string_view>

namespace timehist {

struct SymbolSources {
  std::string kallsyms;
  std::string vmlinux;
  std::string symfs;  // A copy of the recorded machine's root.
};

// perf's copy of a file, such as "elf" or "kallsyms", in its build-id cache. Empty if there can be none.
std::string cached_path(std::string_view build_id, std::string_view kind);
// Where a distribution's package of debug symbols puts them, under `root`.
std::string debug_path(std::string_view build_id, std::string_view root);

// A recording keeps 20 bytes of a build id, and old ones pad a shorter one with zeros.
bool same_build(std::string_view recorded, std::string_view actual);

}  // namespace timehist
