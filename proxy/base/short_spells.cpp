#include "proxy/base/short_spells.hpp"

#include <thread>

namespace firn::proxy {
namespace {

/// About as long as one or two statements take an I/O thread.
constexpr std::chrono::microseconds spell{150};
constexpr std::chrono::microseconds rest{400};

thread_local ShortSpells* current_spells = nullptr;

}  // namespace

ShortSpells::ShortSpells(std::function<bool()> is_urgent)
    : is_urgent_(std::move(is_urgent)), end_of_spell_(Clock::now() + spell) {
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
        std::this_thread::sleep_for(rest);
    }
    current_spells->end_of_spell_ = Clock::now() + spell;
}

}  // namespace firn::proxy
