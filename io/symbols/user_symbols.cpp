#include "io/symbols/user_symbols.h"

#include <fmt/format.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <string_view>

#define HAVE_DECL_BASENAME 1  // Or libiberty declares it again, and differently.
#include <libiberty/demangle.h>

#include "io/symbols/function_meanings.h"

namespace timehist {
namespace {

std::string demangled(std::string_view symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(cplus_demangle(std::string(symbol).c_str(), DMGL_AUTO), std::free);
  return std::string(text ? text.get() : symbol);
}

std::string some_of(const std::set<std::string>& paths) {
  return *paths.begin() + (paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "");
}

}  // namespace

UserSymbols::Names UserSymbols::names_at(const FileIdentity& identity, std::uint64_t offset, std::string_view stored,
                                         const std::string& root) {
  auto found = images_.find(identity);
  if (found == images_.end()) found = images_.emplace(identity, load(identity, root)).first;
  Image& image = found->second;
  image.was_used = true;
  const auto linked = image.file ? image.file->address_of(offset) : std::nullopt;
  if (image.file && !linked) return {.is_data = true};
  Names names;
  if (const Symbol* symbol = linked ? image.symbols.find(*linked) : nullptr) {
    names.function = demangled(symbol->name);
  } else if (!stored.empty()) {
    names.function = stored;
  } else if (!identity.path.starts_with('[')) {  // [vdso] is no file.
    (image.file ? stripped_ : absent_).insert(identity.path);
  }
  if (linked && image.inlined) {
    for (const std::string_view symbol : image.inlined->at(*linked)) names.inlined.push_back(demangled(symbol));
  }
  return names;
}

void UserSymbols::release_unused() {
  for (auto image = images_.begin(); image != images_.end();)
    image = std::exchange(image->second.was_used, false) ? std::next(image) : images_.erase(image);
}

UserSymbols::Image UserSymbols::load(const FileIdentity& identity, const std::string& root) const {
  Found program = open_recorded(identity, root);
  if (!program.file) return {};
  Found debug = open_debug_file(*program.file, identity.path);
  Image image;
  // What is inlined in the C library explains nothing, and its DWARF is slow to unpack.
  const Found& described = debug.file && debug.file->has_dwarf() ? debug : program;
  if (with_inlined_ && !is_runtime_library(identity.path) && described.file->has_dwarf())
    image.inlined = std::make_unique<InlinedCalls>(*described.file, described.path, symfs_);

  image.file = std::move(program.file);
  image.debug_file = debug.file ? std::move(debug.file) : image.file->packed_symbols();
  std::vector<Symbol> symbols;
  for (ElfFile* file : {image.file.get(), image.debug_file.get()}) {
    if (!file) continue;
    const std::vector<Symbol> more = file->functions_and_labels();
    symbols.insert(symbols.end(), more.begin(), more.end());
    file->close();
  }
  std::erase_if(symbols, [](const Symbol& symbol) { return symbol.size == 0; });
  image.symbols = SymbolTable(std::move(symbols));
  return image;
}

// The places are GDB's. libdw's own search knows nothing of --symfs, and may go to the network.
UserSymbols::Found UserSymbols::open_debug_file(const ElfFile& program, const std::string& recorded_path) const {
  const std::string build_id = program.build_id();
  const ElfFile::DebugLink link = program.debug_link();
  std::vector<std::string> paths{debug_path(build_id, symfs_), cached_path(build_id, "debug")};
  if (!link.name.empty() && recorded_path.starts_with('/')) {
    const std::string folder = recorded_path.substr(0, recorded_path.rfind('/') + 1);
    for (const std::string& place : {folder, folder + ".debug/", "/usr/lib/debug" + folder}) {
      if (place + link.name != recorded_path) paths.push_back(symfs_ + place + link.name);
    }
  }
  for (const std::string& path : paths) {
    std::unique_ptr<ElfFile> file = ElfFile::open(path);
    // Prelinking moves a program's addresses, and not those in its debug file.
    if (!file || file->code_start() != program.code_start()) continue;
    if (build_id.empty() ? file->checksum() == link.checksum : file->build_id() == build_id)
      return {std::move(file), path};
  }
  return {};
}

UserSymbols::Found UserSymbols::open_recorded(const FileIdentity& identity, const std::string& root) const {
  const std::string& build_id = identity.build_id;
  const std::string own_path = identity.path.starts_with('/') ? symfs_ + identity.path : "";
  const std::string rooted = identity.path.starts_with('/') && !root.empty() ? root + identity.path : "";
  for (const std::string& path : {own_path, rooted, cached_path(build_id, "elf"), cached_path(build_id, "vdso")}) {
    std::unique_ptr<ElfFile> file = ElfFile::open(path);
    if (!file) continue;
    if (build_id.empty() ? !symfs_.empty() || is_unchanged(*file, identity) : same_build(build_id, file->build_id()))
      return {std::move(file), path};
  }
  return {};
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

std::vector<std::string> UserSymbols::advice() const {
  std::vector<std::string> parts;
  if (!absent_.empty())
    parts.push_back(
        fmt::format("{} not here as recorded (give --symfs a copy of that machine's files)", some_of(absent_)));
  if (!stripped_.empty())
    parts.push_back(fmt::format("{} without symbols (install the debug symbols)", some_of(stripped_)));
  return parts;
}

}  // namespace timehist
