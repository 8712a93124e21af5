//! Trains and measures the reply classifier, from `data/`. See `docs/classifier.md`.

mod corpus;
mod fit;
mod measure;
mod score;
mod train;

use std::process::ExitCode;

const USAGE: &str = "\
usage: train_classifier                    write the weights
       train_classifier compare [--misses]  score each method, on each batch while it is held out
       train_classifier unseen [--misses]   score the committed weights on data/unseen
       train_classifier score DIR [--misses]  score them on the labelled replies in DIR/*.jsonl";

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => write_weights(),
        ["compare", ref rest @ ..] if matches!(rest, [] | ["--misses"]) => measure::compare(!rest.is_empty()),
        ["unseen", ref rest @ ..] if matches!(rest, [] | ["--misses"]) => measure::unseen(!rest.is_empty()),
        ["score", folder, ref rest @ ..] if matches!(rest, [] | ["--misses"]) => {
            measure::replies(&std::path::absolute(folder).expect("a folder's name"), !rest.is_empty());
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn write_weights() {
    for (name, bytes) in train_on_everything() {
        let path = corpus::crate_path(&format!("src/{name}.weights"));
        std::fs::write(&path, &bytes).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        println!("{}: {} bytes", path.display(), bytes.len());
    }
}

fn train_on_everything() -> [(&'static str, Vec<u8>); 3] {
    let exchanges = corpus::exchanges("replies");
    let weights = train::train(&exchanges.iter().collect::<Vec<_>>(), &corpus::asks("messages"));
    let spelling = train::spelling(&exchanges, &corpus::foreign_texts());
    [("request", weights.request), ("reply", weights.reply), ("spelling", spelling)]
}

#[cfg(test)]
mod tests {
    use planrail_classify::Label;
    use planrail_classify::language::SPELLING;
    use planrail_classify::verdict::SHIPPED;

    use super::*;

    #[test]
    fn the_committed_weights_are_what_training_gives() {
        assert!(
            train_on_everything().map(|(_, bytes)| bytes) == [SHIPPED.request.0, SHIPPED.reply.0, SPELLING.0],
            "the weights are stale: run `cargo run -p planrail-classify --example train_classifier`"
        );
    }

    #[test]
    fn no_question_in_the_corpus_is_held_back() {
        let questions = corpus::exchanges("replies").into_iter().filter(|it| it.label == Label::Question);
        let is_held = |it: &corpus::Exchange| {
            matches!(SHIPPED.label(&it.user.read, &it.reply.read), Label::Promise | Label::Confirmation)
        };
        assert_eq!(questions.filter(is_held).map(|it| it.reply.raw).collect::<Vec<_>>(), [""; 0]);
    }
}
