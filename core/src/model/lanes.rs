//! Reads and moves one lane of a position, whose bytes [`Model::position`](super::Model::position) finds.

use bytemuck::pod_read_unaligned;

/// The value of a lane of 32 or 64 bits.
pub(crate) fn read_lane(lane: &[u8]) -> f32 {
    if lane.len() == 4 { pod_read_unaligned(lane) } else { pod_read_unaligned::<f64>(lane) as f32 }
}

/// Adds to a lane, in the lane's own precision.
pub(crate) fn add_to_lane(lane: &mut [u8], by: f32) {
    if lane.len() == 4 {
        lane.copy_from_slice(&(pod_read_unaligned::<f32>(lane) + by).to_le_bytes());
    } else {
        lane.copy_from_slice(&(pod_read_unaligned::<f64>(lane) + f64::from(by)).to_le_bytes());
    }
}
