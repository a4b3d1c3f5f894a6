#include "io/symbols/symbol_sources.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>
#include <memory>
#include <optional>

#include "io/read/bytes/unpacker.h"

namespace timehist {
namespace {

std::string build_id_folder(std::string_view build_id) {
  std::string folder;
  for (const char byte : build_id) folder += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return ".build-id/" + folder.insert(2, 1, '/');
}

}  // namespace

std::string unpacked(std::string bytes) {
  const std::optional<Packing> packing = packing_of(bytes);
  if (!packing) return bytes;
  InputBuffer plain(unpacked_stream(InputBuffer(std::make_shared<ViewStream>(bytes)), *packing));
  plain.need(max_section_size);
  return std::string(plain.data());
}

Descriptor open_regular_file(const std::string& path, int flags) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return Descriptor();
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags));
}

std::string cached_path(std::string_view build_id, std::string_view kind) {
  const char* const chosen = std::getenv("PERF_BUILDID_DIR");
  const char* const home = std::getenv("HOME");
  if (build_id.empty() || (!chosen && !home)) return {};
  return fmt::format("{}{}/{}/{}", chosen ? chosen : home, chosen ? "" : "/.debug", build_id_folder(build_id), kind);
}

std::string debug_path(std::string_view build_id, std::string_view root) {
  return build_id.empty() ? "" : fmt::format("{}/usr/lib/debug/{}.debug", root, build_id_folder(build_id));
}

bool same_build(std::string_view recorded, std::string_view actual) {
  const auto kept = [](std::string_view id) {
    std::string bytes(id);
    bytes.resize(20);
    return bytes;
  };
  return !recorded.empty() && !actual.empty() && kept(recorded) == kept(actual);
}

}  // namespace timehist
