//! Logistic regression by AdaGrad, with dropout. The same examples give the same bytes on every platform.

use std::collections::BTreeMap;

use planrail_classify::linear::{Features, SCALE, softmax};
use planrail_classify::words::Key;

/// A feature seen in fewer examples than this is left out.
const MIN_EXAMPLES: usize = 2;
const EPOCHS: usize = 20;
const RATE: f32 = 0.15;
/// The share of an example's features that each pass hides, so that no label rests on one word.
const DROPOUT: f32 = 0.4;
/// What each feature's sum of squared gradients starts at. It damps the first steps.
const FIRST_GRADIENT: f32 = 0.3;

/// Fits a model to features and their class, and returns it in its stored form.
pub fn fit(examples: &[(Features, usize)]) -> Vec<u8> {
    let mut counts = BTreeMap::<u32, usize>::new();
    for &(feature, _) in examples.iter().flat_map(|(features, _)| &features.0) {
        *counts.entry(feature).or_default() += 1;
    }
    let known: Vec<u32> = counts.into_iter().filter(|&(_, count)| count >= MIN_EXAMPLES).map(|(key, _)| key).collect();
    let rows = |features: &Features| -> Vec<(usize, f32)> {
        features.0.iter().filter_map(|(key, strength)| Some((known.binary_search(key).ok()?, *strength))).collect()
    };
    let mut examples: Vec<_> = examples.iter().map(|(features, class)| (rows(features), *class)).collect();

    let mut weights = vec![[0.0f32; 4]; known.len()];
    let mut squared_gradients = vec![FIRST_GRADIENT; known.len()];
    let mut seed = Key::EMPTY;
    let mut random = move || {
        seed = seed.and(1);
        (seed.0 >> 40) as f32 / (1 << 24) as f32
    };
    for _ in 0..EPOCHS {
        examples.sort_by_cached_key(|_| random().to_bits());
        for (rows, class) in &examples {
            let kept = rows.iter().filter(|_| random() >= DROPOUT);
            let kept: Vec<_> = kept.map(|&(row, strength)| (row, strength / (1.0 - DROPOUT))).collect();
            let score = |class: usize| kept.iter().map(|&(row, strength)| weights[row][class] * strength).sum();
            let mut errors = softmax(std::array::from_fn(score));
            errors[*class] -= 1.0;
            let size: f32 = errors.iter().map(|error| error * error).sum();
            for (row, strength) in kept {
                squared_gradients[row] += size * strength * strength;
                let step = RATE / squared_gradients[row].sqrt();
                for (weight, error) in weights[row].iter_mut().zip(errors) {
                    *weight -= step * error * strength;
                }
            }
        }
    }

    let stored = weights.into_iter().map(|row| row.map(|weight| ((weight * SCALE).round() as i8).cast_unsigned()));
    let rows = known.into_iter().zip(stored).filter(|(_, row)| *row != [0; 4]);
    rows.flat_map(|(feature, row)| [feature.to_be_bytes(), row]).flatten().collect()
}
