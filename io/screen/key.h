// What the user or the terminal did.
#pragma once

namespace timehist::tui {

// A byte that was typed, such as 'q', or one of the names below. One switch can take both.
using Key = int;

namespace key {

constexpr Key control(char letter) { return letter & 0x1f; }

inline constexpr Key tab = '\t';
inline constexpr Key enter = '\n';
inline constexpr Key escape = 0x1b;
inline constexpr Key backspace = 0x7f;

inline constexpr Key up = 0x100;
inline constexpr Key down = 0x101;
inline constexpr Key left = 0x102;
inline constexpr Key right = 0x103;
inline constexpr Key shift_left = 0x104;
inline constexpr Key shift_right = 0x105;
inline constexpr Key page_up = 0x106;
inline constexpr Key page_down = 0x107;
inline constexpr Key home = 0x108;
inline constexpr Key end = 0x109;
inline constexpr Key shift_tab = 0x10a;

inline constexpr Key none = -1;     // The time is up, or the other descriptor is readable.
inline constexpr Key resize = -2;   // Draw again: the size may have changed.
inline constexpr Key hang_up = -3;  // The terminal has gone, or its input has ended. No key will follow.

}  // namespace key
}  // namespace timehist::tui
