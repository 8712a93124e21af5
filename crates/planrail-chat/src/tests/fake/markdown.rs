//! What a reader sees of Markdown, by a parser that planrail's renderers do not share.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Bold, italic, strike-through, headings and colours leave their text. Any other markup shows as `⟦…⟧`.
pub fn shown(markdown: &str) -> String {
    let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES;
    let shown = Parser::new_ext(markdown, options).map(|event| match event {
        Event::Text(text) | Event::Code(text) => text.to_string(),
        Event::SoftBreak | Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => "\n".to_owned(),
        Event::InlineHtml(tag) if tag.starts_with("<font color=") || &*tag == "</font>" => String::new(),
        Event::Start(Tag::Paragraph | Tag::Strong | Tag::Emphasis | Tag::Strikethrough | Tag::Heading { .. })
        | Event::End(_) => String::new(),
        other => format!("⟦{other:?}⟧"),
    });
    shown.collect::<String>().trim_end().to_owned()
}
