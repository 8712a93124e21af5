//! `planrail demo`

use std::io::Read;

use crate::home::{Home, assert_has, success};

#[test]
fn three_steps_run_at_once_and_the_plan_ends_whole() {
    let home = Home::new();
    let output = home.run(&["demo", "--once"]);
    let frames: Vec<_> = output.split('🗂').collect();
    assert!(frames.iter().any(|frame| frame.matches('◉').count() == 3), "{output}");
    assert_has(&output, "✗ Copy the images  [images]  Needs attention");
    assert_has(&output, "says done, but its check failed");
    assert_has(&output, "Its check failed. It said: All 902 images are copied");
    assert_has(&output, "planrail: Item launch is blocked by");

    let last = frames.last().unwrap();
    assert_has(last, "5/5 (100%)  Completed");
    assert_has(last, "● Copy the images  [images]  check passed");
    assert_eq!(last.matches('↳').count(), 6, "each attempt has its result:\n{last}");
    assert!(!last.contains("Needs attention") && !output.contains('\x1b'), "{output}");
    assert_eq!(home.path().read_dir().unwrap().count(), 0, "it left something in the home folder");
}

#[test]
fn it_ends_quietly_when_its_reader_has_seen_enough() {
    let home = Home::new();
    let mut demo = home.command(&["demo"]).spawn().unwrap();
    demo.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = demo.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    success(output);
}
