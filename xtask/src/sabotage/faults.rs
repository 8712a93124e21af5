//! The faults, each as edits to the code, with the simulation's name for the check that must fail.

pub struct Fault {
    pub what: &'static str,
    pub check: &'static str,
    pub edits: &'static [Edit],
}

pub struct Edit {
    /// Under `crates`.
    pub file: &'static str,
    pub sound: &'static str,
    pub broken: &'static str,
}

pub const FAULTS: &[Fault] = &[
    Fault {
        what: "a blocked item may be spawned for",
        check: "Order",
        edits: &[Edit {
            file: "planrail-core/src/schedule/admission.rs",
            sound: "_ if !waits_for.is_empty() =>",
            broken: "_ if false =>",
        }],
    },
    Fault {
        what: "a spawn in flight does not hold its item",
        check: "OneWorker",
        edits: &[Edit {
            file: "planrail-core/src/schedule/admission.rs",
            sound: " || self.is_reserved(&plan.id, id)",
            broken: "",
        }],
    },
    Fault {
        what: "a time-out completes the item",
        check: "Earned",
        edits: &[Edit {
            file: "planrail-core/src/schedule/verdicts.rs",
            sound: r#"failed("The run timed out.")"#,
            broken: "End::new(Completed, None, None)",
        }],
    },
    Fault {
        what: "a worker's report is answered before it is stored",
        check: "Durable",
        edits: &[Edit {
            file: "planrail-core/src/schedule/workers.rs",
            sound: "let evidence = self.workers.edit()",
            broken: "let evidence = self.workers.edit_live()",
        }],
    },
    Fault {
        what: "any turn can revive a stopped plan",
        check: "Stop",
        edits: &[
            Edit { file: "planrail-core/src/grant.rs", sound: "if self.is_void(grant, plan) {", broken: "if false {" },
            Edit {
                file: "planrail-core/src/grant.rs",
                sound: "Role::Agent) => Err(Denied::Held)",
                broken: "Role::Agent) => Ok(role)",
            },
        ],
    },
    Fault {
        what: "a plan that waits for an answer may be nudged",
        check: "Stop",
        edits: &[Edit {
            file: "planrail-core/src/supervise/watch.rs",
            sound: "let may_move = plan.phase == Phase::Open",
            broken: "let may_move = matches!(plan.phase, Phase::Open | Phase::Waiting { .. })",
        }],
    },
    Fault {
        what: "a restart clears the strikes",
        check: "Budget",
        edits: &[Edit {
            file: "planrail-core/src/supervise/turns.rs",
            sound: "watch.owe(Reason::Restart, due);",
            broken: "watch.renew(); watch.owe(Reason::Restart, due);",
        }],
    },
    Fault {
        what: "the promise guard never spends its nudge",
        check: "Budget",
        edits: &[Edit {
            file: "planrail-core/src/supervise/promises.rs",
            sound: "matches!(*self.state.pledge, Pledge::Unspent)",
            broken: "true",
        }],
    },
    Fault {
        what: "a worker's end wakes nobody",
        check: "Ending",
        edits: &[Edit {
            file: "planrail-core/src/supervise/ends.rs",
            sound: "self.nudge(&plan, Reason::WorkerEnded, due);",
            broken: "",
        }],
    },
    Fault {
        what: "a stop does not void a spawn in flight",
        check: "Stop",
        edits: &[Edit {
            file: "planrail-core/src/schedule/spawns.rs",
            sound: "target.epoch < plan.notes.own.stopped_in",
            broken: "false",
        }],
    },
    Fault {
        what: "a heartbeat may write a stopped title anew",
        check: "Stop",
        edits: &[Edit {
            file: "planrail-core/src/grant.rs",
            sound: "Holder::Agent | Holder::Heartbeat => false,",
            broken: "Holder::Agent => false, Holder::Heartbeat => true,",
        }],
    },
    Fault {
        what: "the retry of a wake that a stop overtook has rights of its own",
        check: "Stop",
        edits: &[Edit {
            file: "planrail-core/src/supervise/turns.rs",
            sound: "Claim::Doubtful { epoch } if ",
            broken: "Claim::Doubtful { epoch } if false && ",
        }],
    },
    Fault {
        what: "a bystander ends a wait",
        check: "Rights",
        edits: &[Edit {
            file: "planrail-core/src/grant.rs",
            sound: "if may_steer || has_no_requester {",
            broken: "if may_steer || act != Act::Steer {",
        }],
    },
    Fault {
        what: "a stranger's slash stop borrows any kill",
        check: "Rights",
        edits: &[
            Edit {
                file: "planrail-core/src/supervise/stops.rs",
                sound: "sender.may_steer(plan.route.as_ref()) && self.has_unexplained_kill(plan)",
                broken: "self.has_unexplained_kill(plan)",
            },
            Edit { file: "planrail-core/src/supervise/watch.rs", sound: "!kill.by_agent && ", broken: "" },
        ],
    },
    Fault {
        what: "words from before the question approve an item",
        check: "Approval",
        edits: &[Edit {
            file: "planrail-core/src/grant.rs",
            sound: "if answers { Ok(permit.cast()) }",
            broken: "if true { Ok(permit.cast()) }",
        }],
    },
    Fault {
        what: "a change does not overtake a pass",
        check: "Proof",
        edits: &[Edit {
            file: "planrail-core/src/schedule/checks.rs",
            sound: "CheckRun::Passed => *run = CheckRun::Overtaken,",
            broken: "",
        }],
    },
    Fault {
        what: "a check that failed counts as a pass",
        check: "Proof",
        edits: &[Edit {
            file: "planrail-core/src/schedule/checks.rs",
            sound: "=> Err(Unproven::Failed),",
            broken: "=> Ok(Proof::Passed),",
        }],
    },
    Fault {
        what: "a rejection outdates nothing",
        check: "Rework",
        edits: &[Edit {
            file: "planrail-core/src/schedule/rework.rs",
            sound: "self.edit_item_notes(item).outdated = true,",
            broken: "{}",
        }],
    },
    Fault {
        what: "a worker goes on after its input is rejected",
        check: "Rework",
        edits: &[Edit {
            file: "planrail-core/src/schedule/rework.rs",
            sound: "item.is_some_and(|item| unwanted.contains(item))",
            broken: "false",
        }],
    },
    Fault {
        what: "a spawn in anybody's turn lends its rights",
        check: "Rights",
        edits: &[Edit {
            file: "planrail-core/src/supervise/spawning.rs",
            sound: " && self.may_lend_seat(plan)",
            broken: "",
        }],
    },
    Fault {
        what: "planrail starts an item that needs approval",
        check: "Approval",
        edits: &[
            Edit {
                file: "planrail-core/src/schedule/seats.rs",
                sound: "self.free_items(plan);",
                broken: "[self.free_items(plan), plan.awaiting_approval()].concat();",
            },
            Edit {
                file: "planrail-core/src/schedule/spawns.rs",
                sound: " || plan.needs_approval(&item.id)",
                broken: "",
            },
        ],
    },
    Fault {
        what: "a reload passes for a restart",
        check: "Reload",
        edits: &[Edit {
            file: "planrail-engine/src/sessions.rs",
            sound: "self.behind.remove(key) || session",
            broken: "true || session",
        }],
    },
];

