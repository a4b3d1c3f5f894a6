// The frames that a recording has met. Naming them is slow, so this is a copy that any thread can work on.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "io/read/source/address_spaces.h"
#include "io/symbols/elf_file.h"
#include "io/symbols/stored_names.h"

namespace timehist {

struct UsedFrames {
  struct InFile {
    FileIdentity identity;
    std::shared_ptr<const ElfFile> elf;  // Only for its descriptor. Null if it could not be opened.
    std::vector<std::uint64_t> offsets;
  };

  StoredNames names() const;

  std::vector<InFile> user;
  std::vector<std::uint64_t> kernel;
};

}  // namespace timehist
