// Precast for C++17. docs/cpp.md explains it, and precast.h says what each call does.
#ifndef PRECAST_HPP
#define PRECAST_HPP

#include "precast/content.hpp"
#include "precast/engine.hpp"
#include "precast/file.hpp"
#include "precast/game.hpp"
#include "precast/tick.hpp"

#endif
