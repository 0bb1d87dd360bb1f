// Mistakes that must not compile. cpp.sh looks for the message in each comment.

#include "yard.hpp"

void mistakes(precast::Game &game, precast::Engine &engine) {
    engine.read([](YardPlace &) {});                                   // refused: to change them, use
    engine.each([](YardPlace &, const YardPlace &) {});                // refused: each component only once
    engine.each([](const YardAsleep &) {});                            // refused: a sparse component has no column
    engine.each([](precast::Span<YardPlace>, YardSpeed &) {});         // refused: either spans or
    engine.each([](precast::Entity) {});                               // refused: must take a component too
    engine.each([] { return PRECAST_FULL; });                          // refused: a system returns nothing
    engine.each([](auto &) {});                                        // refused: cannot be `auto`
    engine.each([](YardScore &) {});                                   // refused: this is no component
    game.headroom<YardPlace>(1);                                       // refused: this is no kind
    game.system("count", [count = 0]() mutable { ++count; });          // refused: keep state in a resource
    game.bodies([](YardPlace &) { return precast::circle({}, 1); });   // refused: which it only reads
}
