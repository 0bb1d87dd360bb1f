//! Carries packets of any size in ggrs's input, which has a fixed one.

use std::collections::VecDeque;

use ggrs::Frame;
use serde::{Deserialize, Serialize};

use crate::world::Input;

/// The most ticks that a [`Session`](super::Session) rolls back. Its engine needs one
/// [checkpoint](crate::Limits::checkpoints) more.
pub const MAX_ROLLBACK: usize = 8;
pub(super) const MOST_INPUT_DELAY: usize = 5;
/// A message repeats every turn that has not been acknowledged, which may be twice the window and the delay. ggrs reads
/// 4 KiB, and 26 turns of this size take under 3,700 bytes.
const FRAGMENT_BYTES: usize = 96;

/// One player's input for one frame.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// As bits, so that every turn equals itself.
    axes: [u32; Input::AXES],
    buttons: u64,
    fragment: Fragment,
}

/// A part of a packet. The parts come in frames that follow one another.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Fragment {
    len: u8,
    is_last: bool,
    /// How many worlds the sender had left when it wrote the packet, since the entities in it are of that world.
    world: u8,
    /// In rows, since serde knows no longer array.
    bytes: [[u8; 32]; FRAGMENT_BYTES / 32],
}

impl Turn {
    pub(super) fn new(input: Input, fragment: Fragment) -> Self {
        Self { axes: input.axes().map(f32::to_bits), buttons: input.buttons(), fragment }
    }

    pub(super) fn input(&self) -> Input {
        let axes = self.axes.iter().enumerate();
        let input =
            axes.fold(Input::default(), |input, (at, &bits)| input.axis(at, f32::from_bits(bits)));
        (0..Input::BUTTONS).fold(input, |input, at| input.button(at, self.buttons >> at & 1 == 1))
    }
}

/// Predicts that a player holds their controls as they were, and gives no order.
pub struct HoldControls;

impl ggrs::InputPredictor<Turn> for HoldControls {
    fn predict(previous: Turn) -> Turn {
        Turn { fragment: Fragment::default(), ..previous }
    }
}

/// The packet that is being sent.
#[derive(Default)]
pub(super) struct Outbox {
    bytes: VecDeque<u8>,
    world: u8,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn put(&mut self, packet: &[u8], world: u8) {
        self.bytes.extend(packet);
        self.world = world;
    }

    pub fn take(&mut self) -> Fragment {
        let mut fragment = Fragment::default();
        let len = self.bytes.len().min(FRAGMENT_BYTES);
        if len > 0 {
            let room = fragment.bytes.as_flattened_mut().iter_mut();
            room.zip(self.bytes.drain(..len)).for_each(|(to, byte)| *to = byte);
            fragment = Fragment {
                len: len as u8,
                is_last: self.is_empty(),
                world: self.world,
                ..fragment
            };
        }
        fragment
    }
}

/// One player's fragments, back to the first that a rollback could need again.
#[derive(Default)]
pub(super) struct Inbox {
    fragments: VecDeque<(Frame, Fragment)>,
    packet: Vec<u8>,
}

impl Inbox {
    /// Takes a frame's turn, in place of any for that frame or later. No frame before `oldest` will be read again.
    pub fn receive(&mut self, turn: &Turn, frame: Frame, oldest: Frame) {
        let fragments = &mut self.fragments;
        fragments.truncate(fragments.partition_point(|&(at, _)| at < frame));
        let settled = fragments.iter().rposition(|(at, it)| it.is_last && *at < oldest);
        fragments.drain(..settled.map_or(0, |last| last + 1));
        fragments.extend((turn.fragment.len > 0).then_some((frame, turn.fragment)));
    }

    /// Visits each packet that was written in this `world`, and completed in the frame `since` or later.
    pub fn each_packet(&mut self, since: Frame, world: u8, mut visit: impl FnMut(&[u8])) {
        let Self { fragments, packet } = self;
        let read = fragments.iter().rposition(|(at, it)| it.is_last && *at < since);
        packet.clear();
        for (_, fragment) in fragments.range(read.map_or(0, |last| last + 1)..) {
            packet.extend(fragment.bytes.as_flattened().iter().take(fragment.len.into()));
            if fragment.is_last {
                if fragment.world == world {
                    visit(packet);
                }
                packet.clear();
            }
        }
    }
}
