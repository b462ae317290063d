#include "proxy/base/short_spells.hpp"

#include "proxy/base/lull.hpp"

namespace firn::proxy {
namespace {

/// Mostly over before the lull is. Shorter ones need so many rests that the leisure runs out.
constexpr std::chrono::microseconds spell{200};

thread_local ShortSpells* current_spells = nullptr;

}  // namespace

ShortSpells::ShortSpells(Duration leisure, std::function<bool()> is_urgent)
    : is_urgent_(std::move(is_urgent)), leisure_left_(leisure), end_of_spell_(Clock::now()) {
    current_spells = this;
}

ShortSpells::~ShortSpells() {
    current_spells = nullptr;
}

void ShortSpells::rest_if_due() {
    if (current_spells != nullptr && Clock::now() >= current_spells->end_of_spell_) {
        current_spells->rest();
    }
}

void ShortSpells::rest() {
    if (leisure_left_ > Clock::duration::zero() && !is_urgent_()) {
        const Deadline began = Clock::now();
        await_lull();
        leisure_left_ -= Clock::now() - began;
    }
    end_of_spell_ = Clock::now() + spell;
}

}  // namespace firn::proxy
