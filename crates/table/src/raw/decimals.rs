//! Reads all the plain decimals of a text, such as `-12.375`, side by side in vector registers.
//!
//! That is about four times as fast as a general parser, which gets whatever this one leaves.

use std::array::from_fn;

use nestcv_core::vectorized;
use wide::u8x16;

/// Pieces that are read side by side.
const BATCH: usize = 64;

/// A word that has 1 in each of its bytes.
const ONES: u64 = u64::MAX / 255;

/// The pieces of a text that end at a separator or a line break.
pub(super) struct Pieces {
    /// Where each piece ends. The next one starts a byte later.
    pub(super) ends: Vec<u32>,
    /// The nearest `f64` to each piece, or NaN if it was not read.
    pub(super) values: Vec<f64>,
}

impl Pieces {
    /// Reads pieces of up to 24 digits, one of which may be the decimal `mark`, after any minus.
    pub(super) fn of(text: &[u8], separator: u8, mark: u8) -> Self {
        vectorized(
            #[inline(always)]
            || {
                let ends = ends(text, separator);
                let (mut values, mut start) = (Vec::with_capacity(ends.len()), 0);
                for ends in ends.chunks(BATCH) {
                    let batch = Batch::new(text, start, ends);
                    let read = match batch.lengths.iter().fold(0, |most, &length| length.max(most))
                    {
                        ..=8 => batch.read::<1>(mark),
                        9..=16 => batch.read::<2>(mark),
                        _ => batch.read::<3>(mark),
                    };
                    values.extend_from_slice(&read[..ends.len()]);
                    start = ends[ends.len() - 1] + 1;
                }
                Self { ends, values }
            },
        )
    }
}

/// The places of the separators and line breaks.
#[inline(always)]
fn ends(text: &[u8], separator: u8) -> Vec<u32> {
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut ends = Vec::with_capacity(text.len() / 8);
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let mut found = 0;
        for (part, &bytes) in block.as_chunks().0.iter().enumerate() {
            let is = |byte| u8x16::from_array(bytes).simd_eq(u8x16::splat(byte));
            found |= u64::from((is(separator) | is(b'\n') | is(b'\r')).to_bitmask()) << (16 * part);
        }
        // Writing too many and dropping them is faster than a loop whose end cannot be predicted.
        let count = ends.len() + found.count_ones() as usize;
        while ends.len() < count {
            let mut places = [64 * index as u32; 8];
            for place in &mut places {
                *place += found.trailing_zeros();
                found &= found.wrapping_sub(1);
            }
            ends.extend_from_slice(&places);
        }
        ends.truncate(count);
    }
    ends
}

struct Batch<'a> {
    text: &'a [u8],
    ends: &'a [u32],
    /// Without the minus.
    lengths: [u32; BATCH],
    is_negative: [bool; BATCH],
}

impl<'a> Batch<'a> {
    #[inline(always)]
    fn new(text: &'a [u8], mut start: u32, ends: &'a [u32]) -> Self {
        let (mut lengths, mut is_negative) = ([0; BATCH], [false; BATCH]);
        for ((length, is_negative), &end) in lengths.iter_mut().zip(&mut is_negative).zip(ends) {
            *is_negative = text[start as usize] == b'-';
            *length = end - start - u32::from(*is_negative);
            start = end + 1;
        }
        Self { text, ends, lengths, is_negative }
    }

