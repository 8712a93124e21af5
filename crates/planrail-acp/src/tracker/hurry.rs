//! Live metrics are stored in batches. Somebody who is watching them can cut the wait short.

use planrail_core::observed::Urgency;

use super::Tracker;

impl Tracker {
    pub fn hurry(&self) {
        let mut state = self.shared.lock();
        if state.urgency == Urgency::Soon {
            state.urgency = Urgency::Now;
            self.shared.wake_keeper.notify_one();
        }
    }
}
