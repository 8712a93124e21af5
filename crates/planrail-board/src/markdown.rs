//! An agent's Markdown as HTML that can do nothing but be read.

use std::ops::Range;
use std::sync::LazyLock;

use maud::{Markup, PreEscaped, html};
use planrail_core::text::brief;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::parts::{Parts, digest};

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);
const SCHEMES: [&str; 3] = ["http", "https", "mailto"];

static SANITISER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut sanitiser = ammonia::Builder::default();
    sanitiser.url_schemes(SCHEMES.into()).url_relative(ammonia::UrlRelative::Deny);
    sanitiser.set_tag_attribute_value("a", "target", "_blank");
    sanitiser
});

/// Parsing HTML costs the square of its depth, so blocks nested deeper than this are flattened.
const DEEPEST: usize = 40;
/// A long text is drawn in runs of whole blocks, each about this long.
const RUN_BYTES: usize = 1024;

/// For a text that is short, or does not change.
pub fn markdown(text: &str) -> Markup {
    html! { .prose { (render(text)) } }
}

/// For a text that grows: only its last blocks are read and drawn again. `id` is the part that holds it.
pub fn streamed(parts: &Parts, id: &str, text: &str) -> Markup {
    let mut runs = parts.recall::<Runs>(id);
    runs.follow(text);
    let drawn = html! {
        @for (index, (range, version)) in runs.0.iter().enumerate() {
            @let id = format!("{id}-blocks-{index}");
            (parts.leaf(&id, *version, || html! { .blocks id=(id) { (render(&text[range.clone()])) } }))
        }
    };
    parts.remember(id, runs);
    html! { .prose { (drawn) } }
}

/// A text as stretches that read alone as they do in the whole, each with its digest.
#[derive(Default)]
struct Runs(Vec<(Range<usize>, u64)>);

impl Runs {
    fn follow(&mut self, text: &str) {
        let is_unchanged = |(range, version): &&(Range<usize>, u64)| {
            text.get(range.clone()).is_some_and(|run| digest(&run) == *version)
        };
        // Only once the next run is complete is it sure that its first block does not belong to this one.
        self.0.truncate(self.0.iter().take_while(is_unchanged).count().saturating_sub(2));
        let offset = self.0.last().map_or(0, |(range, _)| range.end);
        let parser = Parser::new_ext(&text[offset..], OPTIONS);
        // A link's definition reaches into every block.
        if parser.reference_definitions().iter().next().is_some() {
            return self.0 = vec![(0..text.len(), digest(&text))];
        }
        let (mut start, mut depth) = (offset, 0);
        let mut end_run = |start, end| self.0.push((start..end, digest(&&text[start..end])));
        for (event, range) in parser.into_offset_iter() {
            let at = offset + range.start;
            if depth == 0 && at >= start + RUN_BYTES {
                let line = text[start..at].rfind('\n').map_or(start, |end| start + end + 1);
                if line > start {
                    end_run(std::mem::replace(&mut start, line), line);
                }
            }
            depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        }
        end_run(start, text.len());
    }
}

fn render(text: &str) -> Markup {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events(text));
    PreEscaped(SANITISER.clean(&html).to_string())
}

