// A zstd stream at a level that keeps up with a busy machine.
#pragma once

#include <zstd.h>

#include <memory>
#include <string>
#include <string_view>

#include "core/base/error.h"

namespace timehist {

class ZstdPacker {
 public:
  // Below 0 the few literals stay as they are. Beside level 1, both packing and unpacking take up to a third less time,
  // for a file that is up to a fifth larger.
  static constexpr int level = -2;

  ZstdPacker() {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_minMatch,
                           7);  // As at level 1. Shorter ones cost more than they save.
  }

  // Appends to `out`: all that is needed to unpack `bytes`, unless `directive` is ZSTD_e_continue.
  void pack(std::string_view bytes, ZSTD_EndDirective directive, std::string& out) {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (bool done = false; !done;) {
      ZSTD_outBuffer packed{block_.data(), block_.size(), 0};
      const std::size_t left = ZSTD_compressStream2(context_.get(), &packed, &in, directive);
      if (ZSTD_isError(left)) throw Error(std::string("cannot compress the events: ") + ZSTD_getErrorName(left));
      out.append(block_.data(), packed.pos);
      done = directive == ZSTD_e_continue ? in.pos == in.size : left == 0;
    }
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string block_ = std::string(ZSTD_CStreamOutSize(), '\0');
};

}  // namespace timehist
