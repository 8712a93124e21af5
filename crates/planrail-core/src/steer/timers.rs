//! Every deadline of a session. Each is read off stored state, so none can be lost or left behind.

use crate::clock::Moment;
use crate::host::{Context, Event};
use crate::schedule::Schedule;
use crate::supervise::{Supervision, Supervisor};

#[derive(Clone, Copy)]
pub(super) enum Timer {
    /// A spawn has not returned.
    Spawn,
    /// A turn has ended, or fallen silent, and is to be judged.
    Turn,
    /// A worker has fallen silent.
    Stall,
    /// A plan has been left alone.
    Idle,
    /// The run records are to be read.
    Poll,
    /// Ready items are to be started.
    Start,
    /// The agent is to be woken.
    Nudge,
}

/// Of those that are due together, the first fires first: a wake comes last, since the others can make it needless.
const TIMERS: [Timer; 7] =
    [Timer::Spawn, Timer::Turn, Timer::Stall, Timer::Idle, Timer::Poll, Timer::Start, Timer::Nudge];

impl Timer {
    fn due(self, cx: Context, schedule: &Schedule, supervision: &Supervision) -> Option<Moment> {
        match self {
            Timer::Spawn => schedule.reservation_deadline(),
            Timer::Turn => supervision.turn_deadline(schedule),
            Timer::Stall => schedule.stall_deadline(cx),
            Timer::Idle => schedule.plans().filter_map(|plan| plan.idle_deadline(cx.now)).min(),
            Timer::Poll => schedule.poll_deadline(),
            Timer::Start => supervision.start_deadline(cx, schedule),
            Timer::Nudge => supervision.nudge_deadline(cx.host),
        }
    }

    /// It moves its own deadline on, or removes it.
    fn fire(self, supervisor: &mut Supervisor) {
        match self {
            Timer::Spawn => supervisor.schedule.forget_lost_spawns(supervisor.cx.now),
            Timer::Turn => supervisor.turn_is_due(),
            Timer::Stall => supervisor.notice_stalls(),
            Timer::Idle => supervisor.interrupt_idle_plans(),
            Timer::Poll => supervisor.schedule.poll_runs(supervisor.cx),
            Timer::Start => supervisor.start_ready_items(),
            Timer::Nudge => supervisor.send_nudge(),
        }
    }
}

pub(super) fn next(cx: Context, schedule: &Schedule, supervision: &Supervision) -> Option<Moment> {
    TIMERS.iter().filter_map(|timer| timer.due(cx, schedule, supervision)).min()
}

/// What the host kept while planrail was down comes right after its start, and may be a stop. Overdue work waits for it.
pub(super) fn after(event: &Event) -> &'static [Timer] {
    if matches!(event, Event::HostStarted { .. }) { &[Timer::Poll] } else { &TIMERS }
}

pub(super) fn fire_due(supervisor: &mut Supervisor, timers: &[Timer]) {
    loop {
        supervisor.settle();
        let Supervisor { cx, schedule, state, .. } = &*supervisor;
        let is_due = |timer: &&Timer| timer.due(*cx, schedule, state).is_some_and(|due| due <= cx.now.steady);
        let Some(timer) = timers.iter().find(is_due) else { return };
        timer.fire(supervisor);
    }
}
