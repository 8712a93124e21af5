//! A linear model with four classes, read in place from its stored bytes.

use crate::words::Key;

/// A stored weight is this many times the real one.
pub const SCALE: f32 = 40.0;

/// What the model is shown of one input: features, each with a strength.
#[derive(Clone, Debug, Default)]
pub struct Features(pub Vec<(u32, f32)>);

impl Features {
    pub fn add(&mut self, key: Key, strength: f32) {
        self.0.push(((key.0 >> 32) as u32, strength));
    }

    /// Adds each of `keys` once.
    pub fn add_each(&mut self, mut keys: Vec<Key>, strength: f32) {
        keys.sort_unstable();
        keys.dedup();
        keys.into_iter().for_each(|key| self.add(key, strength));
    }

    /// Adds each of `keys` once, so that together they weigh `strength` however many there are.
    pub fn add_group(&mut self, mut keys: Vec<Key>, strength: f32) {
        keys.sort_unstable();
        keys.dedup();
        let each = strength / (keys.len().max(12) as f32).sqrt();
        keys.into_iter().for_each(|key| self.add(key, each));
    }
}

/// Rows of eight bytes, sorted: a feature (big-endian), then its signed weight for each class.
#[derive(Clone, Copy)]
pub struct Model<'a>(pub &'a [u8]);

impl Model<'_> {
    pub fn probabilities(self, features: &Features) -> [f32; 4] {
        let rows = self.0.as_chunks::<8>().0;
        let mut scores = [0.0; 4];
        for &(feature, strength) in &features.0 {
            if let Ok(row) = rows.binary_search_by_key(&feature, |&[a, b, c, d, ..]| u32::from_be_bytes([a, b, c, d])) {
                for (score, weight) in scores.iter_mut().zip(&rows[row][4..]) {
                    *score += f32::from(weight.cast_signed()) * strength / SCALE;
                }
            }
        }
        softmax(scores)
    }
}

pub fn softmax(scores: [f32; 4]) -> [f32; 4] {
    // `f32::exp` differs between platforms in its last bits, and training must give the same bytes on all of them.
    let exp = |x: f32| (0..8).fold((1.0 + x / 256.0).max(0.0), |power, _| power * power);
    let top = scores.into_iter().fold(f32::MIN, f32::max);
    let odds = scores.map(|score| exp(score - top));
    let total: f32 = odds.iter().sum();
    odds.map(|odd| odd / total)
}
