// Bytes as text that a browser can unpack by itself.
#pragma once

#include <string>
#include <string_view>

namespace timehist {

// Whether a search for repeated strings pays. It takes most of deflate's time.
enum class Repeats { Few, Many };

// In zlib's format, and then in base64.
std::string packed(std::string_view bytes, Repeats repeats);

}  // namespace timehist
