// The names of functions in programs and libraries. A file is read when a frame first falls in it, and only if it is
// the one that was mapped: by its build id, or else by its inode and its not having changed since the recording.
#pragma once

#include <cstdint>
#include <ctime>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/read/source/address_spaces.h"
#include "io/symbols/elf_file.h"
#include "io/symbols/inlined_calls.h"
#include "io/symbols/symbol_sources.h"

namespace timehist {

class UserSymbols {
 public:
  // `recorded` is when the recording was last written.
  UserSymbols(std::string symfs, std::timespec recorded, bool with_inlined)
      : symfs_(std::move(symfs)), recorded_(recorded), with_inlined_(with_inlined) {}

  // C++ and Rust names come demangled, without their parameters.
  struct Names {
    std::string function;              // Empty if not known.
    std::vector<std::string> inlined;  // Into it, innermost first.
    bool is_data = false;              // The file has no code there.
  };
  // `stored` is the name that the recording has for that place, if any. `root` is one more place to look in.
  Names names_at(const FileIdentity& identity, std::uint64_t offset, std::string_view stored = {},
                 const std::string& root = {});
  // Frees the symbols of the files that were not asked about since the last call. They are read again if needed.
  void release_unused();
  // Why names were missing, and the remedies.
  std::vector<std::string> advice() const;

 private:
  struct Image {
    std::unique_ptr<ElfFile> file;
    std::unique_ptr<ElfFile> debug_file;
    SymbolTable symbols;
    std::unique_ptr<InlinedCalls> inlined;
    bool was_used = false;
  };
  struct Found {
    std::unique_ptr<ElfFile> file;
    std::string path;
  };

  Image load(const FileIdentity& identity, const std::string& root) const;
  Found open_recorded(const FileIdentity& identity, const std::string& root) const;
  Found open_debug_file(const ElfFile& program, const std::string& recorded_path) const;
  bool is_unchanged(const ElfFile& file, const FileIdentity& identity) const;

  std::string symfs_;
  std::timespec recorded_;
  bool with_inlined_;
  std::map<FileIdentity, Image> images_;
  std::set<std::string> absent_;    // Paths.
  std::set<std::string> stripped_;  // Likewise.
};

}  // namespace timehist
