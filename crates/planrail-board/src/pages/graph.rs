//! A plan's steps: a graph, or a list when none depends on another.

use maud::{Markup, html};
use planrail_core::plan::Status;
use planrail_core::text::brief;
use planrail_core::view::{ItemView, PlanView, State, duration};

use super::{Canvas, executions, finder, marks};
use crate::layout::{self, Arrow};

/// How a step stands to the selected one.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Selected,
    /// The selected step waits for it, directly or not.
    Before,
    After,
    Unrelated,
}

struct Drawing<'a> {
    canvas: &'a Canvas<'a>,
    view: &'a PlanView<'a>,
    /// Starts the id of each of its parts, since a page can hold two graphs.
    name: &'a str,
    selectable: bool,
    /// Empty when nothing is selected.
    relations: Vec<Relation>,
    /// The step to keep in view when not all of them are.
    front: Option<usize>,
}

/// Its steps are links, which select them.
pub fn interactive(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let selected = canvas.focus.step.as_ref().and_then(|id| view.plan.items.position(id));
    let relations = selected.map(|selected| relations(view, selected)).unwrap_or_default();
    let front = selected.or(front(view));
    html! { (finder::form(canvas, view)) (Drawing { canvas, view, name: "graph", selectable: true, relations, front }.draw()) }
}

/// Only to look at.
pub fn preview(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    Drawing { canvas, view, name: "preview", selectable: false, relations: Vec::new(), front: front(view) }.draw()
}

/// Where the work is: the first step that is under way, or else the first that is open.
pub fn front(view: &PlanView<'_>) -> Option<usize> {
    let first = |wanted| view.items.iter().position(|item| item.shown_status() == wanted);
    first(Status::InProgress).or(first(Status::Pending))
}

fn relations(view: &PlanView<'_>, selected: usize) -> Vec<Relation> {
    let (dependencies, order) = (layout::dependencies(&view.plan.items), view.plan.items.topological());
    let mut relations = vec![Relation::Unrelated; dependencies.len()];
    relations[selected] = Relation::Selected;
    for &step in &order {
        if dependencies[step].iter().any(|other| matches!(relations[*other], Relation::Selected | Relation::After)) {
            relations[step] = Relation::After;
        }
    }
    for &step in order.iter().rev() {
        if matches!(relations[step], Relation::Selected | Relation::Before) {
            dependencies[step].iter().for_each(|other| relations[*other] = Relation::Before);
        }
    }
    relations
}

