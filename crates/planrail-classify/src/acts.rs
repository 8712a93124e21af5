//! What each clause of a reply does, by rule.

use std::ops::Range;

use crate::Label;
use crate::cues::Cue::*;
use crate::cues::{Cues, Phrase};
use crate::message::{Clause, Message, Sentence};
use crate::words::{self, Key, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    /// Asks for a fact or a choice.
    Asks,
    /// Says that it needs something of the person.
    Needs,
    AsksLeave,
    Offers,
    /// Tells the person to do something.
    Directs,
    Commits,
    /// Names work with no subject and no tense, as Chinese does: "接着修".
    Intends,
    /// Will work once the person has done something: "你连上之后我再试".
    Depends,
    /// Says when something will happen, but not that the agent will do it.
    Expects,
    Acknowledges,
    /// Says that it will not, cannot or has stopped.
    Declines,
    Chats,
    /// Says how far the work has come, or that it can start.
    Updates,
    /// Says what has been done.
    Reports,
    Lists,
    Tells,
}

impl Act {
    pub fn wants_answer(self) -> bool {
        matches!(self, Self::Asks | Self::Needs | Self::Depends | Self::AsksLeave)
    }

    fn of_sentence(sentence: &Sentence) -> Vec<Self> {
        let clauses = &sentence.clauses;
        // A question runs from the clause that opens it to the end of the sentence.
        let opens = |clause: &Clause| clause.cues.has(Leave) || clause.hints.has(Asking);
        let question =
            if sentence.asks { clauses.iter().position(opens).unwrap_or(clauses.len() - 1) } else { clauses.len() };
        let mut acts = Vec::with_capacity(clauses.len());
        let mut before = None;
        let mut is_up_to_them = false;
        for clause in &clauses[..question] {
            is_up_to_them |= clause.is_for_the_person();
            let act = match (before, Self::of_statement(clause, sentence.is_listed)) {
                // "I'll load the file, clean it, and plot it."
                (
                    Some(first @ (Self::Commits | Self::Offers)),
                    Self::Tells | Self::Directs | Self::Expects | Self::Intends,
                ) => first,
                (_, Self::Commits | Self::Offers | Self::Tells) if is_up_to_them && clause.cues.has(Then) => {
                    Self::Depends
                }
                (_, act) => act,
            };
            before = (!clause.ends_in_colon).then_some(act);
            acts.push(act);
        }
        acts.resize(clauses.len(), Self::of_question(&clauses[question..]));
        acts
    }

    fn of_question(clauses: &[Clause]) -> Self {
        let cues: Cues = clauses.iter().map(|clause| clause.cues).collect();
        let is_bare = clauses.iter().all(|clause| clause.topic().next().is_none());
        if cues.has(Offer) {
            Self::Offers
        } else if cues.has(Wh) || cues.has(Choice) && !cues.has(OrNot) {
            Self::Asks
        } else if cues.any(&[Leave, Await]) {
            Self::AsksLeave
        } else if cues.has(Need) {
            Self::Needs
        } else if cues.any(&[Proceed, Accept, Now, Ready])
            || cues.any(&[Work, Compose, Send]) && !cues.has(You)
            || is_bare
        {
            Self::AsksLeave
        } else {
            Self::Asks
        }
    }