/// These are tried with `--host terminal`.
pub const FAULTS_IN_A_TERMINAL: &[Fault] = &[
    Fault {
        what: "in a terminal, a stop is sent back while a subagent runs",
        check: "Stop",
        edits: &[Edit { file: "planrail-hooks/src/tracking/turns.rs", sound: "if goes_on {", broken: "if false {" }],
    },
    Fault {
        what: "in a terminal, a check that says it failed counts as a pass",
        check: "Proof",
        edits: &[Edit {
            file: "planrail-hooks/src/dialect/claude.rs",
            sound: r#""returnCodeInterpretation""#,
            broken: r#""other""#,
        }],
    },
    Fault {
        what: "in a terminal, a subagent's end is the person's word",
        check: "Approval",
        edits: &[Edit {
            file: "planrail-hooks/src/dialect/claude.rs",
            sound: "if is_made_up(prompt) =>",
            broken: "if false =>",
        }],
    },
    Fault {
        what: "in a terminal, a subagent that Esc ended still runs",
        check: "Ending",
        edits: &[Edit {
            file: "planrail-hooks/src/tracking/subagents.rs",
            sound: "lost.iter().for_each(|end| self.end_subagent(end));",
            broken: "self.notes.work.subagents.retain(|_, it| !is_lost(it));",
        }],
    },
];
