// The plain values of precast.h, under C++ names.
#ifndef PRECAST_VALUES_HPP
#define PRECAST_VALUES_HPP

#include "../precast.h"

inline bool operator==(PrecastEntity a, PrecastEntity b) { return a.index == b.index && a.generation == b.generation; }
inline bool operator!=(PrecastEntity a, PrecastEntity b) { return !(a == b); }

namespace precast {

using Checkpoint = PrecastCheckpoint;
using Collider = PrecastCollider;
using Contact = PrecastContact;
using Controls = PrecastControls;
using Entity = PrecastEntity;
using FarLink = PrecastFarLink;
using Frame = PrecastFrame;
using Grid = PrecastGrid;
using Handle = PrecastHandle;
using Hit = PrecastHit;
using Input = PrecastInput;
using Neighbour = PrecastNeighbour;
using Obstacle = PrecastObstacle;
using Origin = PrecastOrigin;
using Rng = PrecastRng;
using Slide = PrecastSlide;
using Surface = PrecastSurface;
using Usage = PrecastUsage;
using Vec2 = PrecastVec2;
using Vec3 = PrecastVec3;
using Vec4 = PrecastVec4;

inline Collider box(Vec2 center, Vec2 half_extent) { return precast_box(center, half_extent); }
inline Collider circle(Vec2 center, float radius) { return precast_circle(center, radius); }

// These give the same bits on every platform, as those of <cmath> do not.
namespace math {
inline float sin(float angle) { return precast_sin(angle); }
inline float cos(float angle) { return precast_cos(angle); }
inline float atan2(float y, float x) { return precast_atan2(y, x); }
inline float exp(float power) { return precast_exp(power); }
inline float log(float x) { return precast_log(x); }
inline float pow(float base, float power) { return precast_pow(base, power); }
} // namespace math

// An integer from 0 up to `bound`, which is left out.
inline uint32_t below(Rng &rng, uint32_t bound) {
    uint32_t drawn = 0;
    precast_random_below(&rng, bound, &drawn);
    return drawn;
}

inline float between(Rng &rng, float least, float most) {
    float drawn = least;
    precast_random_between(&rng, least, most, &drawn);
    return drawn;
}

} // namespace precast

#endif