impl Drawing<'_> {
    fn draw(&self) -> Markup {
        let is_list = self.view.items.iter().all(|item| item.item.blocked_by.is_empty());
        self.canvas.parts.part(self.name, if is_list { self.list() } else { self.graph() })
    }

    fn list(&self) -> Markup {
        html! {
            ol.steps.list.panel id=(self.name) data-follows="front" tabindex=[(!self.selectable).then_some("0")]
                aria-label=(self.canvas.say("Steps", "步骤")) {
                @for position in 0..self.view.items.len() { (self.step(position, None)) }
            }
        }
    }

    fn graph(&self) -> Markup {
        let (say, layout) = (|en, zh| self.canvas.say(en, zh), self.canvas.site.layouts.of(&self.view.plan.items));
        let arrows_id = format!("{}-arrows", self.name);
        let arrows = html! {
            svg.arrows id=(arrows_id) aria-hidden="true" {
                @for kind in ["met", "unmet", "related"] {
                    @let arrows = layout.arrows.iter().filter(|arrow| self.kind_of(arrow) == kind);
                    path class=(kind) d=(arrows.map(|arrow| arrow.path.as_str()).collect::<String>()) {}
                }
            }
        };
        let tools = [("out", "−", say("Zoom out", "缩小")), ("in", "+", say("Zoom in", "放大"))];
        html! {
            .graph.panel.has-selection[!self.relations.is_empty()] id=(self.name)
                data-size={ (layout.width) " " (layout.height) } {
                .viewport tabindex=(if self.selectable { "-1" } else { "0" }) role="group"
                    aria-label=(say("Dependency graph", "依赖图")) {
                    .sheet { .stage {
                        (self.canvas.parts.part(&arrows_id, arrows))
                        ol.steps aria-label=(say("Steps", "步骤")) {
                            @for (position, corner) in layout.corners.iter().enumerate() {
                                (self.step(position, Some(*corner)))
                            }
                        }
                    } }
                }
                .tools {
                    @for (way, sign, label) in tools { button data-zoom=(way) aria-label=(label) title=(label) { (sign) } }
                    button data-zoom="fit" { (say("Fit", "适应")) }
                }
            }
        }
    }

    fn kind_of(&self, arrow: &Arrow) -> &'static str {
        use Relation::*;
        match (self.relations.get(arrow.from), self.relations.get(arrow.to)) {
            (Some(Before), Some(Before | Selected)) | (Some(Selected | After), Some(After)) => "related",
            _ if self.view.items[arrow.from].item.status == Status::Completed => "met",
            _ => "unmet",
        }
    }

    fn step(&self, position: usize, corner: Option<(i32, i32)>) -> Markup {
        let (item, id) = (&self.view.items[position], format!("{}-{position}", self.name));
        let relation = self.relations.get(position).copied();
        let selected = relation == Some(Relation::Selected);
        let relation = relation.and_then(|relation| match relation {
            Relation::Selected => Some("selected"),
            Relation::Before => Some("before"),
            Relation::After => Some("after"),
            Relation::Unrelated => None,
        });
        // The graph is one stop for the Tab key. Arrow keys move within it.
        let is_stop = selected || (position == 0 && self.relations.is_empty());
        let step = html! {
            li.step id=(id) data-step=(item.item.id) data-state=(item.state.as_str()) data-relation=[relation]
                data-at=[corner.map(|(x, y)| format!("{x} {y}"))] data-waits[!item.item.blocked_by.is_empty()]
                data-front[self.front == Some(position)] data-attention[item.calls_for_attention()] {
                a href=[self.selectable.then(|| self.canvas.focus.href_of_step(Some(&item.item.id)))]
                    title=[corner.map(|_| brief(&item.item.content, 200))]
                    tabindex=[(self.selectable && !is_stop).then_some("-1")] aria-current=[selected.then_some("true")] {
                    (self.face(item))
                }
            }
        };
        self.canvas.parts.part(&id, step)
    }

    fn face(&self, item: &ItemView<'_>) -> Markup {
        let language = self.canvas.language;
        let active_form =
            item.item.active_form.as_ref().filter(|_| matches!(item.state, State::Running | State::InProgress));
        let (doing, clock) = match &item.live {
            Some(live) => (Some(live.doing.clone()), Some(self.canvas.now.since(live.since))),
            // The arrows already say what a blocked step waits for, and its state that it was interrupted.
            None if item.state == State::Blocked || item.is_interrupted() => (None, None),
            None => {
                let failure = executions::failure(self.view, item).filter(|_| item.state != State::Ready);
                let why = failure.and_then(|attempt| executions::why_it_failed(self.view, attempt));
                let note = why.or_else(|| self.view.terms(item)).or_else(|| item.note(language));
                (note.or(active_form.map(|form| brief(form, 120))), item.took)
            }
        };
        let retry = item.retry_note(language).filter(|_| !item.calls_for_attention());
        let doing = Vec::from_iter(doing.into_iter().chain(retry)).join(" · ");
        html! {
            span.title { (brief(&item.item.content, 200)) }
            (marks::step_state(self.view, item))
            @if item.calls_for_attention() { (marks::attention(language)) }
            @if !doing.is_empty() { span.doing { (doing) } }
            @if let Some(clock) = clock { span.clock { (duration(clock)) } }
        }
    }
}
