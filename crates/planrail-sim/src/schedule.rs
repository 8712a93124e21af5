//! One seed's schedule, from an empty store to rest.

use std::panic::{AssertUnwindSafe, catch_unwind};

use planrail_store::Store;

use crate::checks::{Broken, Check, Verdict};
use crate::sidecar::{STORE, Sidecar};
use crate::story::{Story, Trial};
use crate::tally::Tally;
use crate::terminal::Terminal;
use crate::world::World;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Host {
    Openclaw,
    /// An agent with hooks
    Terminal,
}

/// What one thread keeps from schedule to schedule.
pub struct Player {
    pub tally: Tally,
    host: Host,
    only: Option<Check>,
    /// Emptying a store is much quicker than making one.
    store: Option<Store>,
    trace: Option<String>,
}

/// Every event of a schedule, with what came of it.
pub fn tell(host: Host, seed: u64, only: Option<Check>) -> String {
    let mut player = Player { trace: Some(String::new()), ..Player::new(host, only) };
    let _ = player.play(seed);
    format!("{:?}\n{}", Story::draw(seed), player.trace.unwrap_or_default())
}

impl Player {
    pub fn new(host: Host, only: Option<Check>) -> Player {
        Player { tally: Tally::default(), host, only, store: None, trace: None }
    }

    pub fn play(&mut self, seed: u64) -> Verdict {
        let story = Story::draw(seed);
        self.tally.add("schedules");
        if self.host == Host::Terminal {
            return self.play_in_terminal(&story);
        }
        if story.chats > 1 {
            self.tally.add("schedules with two sessions");
        }
        if story.trial != Trial::Reloads {
            return self.play_once(&story, None).map(drop);
        }
        self.tally.add("schedules played twice");
        let undisturbed = self.play_once(&Story { reloads: 0, ..story.clone() }, None)?;
        self.trace.iter_mut().for_each(|trace| trace.push_str("The same again, with reloads:\n"));
        self.play_once(&story, Some(undisturbed)).map(drop)
    }

    fn play_in_terminal(&mut self, story: &Story) -> Verdict {
        let store = self.store.take().map_or_else(Store::in_memory, Store::emptied).expect(STORE);
        let mut terminal = Terminal::new(story, &store, &mut self.tally, self.trace.as_mut(), self.only);
        catch_unwind(AssertUnwindSafe(|| terminal.run())).map_err(panicked)??;
        self.store = Some(store);
        Ok(())
    }

    /// Returns a digest of each thing that planrail did. They must be the `expected` ones, if there are any.
    fn play_once(&mut self, story: &Story, expected: Option<Vec<u64>>) -> Result<Vec<u64>, Broken> {
        let store = self.store.take().map_or_else(Store::in_memory, Store::emptied).expect(STORE);
        let mut world = World::new(story, Sidecar::new(store), &mut self.tally, self.trace.as_mut());
        world.checks.expect(self.only, expected);
        catch_unwind(AssertUnwindSafe(|| world.run())).map_err(panicked)??;
        self.store = Some(world.sidecar.into_store());
        Ok(world.checks.into_digests())
    }
}

fn panicked<T>(_: T) -> Broken {
    Broken(Check::Answered, "it panicked".to_owned())
}
