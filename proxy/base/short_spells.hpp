// Spreads a background thread's work out in time.
#pragma once

#include <functional>

#include "proxy/base/units.hpp"

namespace firn::proxy {

/// While one exists, its thread works in short spells, each at the start of a lull. With few cores,
/// milliseconds of work without a break would crowd the I/O threads onto the others, and statements would
/// queue.
class ShortSpells {
public:
    /// Goes straight on whenever `is_urgent`, and for good once its rests add up to `leisure`. Waits for the
    /// disk do not count: they leave the core free too.
    ShortSpells(Duration leisure, std::function<bool()> is_urgent);
    ShortSpells(const ShortSpells&) = delete;
    ShortSpells& operator=(const ShortSpells&) = delete;
    ~ShortSpells();

    /// For long work to call often. Does nothing on a thread that has no ShortSpells.
    static void rest_if_due();

private:
    void rest();

    const std::function<bool()> is_urgent_;
    Clock::duration leisure_left_;
    Deadline end_of_spell_;
};

}  // namespace firn::proxy
