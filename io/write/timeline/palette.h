// The colours of the picture and the page. Only waiting is warm and strong, so that it stands out to every eye.
#pragma once

#include <array>
#include <string_view>

namespace timehist {

struct Paint {
  std::string_view name;
  std::string_view light;
  std::string_view dark;
};

inline constexpr std::array<Paint, 10> role_paints{{
    {"paper", "#ffffff", "#14171c"},
    {"lane", "#f2f4f7", "#1d2128"},
    {"rule", "#d9dee5", "#323944"},
    {"ink", "#1b2230", "#e3e7ed"},
    {"faint", "#5b6675", "#98a3b3"},
    {"waiting", "#e04a00", "#ff6b2c"},
    {"blocked", "#414b5a", "#c3cbd6"},
    {"asleep", "#b4bcc8", "#4d5664"},
    {"others", "#98a3b3", "#77818f"},
    {"on-task", "#0c1220", "#0c1220"},
}};

// Light enough to carry dark text.
inline constexpr std::array<Paint, 8> task_paints{{
    {"task0", "#5b9ee6", "#5b9ee6"},
    {"task1", "#4cc3a5", "#43b598"},
    {"task2", "#e6d16b", "#d9c668"},
    {"task3", "#b79af0", "#ab8fe6"},
    {"task4", "#9bdcf5", "#8fd0e8"},
    {"task5", "#e9a8d3", "#dc9cc6"},
    {"task6", "#3aa3b0", "#3aa3b0"},
    {"task7", "#b5dd96", "#a6cf88"},
}};

}  // namespace timehist
