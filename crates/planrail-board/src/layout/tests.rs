use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Every dependency comes before its step, so the plan's own order is topological.
fn layout(dependencies: &Dependencies) -> Layout {
    Layout::new(dependencies, &(0..dependencies.len()).collect::<Vec<_>>())
}

fn graphs() -> impl Strategy<Value = Dependencies> {
    prop::collection::vec(prop::collection::vec(any::<prop::sample::Index>(), 0..4), 1..60).prop_map(|steps| {
        let earlier = |(step, picks): (usize, &Vec<prop::sample::Index>)| {
            let picked = picks.iter().filter(|_| step > 0).map(|pick| pick.index(step));
            picked.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        };
        steps.iter().enumerate().map(earlier).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn steps_never_overlap_and_arrows_point_right(dependencies in graphs()) {
        let Layout { corners, arrows, width, height } = layout(&dependencies);
        for (index, (x, y)) in corners.iter().enumerate() {
            prop_assert!(*x >= 0 && *y >= 0 && x + STEP_WIDTH <= width && y + STEP_HEIGHT <= height);
            prop_assert!(corners[..index].iter().all(|other| other.0 != *x || (other.1 - y).abs() > STEP_HEIGHT));
        }
        prop_assert_eq!(arrows.len(), dependencies.iter().map(Vec::len).sum::<usize>());
        for Arrow { from, to, path } in &arrows {
            let ((left, start), (right, end)) = (corners[*from], corners[*to]);
            let start = format!("M{} {}C", left + STEP_WIDTH, start + STEP_HEIGHT / 2);
            let end = format!(" {right} {}", end + STEP_HEIGHT / 2);
            prop_assert!(left < right && path.starts_with(&start) && path.ends_with(&end));
        }
    }
}

#[test]
fn chains_written_across_each_other_are_drawn_side_by_side() {
    let corners = layout(&vec![vec![], vec![], vec![], vec![2], vec![1], vec![0]]).corners;
    assert_eq!([corners[5].1, corners[4].1, corners[3].1], [corners[0].1, corners[1].1, corners[2].1]);
}

#[test]
fn a_diamond_is_symmetrical() {
    let corners = layout(&vec![vec![], vec![0], vec![0], vec![1, 2]]).corners;
    assert_eq!(corners[0].1, corners[3].1);
    assert_eq!(corners[1].1 + corners[2].1, 2 * corners[0].1);
}

#[test]
fn a_wide_fan_is_folded_to_the_shape_of_a_screen() {
    let fan = [vec![vec![]], vec![vec![0]; 38], vec![(1..39).collect()]].concat();
    let Layout { width, height, .. } = layout(&fan);
    assert!(height < 900 && width < 2_000, "{width} by {height}");
}

#[test]
fn a_plan_in_which_everything_waits_for_everything_gets_no_lanes() {
    let Layout { arrows, .. } = layout(&(0..200).map(|step| (0..step).collect()).collect());
    assert!(arrows.iter().all(|arrow| !arrow.path.contains('H')));
}
