//! An agent's Markdown as HTML that can do nothing but be read.

use std::sync::LazyLock;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

static SANITISER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut sanitiser = ammonia::Builder::default();
    sanitiser.url_schemes(["http", "https", "mailto"].into()).url_relative(ammonia::UrlRelative::Deny);
    sanitiser.set_tag_attribute_value("a", "target", "_blank");
    sanitiser
});

/// Parsing HTML costs the square of its depth, so blocks nested deeper than this are flattened.
const DEEPEST: usize = 40;

pub fn markdown(text: &str) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut depth = 0;
    let is_shallow = |event: &Event<'_>| {
        depth += usize::from(matches!(event, Event::Start(_)));
        let keep = depth <= DEEPEST || !matches!(event, Event::Start(_) | Event::End(_));
        depth -= usize::from(matches!(event, Event::End(_)));
        keep
    };
    let events = Parser::new_ext(text, options).filter(is_shallow).map(|event| match event {
        // Tags are shown as written, so that nothing in a text that is being approved can be hidden.
        Event::Html(tags) | Event::InlineHtml(tags) => Event::Text(tags),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
            Event::Start(Tag::Link { link_type, dest_url, title, id })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
        Event::SoftBreak => Event::HardBreak,
        event => event,
    });
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events);
    html! { .prose { (PreEscaped(SANITISER.clean(&rendered).to_string())) } }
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
}