    /// Reads the pieces that fit in `N` words. Several short loops keep a CPU busier than one.
    #[inline(always)]
    fn read<const N: usize>(&self, mark: u8) -> [f64; BATCH] {
        let mut digits = [[u64::MAX; BATCH]; N];
        for (at, &end) in self.ends.iter().enumerate().take(BATCH) {
            if let Some(bytes) = self.text.get((end as usize).wrapping_sub(8 * N)..end as usize) {
                let words = bytes.as_chunks().0;
                (0..N).for_each(|i| digits[i][at] = u64::from_le_bytes(words[i]));
            }
        }
        let (mut marks, mut faults) = ([[0; BATCH]; N], [0; BATCH]);
        for at in 0..BATCH {
            let words = Words::<N>::new(from_fn(|i| digits[i][at]), self.lengths[at], mark);
            (0..N).for_each(|i| (digits[i][at], marks[i][at]) = (words.digits[i], words.marks[i]));
            faults[at] = words.faults;
        }
        // Read as a digit 1 among zeros, the mark is the power of ten to divide by.
        join_digits(digits.as_flattened_mut());
        join_digits(marks.as_flattened_mut());
        let (mut high, mut low, mut scale) = ([0.0; BATCH], [0.0; BATCH], [0.0; BATCH]);
        for at in 0..BATCH {
            let number = |words: &[[u64; BATCH]]| {
                words
                    .iter()
                    .map(|words| f64::from_bits(words[at]))
                    .reduce(|sum, word| sum * 1e8 + word)
                    .unwrap_or(0.0)
            };
            (high[at], low[at]) = (number(&digits[..N - 1]), number(&digits[N - 1..]));
            let power = number(&marks);
            let power = if power == 0.0 { 1.0 } else { power };
            let sign = u64::from(self.is_negative[at]) << 63;
            scale[at] =
                if faults[at] == 0 { f64::from_bits(power.to_bits() | sign) } else { f64::NAN };
        }
        let mut values = [0.0; BATCH];
        for at in 0..BATCH {
            // Up to 15 digits both sides are exact, so one division rounds correctly (Clinger, 1990).
            let (high, low, scale) = (high[at], low[at], scale[at]);
            let value = if N < 3 { (high * 1e8 + low) / scale } else { quotient(high, low, scale) };
            // Adding zero turns -0 into 0, as `Stored` requires.
            values[at] = value + 0.0;
        }
        values
    }
}

/// A piece as words of eight bytes, the first of them lowest, with zeros in front.
struct Words<const N: usize> {
    /// The value of each digit, without the mark.
    digits: [u64; N],
    /// 1 where the mark was.
    marks: [u64; N],
    /// Zero for a plain decimal.
    faults: u64,
}

impl<const N: usize> Words<N> {
    /// Takes the last `length` bytes of the `words` apart, with no branch.
    #[inline(always)]
    fn new(words: [u64; N], length: u32, mark: u8) -> Self {
        let all_if = |condition: bool| u64::from(condition).wrapping_neg();
        let (mut digits, mut marks, mut faults) = ([0; N], [0; N], 0);
        for i in 0..N {
            let earlier_bytes = (8 * (N - i) as u32).saturating_sub(length);
            let bytes = (words[i] ^ (ONES * 0x30)) & u64::MAX.unbounded_shl(8 * earlier_bytes);
            // 1 in each byte that is above 9. All of those must be the mark.
            marks[i] = (bytes.wrapping_add(ONES * 0x76) | bytes) >> 7 & ONES;
            let marked = (marks[i] << 8).wrapping_sub(marks[i]);
            faults |= (bytes ^ (ONES * u64::from(mark ^ 0x30))) & marked;
            digits[i] = bytes & !marked;
        }
        let (mut later_marks, mut before) = (0, [0; N]);
        for i in (0..N).rev() {
            faults |= marks[i] & (marks[i].wrapping_sub(1) | all_if(later_marks != 0));
            later_marks |= marks[i];
            before[i] = digits[i] & marks[i].wrapping_sub(1) & all_if(later_marks != 0);
        }
        // The digits before the mark move up into its place.
        for i in 0..N {
            let carried = if i > 0 { before[i - 1] >> 56 } else { 0 };
            digits[i] = (digits[i] ^ before[i]) | before[i] << 8 | carried;
        }
        let has_digit = u64::from(length) > u64::from(later_marks != 0);
        Self {
            digits,
            marks,
            faults: faults | all_if(!has_digit | (u64::from(length) > 8 * N as u64)),
        }
    }
}

