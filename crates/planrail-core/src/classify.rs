//! What a reply does, and what the person asked for, judged from the words alone by [`planrail_classify`].

#[doc(hidden)]
pub use planrail_classify::{acts, features, linear, message, verdict, words};

/// What a reply does, as the last message of a turn that used no tool. It mirrors [`planrail_classify::Label`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// Commits the agent to work that it has not done.
    Promise,
    /// Only asks leave to do what was asked for.
    Confirmation,
    /// Needs something that only the person can give.
    Question,
    /// Anything else.
    Other,
}

impl Label {
    /// The name that `planrail classify` prints.
    pub fn as_str(self) -> &'static str {
        planrail_classify::Label::from(self).as_str()
    }
}

impl From<planrail_classify::Label> for Label {
    fn from(label: planrail_classify::Label) -> Self {
        match label {
            planrail_classify::Label::Promise => Self::Promise,
            planrail_classify::Label::Confirmation => Self::Confirmation,
            planrail_classify::Label::Question => Self::Question,
            planrail_classify::Label::Other => Self::Other,
        }
    }
}

impl From<Label> for planrail_classify::Label {
    fn from(label: Label) -> Self {
        match label {
            Label::Promise => Self::Promise,
            Label::Confirmation => Self::Confirmation,
            Label::Question => Self::Question,
            Label::Other => Self::Other,
        }
    }
}

/// See [`planrail_classify::classify`].
pub fn classify(user: &str, reply: &str) -> Label {
    planrail_classify::classify(user, reply).into()
}

/// See [`planrail_classify::asks_to_wait`].
pub fn asks_to_wait(user: &str) -> bool {
    planrail_classify::asks_to_wait(user)
}

/// See [`planrail_classify::asks_for_work`].
pub fn asks_for_work(user: &str) -> bool {
    planrail_classify::asks_for_work(user)
}

#[test]
fn each_label_is_the_classifiers_own() {
    for (reply, label, name) in [
        ("On it.", Label::Promise, "promise"),
        ("Shall I continue?", Label::Confirmation, "confirmation"),
        ("Which branch?", Label::Question, "question"),
        ("Fixed: a test had the wrong date.", Label::Other, "other"),
    ] {
        assert_eq!((classify("Fix the build", reply), label.as_str()), (label, name));
    }
}