fn events(text: &str) -> impl Iterator<Item = Event<'_>> {
    let mut depth = 0;
    let is_shallow = move |event: &Event<'_>| {
        depth += usize::from(matches!(event, Event::Start(_)));
        let keep = depth <= DEEPEST || !matches!(event, Event::Start(_) | Event::End(_));
        depth -= usize::from(matches!(event, Event::End(_)));
        keep
    };
    // For each open link, where it points if it cannot be followed.
    let mut paths = Vec::new();
    Parser::new_ext(text, OPTIONS).filter(is_shallow).map(move |event| match event {
        // Tags are shown as written, so that nothing in a text that is being approved can be hidden.
        Event::Html(tags) | Event::InlineHtml(tags) => Event::Text(tags),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id }) => {
            let scheme = dest_url.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
            let leads = link_type == LinkType::Email || scheme.is_some_and(|scheme| SCHEMES.contains(&&*scheme));
            paths.push((!leads).then(|| dest_url.clone()));
            if leads { Event::Start(Tag::Link { link_type, dest_url, title, id }) } else { Event::Text("".into()) }
        }
        // A link whose text is its path says it once.
        Event::Text(ref words) | Event::Code(ref words) => {
            if let Some(Some(path)) = paths.last_mut()
                && path == words
            {
                *path = "".into();
            }
            event
        }
        Event::End(TagEnd::Link | TagEnd::Image) => match paths.pop().flatten() {
            None => Event::End(TagEnd::Link),
            Some(path) if path.is_empty() || path.starts_with('#') => Event::Text("".into()),
            Some(path) => Event::Text(format!(" ({})", brief(&path, 200)).into()),
        },
        Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
        Event::SoftBreak => Event::HardBreak,
        event => event,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inner(text: &str) -> String {
        markdown(text).0.replace(r#"<div class="prose"><p>"#, "").replace("</p>\n</div>", "")
    }

    #[test]
    fn tags_and_comments_are_shown_as_text() {
        assert_eq!(inner("**a** <b onclick=x>"), "<strong>a</strong> &lt;b onclick=x&gt;");
        assert_eq!(inner("<!--#main-->"), "&lt;!--#main--&gt;");
    }

    #[test]
    fn endless_nesting_is_flattened_and_keeps_its_text() {
        let html = inner(&format!("{} deep", ">".repeat(50_000)));
        assert_eq!((html.matches("<blockquote>").count(), html.contains("deep")), (DEEPEST, true));
    }

    #[test]
    fn only_links_to_the_web_lead_anywhere_and_nothing_is_loaded() {
        for text in ["[a](javascript:alert(1))", "[a](/session)", "![a](data:image/png,x)"] {
            assert!(!inner(text).contains("href") && !inner(text).contains("src"), "{text}");
        }
        assert!(inner("![a](https://example.com/a.png)").starts_with(r#"<a href="https://example.com/a.png""#));
    }

    #[test]
    fn a_link_to_a_file_shows_its_path_and_does_not_pose_as_a_link() {
        assert_eq!(
            inner("[the **guide**](docs/a.md), [`b.rs`](b.rs)"),
            "the <strong>guide</strong> (docs/a.md), <code>b.rs</code>"
        );
    }

    #[test]
    fn a_text_that_grows_has_only_its_last_blocks_drawn_again() {
        let (parts, mut text) = (Parts::whole(), "A paragraph.\n\n- and\n- a list\n\n".repeat(3000));
        let mut patch = |more| {
            text += more;
            streamed(&parts, "reply", &text);
            parts.take_patch().into_text()
        };
        assert_eq!(patch("The").matches("<li>a list</li>\n</ul>").count(), 3000);
        let second = patch(" end");
        assert!(second.contains("The end") && second.len() < 4 * RUN_BYTES, "{second}");
    }

    #[test]
    fn a_text_that_came_in_pieces_reads_as_it_would_whole() {
        let blocks = "Words [a].\n\n1. one\n\n2. two\n\n   more\n\nEnd\n\n    code\n\n```\nx\n\n# y\n```\nT\n===\n|a|\n|-|\n|中|\n\n";
        let long_list = "1. one\n\n".repeat(300);
        for text in [blocks.repeat(60) + &long_list, blocks.repeat(60) + "[a]: https://example.com"] {
            let mut runs = Runs::default();
            (0..=text.len())
                .filter(|end| end % 7 == 0)
                .filter_map(|end| text.get(..end))
                .for_each(|part| runs.follow(part));
            runs.follow(&text);
            assert_eq!(
                String::from_iter(runs.0.iter().map(|(range, _)| render(&text[range.clone()]).0)),
                render(&text).0
            );
        }
    }
}
