#include "io/symbols/user_symbols.h"

#include <cxxabi.h>
#include <fmt/format.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>

namespace timehist {
namespace {

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  if (!text) return symbol;
  std::string name = text.get();
  int depth = 0;
  for (std::size_t at = name.rfind(')'); at < name.size(); --at) {
    depth += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
    if (depth == 0) return name.find("::", name.rfind(')')) == std::string::npos ? name.substr(0, at) : name;
  }
  return name;
}

std::string some_of(const std::set<std::string>& paths) {
  return *paths.begin() + (paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "");
}

}  // namespace

std::string UserSymbols::name_at(const Mapping* mapping, const std::string& listed_build_id, std::uint64_t address) {
  if (!mapping || mapping->file->path.starts_with("//")) {  // The kernel's name for memory without a file.
    outside_files_ = true;
    return {};
  }
  FileIdentity identity = *mapping->file;
  if (identity.build_id.empty()) identity.build_id = listed_build_id;
  auto found = images_.find(identity);
  if (found == images_.end()) found = images_.emplace(identity, load(identity)).first;
  const Image& image = found->second;
  const auto linked = image.file ? image.file->address_of(address - mapping->start + mapping->offset) : std::nullopt;
  if (const Symbol* symbol = linked ? image.symbols.find(*linked) : nullptr)
    return demangled(std::string(symbol->name));
  if (!identity.path.starts_with('[')) (image.file ? stripped_ : absent_).insert(identity.path);  // [vdso] is no file.
  return {};
}

UserSymbols::Image UserSymbols::load(const FileIdentity& identity) const {
  Image image{open_recorded(identity)};
  if (!image.file) return image;
  std::vector<Symbol> symbols = image.file->functions_and_labels();
  const std::string build_id = image.file->build_id();
  for (const std::string& path : {debug_path(build_id, symfs_), cached_path(build_id, "debug")}) {
    std::unique_ptr<ElfFile> file = ElfFile::open(path);
    // Prelinking moves a program's addresses, and not those in its debug file.
    if (!file || file->build_id() != build_id || file->code_start() != image.file->code_start()) continue;
    const std::vector<Symbol> more = file->functions_and_labels();
    symbols.insert(symbols.end(), more.begin(), more.end());
    image.debug_file = std::move(file);
    image.debug_file->close();
    break;
  }
  image.file->close();
  std::erase_if(symbols, [](const Symbol& symbol) { return symbol.size == 0; });
  image.symbols = SymbolTable(std::move(symbols));
  return image;
}

std::unique_ptr<ElfFile> UserSymbols::open_recorded(const FileIdentity& identity) const {
  const std::string& build_id = identity.build_id;
  const std::string own_path = identity.path.starts_with('/') ? symfs_ + identity.path : "";
  for (const std::string& path : {own_path, cached_path(build_id, "elf"), cached_path(build_id, "vdso")}) {
    std::unique_ptr<ElfFile> file = ElfFile::open(path);
    if (!file) continue;
    if (build_id.empty() ? !symfs_.empty() || is_unchanged(*file, identity) : same_build(build_id, file->build_id()))
      return file;
  }
  return nullptr;
}

// A file that is built again often gets its old inode back, but with a new generation.
bool UserSymbols::is_unchanged(const ElfFile& file, const FileIdentity& identity) const {
  struct stat status {};
  if (fstat(file.fd(), &status) != 0 || status.st_ino != identity.inode) return false;
  std::array<std::uint32_t, 2> generation{};  // The call is declared with a long, and file systems store an int.
  if (identity.generation != 0 && ioctl(file.fd(), FS_IOC_GETVERSION, generation.data()) == 0 &&
      generation[0] != identity.generation) {
    return false;
  }
  return std::tie(status.st_mtim.tv_sec, status.st_mtim.tv_nsec) <= std::tie(recorded_.tv_sec, recorded_.tv_nsec);
}

std::string UserSymbols::advice() const {
  std::vector<std::string> parts;
  if (!absent_.empty())
    parts.push_back(
        fmt::format("{} not here as recorded (give --symfs a copy of that machine's files)", some_of(absent_)));
  if (!stripped_.empty())
    parts.push_back(fmt::format("{} without symbols (install the debug symbols)", some_of(stripped_)));
  if (outside_files_) parts.emplace_back("frames outside any file (build with -fno-omit-frame-pointer)");
  return parts.empty() ? "" : fmt::format("some user frames are addresses: {}", fmt::join(parts, "; "));
}

}  // namespace timehist