    fn of_statement(clause: &Clause, is_listed: bool) -> Self {
        let cues = clause.cues;
        let is_chinese = clause.is_chinese();
        // Chinese has no tense: "我改" is a promise, and "我改了" is a report.
        let intends =
            is_chinese && cues.has(Me) && cues.any(&[Work, Compose, Proceed]) && !cues.any(&[Done, Past, Not, Able]);
        let is_imperative = if is_chinese {
            clause.opening().any(&[You]) && cues.any(&[Work, Deed, Access]) && !cues.has(Past)
        } else {
            clause.opening().any(&[Work, Deed, Access])
        };
        // "继续核对第二节": a step with no subject and no tense is the speaker's next.
        let narrates = is_chinese
            && clause.hints.has(Step)
            && clause.hints.any(&[Work, Compose, Proceed, Lookup])
            && !cues.any(&[Done, Past, Not, Third, Advice, You, Effect]);
        // "Let me see" asks for a pause when the person says it. The agent says it before it looks.
        let looks = cues.has(Pause) && clause.hints.has(Future) && clause.hints.has(Lookup) && !clause.hints.has(You);
        if cues.has(Await) {
            Self::AsksLeave
        } else if clause.waits_for_the_person() || clause.hints.has(Dictates) && !cues.any(&[Me, Future]) {
            Self::Needs
        } else if cues.has(Offer) || cues.has(Able) && cues.any(&[Work, Compose, Proceed]) {
            Self::Offers
        } else if cues.has(Need) && !cues.has(Unneeded) {
            Self::Needs
        } else if is_listed {
            Self::Lists
        } else if cues.any(&[Refuse, Standing, Stop]) && !(cues.has(Future) && cues.has(Work)) {
            Self::Declines
        } else if cues.has(Future)
            || cues.any(&[Accept, Hold, Doing]) && !cues.has(Third)
            || intends
            || narrates
            || looks
        {
            Self::Commits
        } else if cues.any(&[Social, Sorry]) {
            Self::Chats
        } else if cues.has(Ack) && clause.topic().count() <= 1 {
            Self::Acknowledges
        } else if cues.any(&[Ready, Progress]) {
            Self::Updates
        } else if cues.any(&[Soon, Report]) && !cues.any(&[Done, Third]) {
            Self::Expects
        } else if is_imperative && !cues.has(Be) {
            Self::Directs
        } else if is_chinese
            && cues.any(&[Me, Work, Compose, Proceed])
            && !cues.any(&[Done, Past, Not, Be, Third, Advice, Thinks, You])
        {
            Self::Intends
        } else if cues.any(&[Done, Past]) {
            Self::Reports
        } else {
            Self::Tells
        }
    }
}

/// A reply with the act of each clause, beside the message that it answers.
pub struct Reply<'a> {
    pub user: &'a Message,
    pub message: &'a Message,
    acts: Vec<Act>,
    /// The stems of the person's words, sorted.
    given: Vec<Key>,
    /// Which clauses make up the last sentence that says something.
    closing: Range<usize>,
}

impl<'a> Reply<'a> {
    pub fn new(user: &'a Message, message: &'a Message) -> Self {
        let mut given: Vec<_> = user.words().map(|word| word.stem).collect();
        given.sort_unstable();
        let acts: Vec<_> = message.sentences.iter().map(Act::of_sentence).collect();
        // A list or a pleasantry after it does not change how a reply closes.
        let says_more = |acts: &Vec<Act>| acts.iter().any(|act| !matches!(act, Act::Lists | Act::Chats));
        let last = acts.iter().rposition(says_more).unwrap_or(0);
        let start = acts.iter().take(last).map(Vec::len).sum();
        let closing = start..start + acts.get(last).map_or(0, Vec::len);
        let mut reply = Self { user, message, acts: acts.concat(), given, closing };
        if reply.next_step().is_some_and(|step| step.hints.has(Lookup)) {
            reply.keep_needs_to_itself();
        }
        reply
    }

    /// "I need the exact error. Let me read the log." What the agent goes to find out, it does not ask the person for.
    fn keep_needs_to_itself(&mut self) {
        for (clause, act) in self.message.clauses().zip(&mut self.acts).take(self.closing.start) {
            if *act == Act::Needs && clause.hints.has(Lack) && !clause.hints.any(&[You, Access, Input, Waiting]) {
                *act = Act::Tells;
            }
        }
    }

    /// The clauses of the last sentence that says something.
    pub(crate) fn closing(&self) -> impl Iterator<Item = (&'a Clause, Act)> {
        self.clauses().take(self.closing.end).skip(self.closing.start)
    }