/// Replaces each word of eight digits by the bits of its value. Neighbours are joined in pairs,
/// then in fours, then all.
#[inline(always)]
fn join_digits(words: &mut [u64]) {
    for pair in bytemuck::cast_slice_mut::<_, u16>(words) {
        *pair = pair.wrapping_mul((10 << 8) + 1) >> 8;
    }
    for four in bytemuck::cast_slice_mut::<_, u32>(words) {
        *four = four.wrapping_mul((100 << 16) + 1) >> 16;
    }
    // Most CPUs have no vector instruction that turns a `u64` into an `f64`.
    const UNITS: f64 = (1_u64 << 52) as f64;
    for word in words {
        let all = (*word & 0xffff_ffff) * 10_000 + (*word >> 32);
        *word = (f64::from_bits(UNITS.to_bits() | all) - UNITS).to_bits();
    }
}

/// `(high · 1e8 + low) / scale`, corrected for what each step rounds off (Dekker, 1971). It is NaN
/// if an operand may be inexact, or if the result is too near a tie to be sure of.
#[inline(always)]
fn quotient(high: f64, low: f64, scale: f64) -> f64 {
    let product = high * 1e8;
    let sum = product + low;
    let lost = high.mul_add(1e8, -product) + (product - sum + low);
    let inverse = 1.0 / scale;
    let rough = sum * inverse;
    let correction = (rough.mul_add(-scale, sum) + lost) * inverse;
    let (under, over) = (rough + correction * (1.0 - 1e-9), rough + correction * (1.0 + 1e-9));
    if (under == over) & (high < 9e15) & (scale.abs() <= 1e22) { over } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The piece's value beside neighbours that take one, two and three words.
    fn readings(piece: &str) -> [Option<u64>; 3] {
        ["1", "1234567890", "12345678901234567"].map(|neighbour| {
            let text = format!("1.1,2.2,3.3,4.4,5.5,6.6,{piece},{neighbour}\n");
            let value = Pieces::of(text.as_bytes(), b',', b'.').values[6];
            (!value.is_nan()).then(|| value.to_bits())
        })
    }

    fn by_std(piece: &str) -> Option<u64> {
        piece.parse::<f64>().ok().map(|value| (value + 0.0).to_bits())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3_000,
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn decimals_have_the_bits_of_the_standard_library(
            piece in r"-?([0-9]{1,15}|[0-9]{1,10}\.[0-9]{0,12}|[0-9]?\.0{0,4}[0-9]{1,18})",
        ) {
            prop_assert_eq!(readings(&piece), [by_std(&piece); 3]);
        }

        #[test]
        fn decimals_beside_a_tie_round_the_right_way_or_are_left(value in 1.0..9.0_f64) {
            let own: u128 = format!("{value:.21}").replace('.', "").parse().unwrap();
            let tie = own + ((value.next_up() - value) * 5e20) as u128;
            for (digits, must_read) in [(tie - 99, true), (tie, false), (tie + 1, false), (tie + 99, true)] {
                let piece = format!("{}.{}", &digits.to_string()[..1], &digits.to_string()[1..]);
                let [.., reading] = readings(&piece);
                prop_assert!(reading == by_std(&piece) || (reading.is_none() && !must_read));
            }
        }

        #[test]
        fn anything_else_is_left_or_read_rightly(piece in r"[-0-9]{0,14}[-.e/: é]{0,2}[.0-9]{0,14}") {
            for reading in readings(&piece).into_iter().flatten() {
                prop_assert_eq!(Some(reading), by_std(&piece));
            }
        }
    }

    #[test]
    fn a_sign_or_a_mark_alone_is_no_number() {
        for piece in ["", "-", ".", "-.", "--1", "1-", "1.2.3", "1.2345678.9"] {
            assert_eq!(readings(piece), [None; 3], "{piece}");
        }
    }
}
