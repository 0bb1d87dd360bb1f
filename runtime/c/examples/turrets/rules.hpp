// A tower defence: nests send waves of raiders at a keep, and the player spends their bounties on turrets.
#pragma once

#include "turrets.hpp"

inline constexpr int turret_price = 10;

precast::Game make_game();