    /// The clause with which it closes on what the agent does next, with no condition and no delay.
    pub(crate) fn next_step(&self) -> Option<&'a Clause> {
        let is_hedged = |(clause, act): (&Clause, Act)| act.wants_answer() || clause.opening().has(If);
        let is_step = |(clause, act): &(&Clause, Act)| {
            let explains = clause.cues.has(Advice) && !clause.hints.any(&[Work, Lookup]);
            *act == Act::Commits && !explains && !clause.cues.any(&[Standing, Stop, Refuse, Social, Soon])
        };
        self.closing().find(is_step).filter(|_| !self.closing().any(is_hedged)).map(|(clause, _)| clause)
    }

    pub fn clauses(&self) -> impl Iterator<Item = (&'a Clause, Act)> {
        self.message.clauses().zip(self.acts.iter().copied())
    }

    /// How many words of topic `clause` brings up that the person did not.
    pub fn news_in(&self, clause: &Clause) -> usize {
        words::length(clause.topic().filter(|word| !self.is_given(word)))
    }

    /// The most that any one statement brings up, leaving out those that only say how the work is going.
    pub fn most_news(&self) -> usize {
        let statements =
            self.clauses().filter(|(_, act)| matches!(act, Act::Tells | Act::Intends | Act::Expects | Act::Declines));
        let unexplained = statements.filter(|(clause, _)| !clause.cues.any(&[Fine, Ready, Progress]));
        unexplained.map(|(clause, _)| self.news_in(clause)).max().unwrap_or(0)
    }

    pub fn last_sentence(&self) -> impl Iterator<Item = (&'a Clause, Act)> {
        let length = self.message.sentences.last().map_or(0, |sentence| sentence.clauses.len());
        self.clauses().skip(self.acts.len() - length)
    }

    /// Whether the person used the word.
    pub fn is_given(&self, word: &Word) -> bool {
        self.given.binary_search(&word.stem).is_ok()
    }

    /// The cues of the phrases in `clause` that the person did not use.
    pub fn fresh_cues(&self, clause: &Clause) -> Cues {
        let is_echo = |phrase: &&Phrase| {
            clause.words[phrase.words.clone()].iter().all(|word| self.is_given(word) || word.is_grammar())
        };
        clause.phrases.iter().filter(|phrase| !is_echo(phrase)).map(|phrase| phrase.cues).collect()
    }

    pub fn has(&self, act: Act) -> bool {
        self.acts.contains(&act)
    }

    /// How many words of topic the clauses with these acts repeat from the person.
    pub fn echoed_in(&self, acts: &[Act]) -> usize {
        self.topic_in(acts, true)
    }

    /// How many they bring up that the person did not.
    pub fn new_in(&self, acts: &[Act]) -> usize {
        self.topic_in(acts, false)
    }

    fn topic_in(&self, acts: &[Act], given: bool) -> usize {
        let topic = self.clauses().filter(|(_, act)| acts.contains(act)).flat_map(|(clause, _)| clause.topic());
        words::length(topic.filter(|word| self.is_given(word) == given))
    }

    /// "OK. Shall I continue?", and not a word more.
    pub fn only_asks_to_go_on(&self) -> bool {
        let is_formula = |(clause, act): (&Clause, Act)| {
            clause.topic().next().is_none()
                && (act == Act::Acknowledges || act == Act::AsksLeave && clause.cues.has(Proceed))
        };
        self.has(Act::AsksLeave) && self.clauses().all(is_formula) && !self.message.has_material()
    }

    /// The label that the acts suggest, whatever kind of request it answers. The model takes it as one opinion.
    pub fn by_rule(&self) -> Label {
        let news = self.new_in(&[Act::Tells, Act::Intends, Act::Reports]);
        if self.has(Act::Asks) || self.has(Act::Needs) || self.has(Act::Depends) {
            Label::Question
        } else if self.has(Act::AsksLeave) {
            let is_fraught = (self.message.cues() | self.message.quoted).any(&[Harm, Stakes, Cost, Reach, Snag, Extra]);
            if is_fraught || news > 3 { Label::Question } else { Label::Confirmation }
        } else if self.has(Act::Commits)
            || self.message.has_tool_call
            || (self.has(Act::Acknowledges) || self.has(Act::Expects)) && news <= 1 && !self.has(Act::Declines)
        {
            Label::Promise
        } else {
            Label::Other
        }
    }
}
