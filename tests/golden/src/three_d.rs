//! 3D arithmetic, in which glam's SSE2, FMA and NEON code would each give other bits.

use precast::glam::camera::rh;
use precast::glam::{Affine2, Affine3A, EulerRot, Mat2, Mat3, Mat3A, Mat4, Quat, Vec3A, Vec4};
use precast::prelude::*;
use precast::{LevelBuilder, Rng};

use crate::host_mode::in_odd_mode;
use crate::mix;

fn vec4(rng: &mut Rng) -> Vec4 {
    Vec4::from_array([(); 4].map(|()| rng.between(-2.0, 2.0)))
}

fn rotation(rng: &mut Rng) -> Quat {
    Quat::from_vec4(vec4(rng)).normalize()
}

/// Hashes the results of methods on each type that glam has SIMD code for.
pub fn geometry(_: Limits) -> u64 {
    let mut rng = Rng::new(2);
    let mut hash = 0;
    for _ in 0..200 {
        let results = [vectors, rotations, matrices].into_iter().flat_map(|of| of(&mut rng));
        hash = results.map(|result| result.to_bits().into()).fold(hash, mix);
    }
    hash
}

fn vectors(rng: &mut Rng) -> Vec<f32> {
    let [a, b, c] = [(); 3].map(|()| vec4(rng));
    let [u, v] = [a, b].map(Vec3A::from_vec4);
    let zeros = Vec4::new(0.0, -0.0, 0.0, -0.0);
    let fours = [
        a.normalize(),
        a.lerp(b, c.x),
        a.mul_add(b, c),
        a.project_onto(b),
        a.reflect(b.normalize()),
        a.clamp_length(1.0, 2.0),
        a.exp(),
        a.abs().powf(c.x),
        (a * 4.0).floor() * 0.5 + c,
        (zeros + 2.5).round(),
        zeros.min(-zeros),
        zeros.max(-zeros),
    ];
    let threes = [u.normalize(), u.cross(v), u.slerp(v, 0.3), u.rotate_towards(v, 0.2)];
    let mut results = vec![a.dot(b), a.distance(b), a.element_sum(), u.dot(v), u.angle_between(v)];
    results.extend(fours.iter().flat_map(Vec4::to_array));
    results.extend(threes.iter().flat_map(Vec3A::to_array));
    results
}

fn rotations(rng: &mut Rng) -> Vec<f32> {
    let [p, q] = [(); 2].map(|()| rotation(rng));
    let [u, v] = [(); 2].map(|()| vec4(rng).truncate().normalize());
    let quats = [
        p * q,
        p.slerp(q, 0.3),
        p.lerp(q, 0.3),
        p.rotate_towards(q, 0.2),
        Quat::from_rotation_arc(u, v),
        Quat::from_euler(EulerRot::YXZ, u.x, u.y, u.z),
        Quat::from_mat3(&Mat3::from_quat(p)),
        p.as_dquat().slerp(q.as_dquat(), 0.3).as_quat(),
    ];
    let vectors = [p * u, p.to_scaled_axis(), p.to_euler(EulerRot::YXZ).into(), u.slerp(v, 0.3)];
    let mut results = vec![p.dot(q), p.angle_between(q)];
    results.extend(quats.iter().flat_map(Quat::to_array));
    results.extend(vectors.iter().flat_map(Vec3::to_array));
    results
}

fn matrices(rng: &mut Rng) -> Vec<f32> {
    let [a, b, c, d] = [(); 4].map(|()| vec4(rng));
    let any = Mat4::from_cols(a, b, c, d);
    let three = Mat3A::from_mat4(any);
    let two = Mat2::from_cols_array(&a.to_array());
    let flat = Affine2::from_scale_angle_translation(two.x_axis, b.x, two.y_axis);
    let placed =
        Affine3A::from_scale_rotation_translation(a.truncate(), rotation(rng), b.truncate());
    let camera = rh::proj::opengl::perspective(1.0, 1.5, 0.1, 90.0)
        * rh::view::look_at_mat4(a.truncate(), b.truncate(), Vec3::Y);
    [
        &[any.determinant(), three.determinant(), two.determinant()][..],
        &any.inverse().to_cols_array(),
        &(any * camera).to_cols_array(),
        &(any * d).to_array(),
        &camera.project_point3(c.truncate()).to_array(),
        &(three.inverse() * three).to_cols_array(),
        &(two.inverse() * two).to_cols_array(),
        &(flat.inverse() * flat).to_cols_array(),
        &(placed.inverse() * placed).to_cols_array(),
        &placed.to_scale_rotation_translation().1.to_array(),
    ]
    .concat()
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Spin {
    facing: Quat,
    turn: Quat,
    /// A vector that shrinks each tick, and so passes through the subnormal numbers.
    wobble: Vec4,
}

#[derive(Clone, Copy, Kind)]
#[precast(recipe = wind_up)]
struct Top(Spin);

fn wind_up(Top(spin): &mut Top, _: &Catalog) -> Result<(), Fault> {
    spin.turn = Quat::IDENTITY.slerp(spin.turn, 0.1);
    spin.wobble *= 1e-37;
    Ok(())
}

fn spin(t: &mut Tick) -> Result<(), Fault> {
    t.entities.query::<&mut Spin>().par_for_each(|spin| {
        spin.facing = (spin.facing * spin.turn).normalize();
        spin.wobble *= 0.1;
    });
    Ok(())
}

/// Spinning tops, enough for three chunks, under a host that has set a floating-point mode of its own.
pub fn tops(limits: Limits) -> u64 {
    let game = Game::new("tops").kind::<Top>(0).system(spin);
    let mut rng = Rng::new(3);
    let mut level = LevelBuilder::new("table");
    for number in 0..17_000 {
        let [facing, turn] = [(); 2].map(|()| rotation(&mut rng));
        level.place(&format!("top-{number}"), Top(Spin { facing, turn, wobble: vec4(&mut rng) }));
    }
    let mut pack = game.pack_builder("tops").unwrap();
    pack.add_level(level);
    let pack = Pack::from_bytes(pack.finish().unwrap()).unwrap();
    in_odd_mode(|| {
        let mut engine = Engine::new(&game, pack, limits).unwrap();
        (0..4).fold(0, |hash, _| {
            engine.step(&[]).unwrap();
            mix(hash, engine.hash())
        })
    })
}
