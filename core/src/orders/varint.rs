//! Numbers in as few bytes as they need: seven bits in each, from the lowest, as in LEB128.

use super::types::OrderError;

pub(super) const CUT_SHORT: OrderError = OrderError::Damaged("it is cut short");

/// The most bytes that a number of this many bits takes.
pub(super) const fn most_bytes(bits: usize) -> usize {
    bits.div_ceil(7)
}

pub(super) fn write(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Takes a number from the start of `bytes`. Only its shortest form is accepted, which bounds a packet's length.
pub(super) fn read(bytes: &mut &[u8]) -> Result<u64, OrderError> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first().ok_or(CUT_SHORT)?;
        let bits = u64::from(byte & 0x7f);
        if bits << shift >> shift != bits || (byte == 0 && shift > 0) {
            break;
        }
        number |= bits << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(OrderError::Damaged("a number is malformed"))
}
