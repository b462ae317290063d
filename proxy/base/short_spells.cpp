#include "proxy/base/short_spells.hpp"

#include "proxy/base/lull.hpp"

namespace firn::proxy {
namespace {

/// Mostly over before the lull is. Shorter ones leave the writer behind, and it then stops resting.
constexpr std::chrono::microseconds spell{400};

thread_local ShortSpells* current_spells = nullptr;

}  // namespace

ShortSpells::ShortSpells(std::function<bool()> is_urgent)
    : is_urgent_(std::move(is_urgent)), end_of_spell_(Clock::now()) {
    current_spells = this;
}

ShortSpells::~ShortSpells() {
    current_spells = nullptr;
}

void ShortSpells::rest_if_due() {
    if (current_spells == nullptr || Clock::now() < current_spells->end_of_spell_) {
        return;
    }
    if (!current_spells->is_urgent_()) {
        await_lull();
    }
    current_spells->end_of_spell_ = Clock::now() + spell;
}

}  // namespace firn::proxy
